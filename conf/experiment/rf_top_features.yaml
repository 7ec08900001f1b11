# @package _global_
# A random forest, refitted on its most important features.
defaults:
  - override /model: [rf_top_features]

name: rf_top_features
