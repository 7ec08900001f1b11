# @package _global_
# A network that learns to play, and accepts just the levels that it wins.
defaults:
  - override /preset: broad
  - override /model: player

name: player
features: post # it reads none, and these are the quickest
prefilter: none
threshold:
  max_fpr: 0.001 # nothing is tuned for it, but promote refuses a cap that is looser than the default one
budget:
  minutes: 20
  network_share: 0.84
data:
  levels: 12000
  fresh_levels: 0 # it has no false positives to count
solver:
  states: 100000 # the few squads that need more would take minutes
augment:
  symmetry: none
  mined_levels: 0
members:
  player:
    epochs: 1000 # the budget ends it first
