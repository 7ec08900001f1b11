# @package _global_
# A balanced random forest on oversampled data.
defaults:
  - override /model: [brf_oversample]

name: brf_oversample
