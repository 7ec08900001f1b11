# @package _global_
# Endless levels with pawns.
name: pawns
generator:
  kinds: PNBRQK
