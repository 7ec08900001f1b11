# @package members.xgb_top_features
defaults:
  - xgb@_here_
  - _self_

top_features: 15
importance: gain # gain, cover or weight
search:
  importance: [gain, cover, weight]
