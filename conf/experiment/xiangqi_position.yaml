# @package _global_
# Xiangqi from the position alone, with a value head and mirroring.
name: xiangqi_position
budget:
  minutes: 35
study:
  _target_: echochess.studies.xiangqi.study.XiangqiStudy
  generated_games: 1000
  model:
    _target_: echochess.studies.xiangqi.position_net.PositionNet
    width: 256
    blocks: 3
    move_width: 64
    mirror: true
    value_weight: 0.2
    epochs: 12
    batch_size: 1024
    learning_rate: 0.005
    surveyed: true
