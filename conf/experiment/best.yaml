# @package _global_
# The best decision in five minutes, for every kind of level or for those of data.path. It accepts what a player wins.
defaults:
  - override /preset: broad
  - override /model: player

name: best
features: post # it reads none, and these are the quickest
threshold:
  max_fpr: 0.001 # it has no false positives, so nothing is tuned for this
budget:
  minutes: 5
  network_share: 0.65
data:
  levels: 6000
  fresh_levels: 20000 # for the probability of a level that it loses
solver:
  states: 100000 # the few squads that need more would take minutes
augment:
  symmetry: none
  mined_levels: 0
members:
  player:
    tries: 32 # the pre-filter spares it nearly all the levels that would use them up
    epochs: 1000 # the budget ends it first
