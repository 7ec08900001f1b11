"""The class that a user extends to state other rules. docs/rules.md has an example."""

from collections.abc import Hashable, Iterable
from typing import ClassVar, NamedTuple

from ..board import SQUARE_NAMES
from ..rules import Grid, is_cleared, legal_moves, play
from .rule_set import Symmetry


class Position(NamedTuple):
    """One moment of a game. It can't be changed, so a move makes a new one."""

    grid: Grid  # 64 letters from a1 to h8, as in compoundFEN, with "." for an empty square and for an empty `o`
    special: frozenset[str] = frozenset()  # the squares that the level marks with `o`, such as "c3"
    state: Hashable = None  # anything else that the rules must remember, such as a power-up that has been spent

    def at(self, square: str) -> str:
        """Return the letter on a square such as "c3"."""
        return self.grid[SQUARE_NAMES.index(square)]

    def put(self, square: str, letter: str) -> "Position":
        """Return this position with another letter on a square: "Q" for a white queen, say, or "x" for an obstacle."""
        index = SQUARE_NAMES.index(square)
        return Position(self.grid[:index] + letter + self.grid[index + 1 :], self.special, self.state)

    def with_state(self, state: Hashable) -> "Position":
        """Return this position with another `state`."""
        return Position(self.grid, self.special, state)


class Rules:
    """The standard rules, move by move. For other rules, write a subclass and override what differs.

    >>> rules = Rules()
    >>> start = Position("Kq" + "X" * 62)
    >>> [rules.is_won(rules.play(start, move)) for move in rules.moves(start)]
    [True]
    """

    version: ClassVar[int] = 1  # raise it with any change that can alter a verdict
    symmetries: ClassVar[tuple[Symmetry, ...]] = ()  # those that never alter a verdict
    special_squares: ClassVar[tuple[int, int]] = (0, 0)  # the fewest and the most `o` squares of a level that has any
    preset: ClassVar[str] = "crowded"  # the levels to generate by default; the search is slow on large boards

    def start(self, position: Position) -> Position:
        """Return the first position of a game, given the level as it is written."""
        return position

    def moves(self, position: Position) -> Iterable[str]:
        """Return the legal moves. A standard one is written like "c5e6", and your own may be any word."""
        return legal_moves(position.grid)

    def play(self, position: Position, move: str) -> Position:
        """Return the position after a legal move."""
        try:
            return Position(play(position.grid, move), position.special, position.state)
        except ValueError:
            raise ValueError(f"{move!r} is no standard move, so your own `play` must handle it") from None

    def is_won(self, position: Position) -> bool:
        """Return whether the level is won in this position."""
        return is_cleared(position.grid)
