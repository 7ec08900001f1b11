# @package _global_
# The transformer on the text of the compoundFEN.
defaults:
  - override /model: [fen_transformer]

name: fen_transformer
