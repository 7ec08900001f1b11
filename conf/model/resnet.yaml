# @package members.resnet
_target_: echochess.models.resnet.ResNet
stream: auto
width: 48
blocks: 6
epochs: 10
batch_size: 64
learning_rate: 0.006
search:
  blocks: [3, 12]
  learning_rate: [0.001, 0.02]
