# @package _global_
# The whole 8×8 frame with pawns, and a race against the solver.
defaults:
  - override /model: [xgb]

name: large
generator:
  shapes: { quad: 0, rectangle: 0, full: 0, frame: 1 }
  kinds: PNBRQK
report:
  solver_race: true
