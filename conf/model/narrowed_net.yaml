# @package members.narrowed_net
_target_: echochess.models.graph_net.NarrowedNet
stream: hard
width: 48
layers: 6
epochs: 5
batch_size: 128
learning_rate: 0.004
search:
  layers: [3, 8]
  learning_rate: [0.001, 0.01]
