"""One search for every `Rules` class, in plain Python.

It is a best-first search over positions, which tries those with the fewest black pieces first. That order only saves
time: a level is called unsolvable once every position that can be reached has been tried.
"""

import re
import sys
import traceback
from collections.abc import Iterator
from contextlib import nullcontext, redirect_stdout
from heapq import heappop, heappush
from itertools import islice
from pathlib import Path

from ...errors import RulesError
from ...runtime.watchdog import Stalled, Watchdog
from ..board import SQUARE_NAMES
from ..rules import BLACK_PIECES, Grid
from ..solver.verdict import SOLVABLE, UNKNOWN, UNSOLVABLE
from .base import Position, Rules

Line = list[str]  # of moves

STALLED_AFTER_SECONDS = 10

_MOST_MOVES = 5000  # in one position
_LONGEST_LINE = 1000  # the search takes the shortest way to each capture, so no real game comes near this
_GRID = re.compile(r"[.PNBRQKpnbrqkxX]{64}")


class _BrokenRuleError(Exception):
    """The rules gave an answer that no game could have. The message follows "the rules"."""


class LevelSearchError(RulesError):
    """The rules failed on a level. Its arguments are what went wrong, and the level's grid."""


def search_levels(rules: Rules, grids: list[Grid], most_positions: int) -> list[tuple[int, Line]]:
    """Return a verdict and a winning line for each level. The verdict is `UNKNOWN` after `most_positions` positions."""
    results = []
    is_ours = type(rules).__module__.startswith("echochess.")
    prints_aside = nullcontext() if is_ours else redirect_stdout(sys.stderr)  # standard output may carry a table
    with Watchdog(STALLED_AFTER_SECONDS) as watchdog, prints_aside:
        for grid in grids:
            try:
                results.append(_search(rules, position_of(grid), most_positions, watchdog))
            except (Exception, SystemExit, Stalled) as error:  # a user's class can raise anything
                raise LevelSearchError(_what_went_wrong(error), grid) from error
    return results


def position_of(grid: Grid) -> Position:
    """Return a level as a position, in which each `o` is an empty square that is listed in `special`."""
    special = frozenset(name for name, letter in zip(SQUARE_NAMES, grid, strict=True) if letter == "o")
    return Position(grid.replace("o", "."), special)


def _search(rules: Rules, level: Position, most_positions: int, watchdog: Watchdog) -> tuple[int, Line]:
    start = _checked(rules.start(level), "at the start")
    if (is_won := rules.is_won(start)) is None:
        raise _BrokenRuleError("returned None from is_won, in place of True or False")
    if is_won:
        return UNSOLVABLE, []  # as under the standard rules, a level with nothing to do can't be played

    came_from: dict[Position, tuple[Position, str] | None] = {start: None}
    frontier = [(0, 0, 0, start)]  # black pieces left, order of discovery, moves so far, and the position
    while frontier:
        watchdog.feed()
        _, _, depth, position = heappop(frontier)
        if depth > _LONGEST_LINE:
            raise _BrokenRuleError(
                f"never end: {_LONGEST_LINE:,} moves went by with no position repeated. Does `state` grow for ever?"
            )
        for move in _moves(rules, position):
            after = _checked(rules.play(position, move), move)
            if after in came_from:
                continue
            came_from[after] = (position, move)
            if rules.is_won(after):
                return SOLVABLE, list(_moves_back_from(after, came_from))[::-1]
            if len(came_from) > most_positions:
                return UNKNOWN, []
            black_pieces = sum(map(after.grid.count, BLACK_PIECES))
            heappush(frontier, (black_pieces, len(came_from), depth + 1, after))
    return UNSOLVABLE, []


def _moves(rules: Rules, position: Position) -> Line:
    moves = list(islice(rules.moves(position), _MOST_MOVES))
    if len(moves) == _MOST_MOVES:
        raise _BrokenRuleError(f"never end: one position has {_MOST_MOVES:,} moves or more")
    return moves


def _checked(position: Position, move: str) -> Position:
    if not isinstance(position, Position):
        raise _BrokenRuleError(f"returned a {type(position).__name__} in place of a Position ({move})")
    if not (isinstance(position.grid, str) and _GRID.fullmatch(position.grid)):
        raise _BrokenRuleError(f"returned an illegal position ({move}): a grid is 64 of the letters .PNBRQKpnbrqkxX")
    return position


def _moves_back_from(position: Position, came_from: dict[Position, tuple[Position, str] | None]) -> Iterator[str]:
    while step := came_from[position]:
        position, move = step
        if not (isinstance(move, str) and move.split() == [move]):
            raise _BrokenRuleError(f"have the move {move!r}, but a move is one word of text")
        yield move


def _what_went_wrong(error: BaseException) -> str:
    """Describe a failure in words that follow "the rules", with the last line of the user's code that ran."""
    if isinstance(error, _BrokenRuleError):
        return str(error)
    frames = traceback.extract_tb(error.__traceback__)
    theirs = [frame for frame in frames if not Path(frame.filename).is_relative_to(Path(__file__).parents[2])]
    where = f" at {Path(theirs[-1].filename).name}, line {theirs[-1].lineno}" if theirs else ""
    if isinstance(error, Stalled):
        return f"never end: one position has taken {STALLED_AFTER_SECONDS} s{where}"
    return f"raised {type(error).__name__} ({error}){where}"
