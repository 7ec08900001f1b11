# @package generator
# The published game: one white piece, no pawns. These are the defaults under `generator`.
