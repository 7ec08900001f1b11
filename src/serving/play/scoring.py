"""Points and time. Levels count from 1."""

import math

CAPTURE_POINTS = {"p": 10, "n": 30, "b": 30, "r": 50, "q": 80, "k": 100}
FULL_CLOCK = 100.0  # seconds


def capture_points(level: int, before: str, after: str) -> int:
    """Return the points for the black pieces that are on the first grid and not on the second."""
    return level * sum(points * (before.count(piece) - after.count(piece)) for piece, points in CAPTURE_POINTS.items())


def solve_bonus(level: int, moves: int) -> int:
    """Return the bonus for a win. It grows with the square of the level's number, and shrinks by 2% a move."""
    return 5 * round(math.floor(200 * level**2 * 0.98**moves) / 5)


def puzzle_points(moves: int, fewest_moves: int) -> int:
    """Score a Daily or a shared level: 1,000 for the fewest moves, and half of that for twice as many."""
    return 1000 * fewest_moves // moves


def finish_bonus(score: int, seconds: float) -> int:
    """Return the bonus for finishing Classic: up to 30% of the score, and half of that after 200 seconds."""
    return math.floor(score * 0.3 / (1 + 0.005 * seconds))


def seconds_back(grid: str) -> float:
    """Return the seconds that a win adds in Endless: 10 on a quad, 15 on a rectangle and 25 on the full board."""
    return 5 + (64 - grid.count("X")) * 5 / 9
