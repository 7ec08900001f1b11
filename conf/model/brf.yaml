# @package members.brf
_target_: echochess.models.forest.BalancedForest
trees: 100
min_leaf: 5
search:
  min_leaf: [1, 30]
