# @package members.rf
_target_: echochess.models.forest.RandomForest
trees: 100
min_leaf: 5
search:
  min_leaf: [1, 30]
