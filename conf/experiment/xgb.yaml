# @package _global_
# XGBoost.
defaults:
  - override /model: [xgb]

name: xgb
