# @package members.xgb
_target_: echochess.models.boosting.BoostedTrees
trees: 100
depth: 6
learning_rate: 0.3
min_child_weight: 5
balance: true
search:
  depth: [3, 10]
  learning_rate: [0.02, 0.5]
  min_child_weight: [0.5, 20.0]
