# @package _global_
# The best decision that fits in budget.minutes, for every kind of level or for those of data.path.
defaults:
  - override /preset: broad
  - override /model: [player, narrowed_net, xgb]

name: best
voting: weighted
budget:
  minutes: 20
  network_share: 0.6
data:
  levels: null
solver:
  states: 100000 # the few squads that need more would take minutes
augment:
  symmetry: none
members:
  player:
    tries: 8
    epochs: 1000 # the budget ends it first
  narrowed_net:
    epochs: 1000
  xgb:
    trees: 500
    depth: 7
    learning_rate: 0.06
    min_child_weight: 2
    balance: false
