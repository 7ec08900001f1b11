"""Where each mode's levels come from."""

from contextlib import suppress
from datetime import date
from functools import lru_cache

from ...data.designing import design
from ...errors import ConfigError, LevelError, NoLevelError
from ...game.design.attempts import Design
from ...game.fen import parse_fen, to_fen, to_fens
from ...game.solver.api import Budget, solve_boards
from ...game.solver.verdict import Status
from ..limits import MAX_LEVEL_STATES
from ..picker import BANDS, Band, LevelPicker, Pick
from .classic import classic_levels
from .database import Label
from .state import Carried, Level

BUDGET = Budget(MAX_LEVEL_STATES)
SAMPLED_CANDIDATES = 10  # of each draw, for the solver to label
WINS_A_BAND = 3
WINS_A_BIT = 2  # past the bands
FIRST_BITS = 3
MOST_BITS = 20
MONDAYS_BITS = 6  # and one more on each day of the week


def classic_level(number: int) -> Level:
    """Return the Classic level of this number, counting from 1."""
    fen, fewest_moves = classic_levels()[number - 1]
    return Level(fen, fewest_moves=fewest_moves)


def endless_level(picker: LevelPicker, number: int, carried: Carried) -> tuple[Level, list[Label]]:
    """Return the level, and the solver's labels for some of the candidates that it was picked from."""
    wins = number - 1
    past_the_bands = wins - WINS_A_BAND * len(BANDS)
    most_bits = min(picker.most_bits(carried[1]) or 0, MOST_BITS) if past_the_bands >= 0 else 0
    if most_bits >= FIRST_BITS:
        with suppress(NoLevelError):  # some kinds of piece allow few bits, and then the hardest band goes on
            pick = picker.pick(*carried, min(FIRST_BITS + past_the_bands // WINS_A_BIT, most_bits))
            return Level(pick.fen, BANDS[-1], bits=pick.difficulty), []

    band = BANDS[min(wins // WINS_A_BAND, len(BANDS) - 1)]
    pick = _playable(picker, carried, band)
    # The picker reads a draw from its start, so its end is a sample that the model has had no say in.
    sample = pick.candidates[-SAMPLED_CANDIDATES:]
    solutions = solve_boards(sample, threads=1, budget=BUDGET)
    verdicts = zip(to_fens(sample), solutions.solvable.tolist(), solutions.decided, strict=True)
    band = picker.band_of(pick.difficulty or 0)
    return Level(pick.fen, band), [Label(fen, solvable, "solver") for fen, solvable, decided in verdicts if decided]


def _playable(picker: LevelPicker, carried: Carried, band: Band) -> Pick:
    """The band gives way first, and then the start: a pawn that wins on the top rank can begin no level."""
    for wishes in ((*carried, band), carried):
        with suppress(NoLevelError, ConfigError):
            return picker.pick(*wishes)
    return picker.pick()


def daily_level(day: date) -> Level:
    """Design the day's level. The date is the seed, so every worker and every server designs the same one."""
    level = _daily_design(day)
    return Level(level.fen, bits=level.difficulty, fewest_moves=len(level.moves))


@lru_cache(2)
def _daily_design(day: date) -> Design:
    return design(MONDAYS_BITS + day.weekday(), unique=True, seed=day.toordinal(), threads=1)[0]


def shared_level(fen: str) -> Level:
    """Return a level from a link. Raises `LevelError` unless it can be won, and its fewest moves are known."""
    board = parse_fen(fen)
    solution = solve_boards(board[None], shortest=True, budget=BUDGET)[0]
    if solution.status == Status.UNSOLVABLE:
        raise LevelError("this level can't be solved")
    if solution.status == Status.UNKNOWN:
        raise LevelError("this level is too large for the server to find its fewest moves")
    return Level(to_fen(board), fewest_moves=len(solution.moves))
