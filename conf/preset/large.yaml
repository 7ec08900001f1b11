# @package generator
# The whole 8×8 frame, with pawns.
shapes: { quad: 0, rectangle: 0, full: 0, frame: 1 }
kinds: PNBRQK
