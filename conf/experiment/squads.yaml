# @package _global_
# Two or three white pieces, with pawns.
defaults:
  - override /preset: squads
  - override /model: [rf, xgb, graph_net]
  - override /threshold: post # the pre-filter passes a fifth of unsolvable squads, so 5% is already work

name: squads
augment:
  symmetry: none
report:
  solver_race: true
