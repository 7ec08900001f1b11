# @package members.player
_target_: echochess.models.player.model.Player
stream: auto
teacher: solver # or self, which uses no labels
tries: 16
width: 48
layers: 6
epochs: 10
epoch_positions: 200000
batch_size: 256
learning_rate: 0.005
own_levels: 700
squad_levels: 60
tight_levels: 1200
