# @package _global_
# A random forest on oversampled data.
defaults:
  - override /model: [rf_oversample]

name: rf_oversample
