# @package _global_
# Xiangqi by the published method: a causal Transformer over whole games.
name: xiangqi_gpt
budget:
  minutes: 30
study:
  _target_: echochess.studies.xiangqi.study.XiangqiStudy
  generated_games: 1000
  model:
    _target_: echochess.studies.xiangqi.gpt.MoveGpt
    layers: 4
    width: 128
    context_plies: 128
    tokens_a_move: 1 # 2 is the article's: a token for each square, with no pieces named
    name_pieces: true
    mirror: true
    curriculum: true
    winner_only: false
    pretrained: null # a BERT checkpoint, such as google-bert/bert-base-chinese
    muon: true
    epochs: 40
    games_a_batch: 24
    learning_rate: 0.005
