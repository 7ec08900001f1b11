# @package _global_
# The post's baselines. It judges them by their error at a threshold of one half.
defaults:
  - override /model: [rule, tree_4, tree_16]

name: baselines
features: post
prefilter: none
data:
  levels: 5508
augment:
  symmetry: none
