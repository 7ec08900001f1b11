# @package _global_
# The whole 8×8 frame with pawns, and a race against the solver.
defaults:
  - override /model: [xgb]

name: large
generator:
  shapes: { quad: 0, rectangle: 0, full: 0, frame: 1 }
  kinds: PNBRQK
data:
  fresh_levels: 100000 # nearly half of these levels are unsolvable, and they are slower to solve
augment:
  mined_levels: 500000
report:
  solver_race: true
