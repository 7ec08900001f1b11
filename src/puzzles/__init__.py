"""Puzzle-making tools: design levels to a specification, review them, and build campaigns from them."""
