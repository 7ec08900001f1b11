"""Making puzzles: designing levels to order, reviewing them, and building campaigns of them."""
