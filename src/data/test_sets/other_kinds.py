"""Fixed, solver-labelled sets of levels of several kinds. Every run is tested on them, and none trains on them."""

from functools import cache

import numpy as np

from ...game.board import BLACK, EMPTY, WHITE, Boards
from ...game.generator import Generator
from ...game.kernels.bits import Words, bit, count, first, fraction, scramble
from ...game.kernels.jit import kernel
from ...game.kernels.position import in_reach, position_of, vacant
from ...game.solver.api import Budget, solve_boards
from ...game.symmetry import distinct_keys, family_keys, first_occurrences
from ..levels import DerivedLevels
from .designed import DAILY_LIKE_FILE, designed_test, stored_fens, with_neighbours

DESCRIPTIONS = {
    "daily_like": "daily-like designed levels",
    "daily_like_edits": "their one-square edits",
    "mid_play": "positions in mid-play",
    "designed": "hard 6x6 designs, with edits",
    "endless": "Endless",
    "pawns": "Endless with pawns",
    "large": "8x8 with pawns",
    "squads": "squads",
}

_SEED = 6 * 2**32  # above every stream that a run draws from
_BUDGET = Budget(states=20_000)
_PLAYS = 5  # of each designed level
# The generators are spelled out here, because a user may override the presets that have these names.
_GENERATED = {
    "endless": (Generator(), 4000),
    "pawns": (Generator(kinds="PNBRQK"), 3000),
    "large": (Generator({"frame": 1}, kinds="PNBRQK"), 1500),
    "squads": (Generator(kinds="PNBRQK", white_pieces=(2, 3)), 1200),
}


@cache
def other_kinds() -> dict[str, DerivedLevels]:
    """Build the fixed test sets, and return them by name in the order of `DESCRIPTIONS`."""
    daily_like = with_neighbours(stored_fens(DAILY_LIKE_FILE), seed=0)
    is_design = family_keys(daily_like.boards) == daily_like.origins
    sets = {
        "daily_like": daily_like[is_design],
        "daily_like_edits": daily_like[~is_design],
        "mid_play": _in_mid_play(daily_like.boards[is_design]),
        "designed": designed_test(),
    }
    for name, (generator, levels) in _GENERATED.items():
        boards = generator.generate(levels, _SEED)
        sets[name] = _labelled(boards, family_keys(boards))
    return sets


def other_kind_families() -> Words:
    """Return a symmetry-invariant hash of every level in the fixed test sets, so that training can exclude them."""
    return distinct_keys(*(family_keys(levels.boards) for levels in other_kinds().values()))


def _in_mid_play(designs: Boards) -> DerivedLevels:
    boards = np.tile(designs, (_PLAYS, 1))
    _capture_at_random(boards)
    return _labelled(boards, np.tile(family_keys(designs), _PLAYS))


def _labelled(boards: Boards, origins: Words) -> DerivedLevels:
    solutions = solve_boards(boards, budget=_BUDGET)
    rows = first_occurrences(boards)
    return DerivedLevels(boards, solutions.solvable, origins)[rows[solutions.decided[rows]]]


@kernel
def _capture_at_random(boards: Boards) -> None:
    """Play up to three random captures on each board, in place. Stop if none is possible or two black pieces remain."""
    for row in range(len(boards)):
        random = np.uint64(row)
        for _ in range(1 + row % 3):
            level = position_of(boards[row])
            origin = first(level.white)
            victims = in_reach(level, origin, vacant(level)) & level.black
            if not victims or count(level.black) <= 2:
                break
            random = scramble(random)
            for _ in range(int(fraction(random) * count(victims))):
                victims ^= bit(first(victims))
            boards[row, first(victims)] -= BLACK - WHITE
            boards[row, origin] = EMPTY
