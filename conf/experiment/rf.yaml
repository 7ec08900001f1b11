# @package _global_
# A random forest.
defaults:
  - override /model: [rf]

name: rf
