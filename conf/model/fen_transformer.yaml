# @package members.fen_transformer
_target_: echochess.models.fen_transformer.FenTransformer
stream: auto
width: 64
layers: 3
heads: 4
epochs: 5
batch_size: 64
learning_rate: 0.002
checkpoint: null # a Hugging Face name or folder to start from, such as sentence-transformers/all-MiniLM-L6-v2
fine_tuning_rate: 0.0001
search:
  layers: [2, 6]
  learning_rate: [0.0003, 0.01]
