# @package generator
# The game's Endless mode: boards of 3x3, 3x6 and 6x6, with one white piece and no pawns.
