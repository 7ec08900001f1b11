# @package _global_
# The whole 8×8 frame with pawns, and a race against the solver.
defaults:
  - override /preset: large
  - override /model: [xgb]

name: large
data:
  fresh_levels: 100000 # most of these levels are unsolvable, and they are slower to solve
augment:
  mined_levels: 500000
report:
  solver_race: true
