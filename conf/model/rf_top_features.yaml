# @package members.rf_top_features
defaults:
  - rf@_here_
  - _self_

min_importance: 0.02
