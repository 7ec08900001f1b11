# @package members.tree_4
_target_: echochess.models.baselines.SmallTree
leaves: 4
