# @package members.brf_oversample
defaults:
  - brf@_here_
  - _self_

oversample: true
