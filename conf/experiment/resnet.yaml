# @package _global_
# The residual network on raw cells.
defaults:
  - override /model: [resnet]

name: resnet
