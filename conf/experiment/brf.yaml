# @package _global_
# A balanced random forest.
defaults:
  - override /model: [brf]

name: brf
