# @package members.rf_oversample
defaults:
  - rf@_here_
  - _self_

oversample: true
