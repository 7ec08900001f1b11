# @package members.rule
_target_: echochess.models.baselines.RuleOfThumb
max_obstacle_share: 0.25
