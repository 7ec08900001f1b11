# @package _global_
# The post's baselines. It judges them by their error at a threshold of one half.
defaults:
  - override /preset: endless
  - override /model: [rule, tree_4, tree_16]
  - override /threshold: post

name: baselines
features: post
prefilter: none
data:
  levels: 5508
  lookalikes: none
  fresh_levels: 0
augment:
  symmetry: none
  mined_levels: 0
