# @package generator
# Every kind of level: Endless ones, any board from 3×3 to 8×8, open or tight, with any blend of kinds, and squads.
mix:
  endless: { weight: 25 }
  common_boards:
    weight: 52
    shapes: { 4x4: 5, 6x6: 3, 5x5: 1, 8x8: 1 }
    <<: &any_pieces { obstacle_share: [0.05, 0.55], black_fill: [0.35, 1.0], kinds: PNBRQK, kind_spread: 1.0 }
  other_boards:
    weight: 21
    shapes: 3x3, 3x4, 3x5, 3x6, 3x7, 3x8, 4x3, 4x5, 4x6, 4x7, 4x8, 5x3, 5x4, 5x6, 5x7, 5x8, 6x3, 6x4, 6x5, 6x7, 6x8,
      7x3, 7x4, 7x5, 7x6, 7x7, 7x8, 8x3, 8x4, 8x5, 8x6, 8x7
    <<: *any_pieces
  squads:
    weight: 2
    shapes: { 4x4: 5, 6x6: 3, 5x5: 1, 8x8: 1 }
    white_pieces: [2, 3]
    <<: *any_pieces
