# @package _global_
# The original: an MLP regresses Stockfish's score from 768 bits.
name: chess_mlp
budget:
  minutes: 60
study:
  _target_: echochess.studies.chess_eval.study.ChessStudy
  games: 18000
  depth: 2
  stockfish: null
  labelling_share: 0.5
  shards: null
  model:
    _target_: echochess.studies.chess_eval.networks.Mlp
    widths: [1024, 512]
    symmetries: true
    epochs: 6
    batch_size: 512
    learning_rate: 0.001
