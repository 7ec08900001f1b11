# @package members.xgb_oversample
defaults:
  - xgb@_here_
  - _self_

oversample: true
