# @package _global_
# The published recipe: its seven members, features, pre-filter and hyperparameters, on as many levels.
name: post
features: post
prefilter: post
data:
  levels: 5508
members:
  cnn:
    batch_size: 8
