# @package _global_
# The original author's first try: a small residual network on the same bits.
name: chess_resnet
budget:
  minutes: 30
study:
  _target_: echochess.studies.chess_eval.study.ChessStudy
  games: 3000
  depth: 2
  stockfish: null
  labelling_share: 0.5
  shards: null
  model:
    _target_: echochess.studies.chess_eval.networks.ResNet
    blocks: 3
    width: 32
    epochs: 4
    batch_size: 256
    learning_rate: 0.002
