# @package generator
# Crowded 4x4 boards with pawns. They are small enough for the general search, so other rules use them by default.
shapes: 4x4-b2, 4x4-b4, 4x4-d2, 4x4-d4
obstacle_share: [0.15, 0.40]
black_share: [0.40, 0.55]
kinds: { P: 3, N: 2, B: 2, R: 2, Q: 1, K: 1 }
