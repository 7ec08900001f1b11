# @package _global_
# One round of self-play from a position model, and a match against that model.
name: xiangqi_self_play
budget:
  minutes: 10
study:
  _target_: echochess.studies.xiangqi.self_play.SelfPlayRound
  start_from: null # a bundle.zip
  games: 100
  recorded_games: 400
  search: 1
  epochs: 2
  learning_rate: 0.0003
  match_games: 100
