# @package generator
# 5x5 boards with many obstacles, on which a portal matters. They are the default for rules=portals.
shapes: 5x5-b2, 5x5-b3, 5x5-c2, 5x5-c3
obstacle_share: [0.22, 0.42]
black_share: [0.25, 0.42]
kinds: { P: 3, N: 2, B: 2, R: 2, Q: 1, K: 1 }
