# @package _global_
# Endless levels with pawns.
defaults:
  - override /preset: pawns

name: pawns
