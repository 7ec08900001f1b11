"""The three sets of rules that come with the package. Each is written just as a user's would be."""

from collections.abc import Iterator

from ..board import SQUARE_NAMES
from ..rules import WHITE_PIECES, squares_passed, white_squares
from .base import Position, Rules
from .rule_set import SYMMETRIES


class Promotion(Rules):
    """A white pawn on the board's top rank is a queen, whether it walked there, captured a pawn there or began there.

    The top rank is the highest one with a square that is not boundary.
    """

    symmetries = SYMMETRIES

    def start(self, position: Position) -> Position:
        return self._promoted(position)

    def play(self, position: Position, move: str) -> Position:
        return self._promoted(super().play(position, move))

    def _promoted(self, position: Position) -> Position:
        grid = position.grid
        if "P" not in grid:
            return position
        top_rank = (len(grid.rstrip("X")) - 1) // 8
        below = grid[: 8 * top_rank]
        top = grid[8 * top_rank :]
        return Position(below + top.replace("P", "Q"))


class Portals(Rules):
    """A level has two portals, or none. A piece that moves onto an empty one lands on the other.

    It may not if a team-mate stands there. A slide ends at a portal. A move is written with the portal that it enters.
    """

    symmetries = SYMMETRIES
    special_squares = (2, 2)
    preset = "walled"

    def moves(self, position: Position) -> Iterator[str]:
        for move in super().moves(position):
            landing = self._landing(position, move)
            is_exit_taken = landing != move[2:] and position.at(landing) in WHITE_PIECES
            if position.special.isdisjoint(squares_passed(move)) and not is_exit_taken:
                yield move

    def play(self, position: Position, move: str) -> Position:
        return super().play(position, move[:2] + self._landing(position, move))

    def _landing(self, position: Position, move: str) -> str:
        target = move[2:]
        if target not in position.special or position.at(target) != ".":
            return target
        (other,) = position.special - {target}
        return other


class PowerUp(Rules):
    """Once in a level, at any point, White may turn one of its pieces into a queen. That is written like "c3=Q"."""

    symmetries = SYMMETRIES

    def moves(self, position: Position) -> Iterator[str]:
        yield from super().moves(position)
        if position.state != "spent":
            yield from (f"{SQUARE_NAMES[square]}=Q" for square in white_squares(position.grid))

    def play(self, position: Position, move: str) -> Position:
        if move.endswith("=Q"):
            return position.put(move[:2], "Q").with_state("spent")
        return super().play(position, move)
