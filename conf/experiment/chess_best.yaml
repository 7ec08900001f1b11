# @package _global_
# Our best: the mover's view, with what each piece attacks and risks.
name: chess_best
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
    _target_: echochess.studies.chess_eval.networks.PieceNet
    piece_width: 64
    width: 256
    mixing_layers: 1
    more_facts: true
    mate_head: true
    muon: true
    epochs: 4
    batch_size: 1024
    learning_rate: 0.003
