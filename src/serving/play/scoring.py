"""The game's formulas for points and for extra time. Level numbers start at 1."""

import math

CAPTURE_POINTS = {"p": 10, "n": 30, "b": 30, "r": 50, "q": 80, "k": 100}
FULL_CLOCK = 100.0  # seconds


def capture_points(level: int, before: str, after: str) -> int:
    """Return the points for the black pieces captured between two boards, multiplied by the level's number."""
    return level * sum(points * (before.count(piece) - after.count(piece)) for piece, points in CAPTURE_POINTS.items())


def solve_bonus(level: int, moves: int) -> int:
    """Return the bonus for a win. It grows with the square of the level's number, and shrinks by 2% a move."""
    return 5 * round(math.floor(200 * level**2 * 0.98**moves) / 5)


def puzzle_points(moves: int, fewest_moves: int) -> int:
    """Score a daily or shared puzzle: 1,000 points for a shortest solution, 500 for one twice as long, and so on."""
    return 1000 * fewest_moves // moves


def finish_bonus(score: int, seconds: float) -> int:
    """Return the bonus for finishing Classic: up to 30% of the score, and half of that after 200 seconds."""
    return math.floor(score * 0.3 / (1 + 0.005 * seconds))


def seconds_back(grid: str) -> float:
    """Return the seconds that a win adds to the clock in Endless mode: 10 on a 3x3 board, 15 on 3x6 and 25 on 6x6."""
    return 5 + (64 - grid.count("X")) * 5 / 9
