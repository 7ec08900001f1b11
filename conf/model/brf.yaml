# @package members.brf
_target_: echochess.models.forest.BalancedForest
trees: 100
min_leaf: 5
tree_rows: 10000
search:
  min_leaf: [1, 30]
