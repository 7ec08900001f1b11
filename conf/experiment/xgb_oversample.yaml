# @package _global_
# XGBoost on oversampled data.
defaults:
  - override /model: [xgb_oversample]

name: xgb_oversample
