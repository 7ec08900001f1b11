# @package generator
# Endless levels with pawns.
kinds: PNBRQK
