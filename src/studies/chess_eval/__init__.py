"""A network that learns Stockfish's evaluation, and plays chess with it."""
