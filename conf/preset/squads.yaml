# @package generator
# Two or three white pieces, with pawns.
white_pieces: [2, 3]
kinds: PNBRQK
