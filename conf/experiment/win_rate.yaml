# @package _global_
# The chance that a typical player wins at the first try, from the play log in data.path.
defaults:
  - override /model: [xgb, linear]

name: win_rate
data:
  target: win_rate
features: measures
prefilter: solver
members:
  xgb: # a level has only a few attempts, so it learns slowly and in broad strokes
    trees: 300
    depth: 2
    learning_rate: 0.06
    min_child_weight: 20
    balance: false
