# @package members.cnn
_target_: echochess.models.cnn.ConvNet
sees_the_graph: auto
width: 16
layers: 2
epochs: null
batch_size: 128
learning_rate: 0.008
search:
  learning_rate: [0.0002, 0.01]
