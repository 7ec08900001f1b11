# @package _global_
# The published recipe: its seven members, features, pre-filter and hyperparameters, on as many levels.
defaults:
  - override /threshold: post

name: post
features: post
prefilter: post
data:
  levels: 5508
  lookalikes: none
  fresh_levels: 0
augment:
  mined_levels: 0
members:
  cnn:
    batch_size: 8
