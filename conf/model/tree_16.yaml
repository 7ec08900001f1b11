# @package members.tree_16
_target_: echochess.models.baselines.SmallTree
leaves: 16
