# @package _global_
# XGBoost, refitted on its 15 most important features.
defaults:
  - override /model: [xgb_top_features]

name: xgb_top_features
