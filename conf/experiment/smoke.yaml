# @package _global_
# Every stage, in a few seconds.
defaults:
  - override /preset: endless
  - override /model: [rf, xgb_oversample, tree_4]

name: smoke
data:
  levels: 2000
members:
  rf:
    trees: 10
  xgb_oversample:
    trees: 10
