# @package members.cnn
_target_: echochess.models.cnn.ConvNet
epochs: 8
batch_size: 128 # the post's 8 suits its 5,508 levels
learning_rate: 0.002
search:
  learning_rate: [0.0002, 0.01]
