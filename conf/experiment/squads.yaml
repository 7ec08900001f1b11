# @package _global_
# Two or three white pieces, with pawns.
defaults:
  - override /model: [rf, xgb, graph_net]
  - override /threshold: post # the pre-filter passes a fifth of unsolvable squads, so 5% is already work

name: squads
generator:
  white_pieces: [2, 3]
  kinds: PNBRQK
augment:
  symmetry: none
report:
  solver_race: true
