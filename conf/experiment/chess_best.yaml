# @package _global_
# Our best: the mover's view, with what each piece attacks and risks.
name: chess_best
budget:
  minutes: 40
study:
  _target_: echochess.studies.chess_eval.study.ChessStudy
  games: 3000
  depth: 2
  stockfish: null
  labelling_share: 0.5
  shards: null
  model:
    _target_: echochess.studies.chess_eval.networks.PieceNet
    piece_width: 64
    width: 128
    epochs: 5
    batch_size: 512
    learning_rate: 0.003
