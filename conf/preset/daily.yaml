# @package generator
# The boards and pieces of the live game's 488 daily levels from July 2024 to November 2025, scattered at random.
kinds: { P: 25, N: 20, B: 20, R: 20, Q: 7, K: 7 }
mix:
  small: { weight: 356, shapes: 4x4, obstacle_share: [0.10, 0.41], black_fill: [0.55, 1.0] }
  medium: { weight: 90, shapes: 6x6, obstacle_share: [0.24, 0.66], black_fill: [0.40, 0.92] }
  large: { weight: 13, shapes: 8x8, obstacle_share: [0.27, 0.72], black_fill: [0.30, 1.0] }
  small_squads: { weight: 11, shapes: 4x4, obstacle_share: [0.10, 0.41], black_fill: [0.55, 1.0], white_pieces: [2, 3] }
  medium_squads: { weight: 11, shapes: 6x6, obstacle_share: [0.24, 0.66], black_fill: [0.40, 0.92], white_pieces: [2, 3] }
  large_squads: { weight: 7, shapes: 8x8, obstacle_share: [0.27, 0.72], black_fill: [0.30, 1.0], white_pieces: [2, 3] }
