# @package _global_
# The post's convolutional network.
defaults:
  - override /model: [cnn]

name: cnn
