# @package _global_
# The best models, with an FPR of at most 0.1% at 95% confidence.
defaults:
  - override /preset: endless
  - override /model: [graph_net, xgb]
  - override /threshold: guaranteed

name: strict
voting: mean_score
data:
  levels: 500000
threshold:
  max_fpr: 0.001
  calibration_share: 0.6
augment:
  symmetry: none
  mined_levels: 25000000 # about one level in a thousand is unsolvable and passes the pre-filter
members:
  graph_net:
    epochs: 10
  xgb:
    trees: 400
    learning_rate: 0.08
    min_child_weight: 2
    balance: false
