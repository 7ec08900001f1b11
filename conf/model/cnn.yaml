# @package members.cnn
_target_: echochess.models.cnn.ConvNet
sees_the_graph: auto
width: 16
epochs: 4
batch_size: 256
learning_rate: 0.008
search:
  learning_rate: [0.0002, 0.01]
