# @package generator
# Every kind of level, which is the default. Half are from the game's Endless mode. The rest have other boards, pawns,
# crowded squares or several white pieces.
mix:
  endless: { weight: 50 }
  common_boards:
    weight: 22
    shapes: { 4x4: 5, 6x6: 3, 5x5: 1, 8x8: 1 }
    <<: &any_pieces { obstacle_share: [0.05, 0.55], black_fill: [0.35, 1.0], kinds: PNBRQK, kind_spread: 1.0 }
  other_boards:
    weight: 11
    shapes: 3x3, 3x4, 3x5, 3x6, 3x7, 3x8, 4x3, 4x5, 4x6, 4x7, 4x8, 5x3, 5x4, 5x6, 5x7, 5x8, 6x3, 6x4, 6x5, 6x7, 6x8,
      7x3, 7x4, 7x5, 7x6, 7x7, 7x8, 8x3, 8x4, 8x5, 8x6, 8x7
    <<: *any_pieces
  small_tight:
    weight: 12.5
    shapes: 4x4
    <<: &tight { obstacle_share: [0.10, 0.41], black_fill: [0.55, 1.0], kinds: { P: 25, N: 20, B: 20, R: 20, Q: 7, K: 7 } }
  large_tight:
    <<: *tight
    weight: 4
    shapes: { 6x6: 7, 8x8: 1 }
    obstacle_share: [0.24, 0.66]
    black_fill: [0.40, 0.92]
  squads: { weight: 0.35, white_pieces: [2, 3], kinds: PNBRQK }
  tight_squads:
    <<: *tight
    weight: 0.15
    shapes: { 4x4: 2, 5x5: 1 }
    white_pieces: [2, 3]
