# @package _global_
# The published recipe: its seven members, features, pre-filter and hyperparameters, on as many levels.
defaults:
  - override /preset: endless
  - override /threshold: post

name: post
features: post
prefilter: post
data:
  levels: 5508
  lookalikes: none
  fresh_levels: 0
split:
  stratify: true
augment:
  mined_levels: 0
  drop_prefiltered: false
members:
  cnn:
    epochs: 8
    batch_size: 8
    learning_rate: 0.002
    sees_the_graph: false
  rf: &whole_forest { tree_rows: null }
  brf: *whole_forest
  rf_top_features: *whole_forest
  rf_oversample: *whole_forest
