# @package members.graph_net
_target_: echochess.models.graph_net.GraphNet
width: 48
layers: 4
epochs: 12
batch_size: 128
learning_rate: 0.003
patience: 4
muon: false
stream: false
search:
  layers: [2, 8]
  learning_rate: [0.0005, 0.01]
