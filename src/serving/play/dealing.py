"""Supplies the levels for Endless mode, and for games that are started from a shared link."""

from contextlib import suppress

from ...errors import ConfigError, LevelError, NoLevelError
from ...game.fen import parse_fen, to_fen, to_fens
from ...game.solver.api import Budget, solve_boards
from ...game.solver.verdict import Status
from ..limits import MAX_LEVEL_STATES
from ..picker import BANDS, Band, LevelPicker, Pick
from .database import Label
from .state import Carried, Level

BUDGET = Budget(MAX_LEVEL_STATES)
SAMPLED_CANDIDATES = 10  # how many of each batch of candidates the solver labels
WINS_A_BAND = 3
WINS_A_BIT = 2  # after the last band, the difficulty rises by one bit for each this many wins
FIRST_BITS = 3
MOST_BITS = 20
FIRST_MOVES = 6  # the most that the first level takes
MOVES_A_WIN = 2  # each win allows this many more, until the hardest band


def endless_level(picker: LevelPicker, number: int, carried: Carried) -> tuple[Level, list[Label]]:
    """Pick level `number` of an Endless game, starting with the piece and square `carried` from the previous level.

    Also return the solver's labels for a sample of the candidate levels, to be stored as training data.
    """
    wins = number - 1
    past_the_bands = wins - WINS_A_BAND * len(BANDS)
    most_bits = min(picker.most_bits(carried[1]) or 0, MOST_BITS) if past_the_bands >= 0 else 0
    if most_bits >= FIRST_BITS:
        with suppress(NoLevelError):  # some kinds of piece allow few bits, and then the hardest band goes on
            pick = picker.pick(*carried, min(FIRST_BITS + past_the_bands // WINS_A_BIT, most_bits))
            return Level(pick.fen, BANDS[-1], bits=pick.difficulty), []

    band = BANDS[min(wins // WINS_A_BAND, len(BANDS) - 1)]
    most_moves = None if band == BANDS[-1] else FIRST_MOVES + MOVES_A_WIN * wins
    pick = _playable(picker, carried, band, most_moves)
    # The picker tries candidates from the front, so the last ones are a sample that the model hasn't biased.
    sample = pick.candidates[-SAMPLED_CANDIDATES:]
    solutions = solve_boards(sample, threads=1, budget=BUDGET)
    verdicts = zip(to_fens(sample), solutions.solvable.tolist(), solutions.decided, strict=True)
    labels = [Label(fen, solvable, "solver") for fen, solvable, decided in verdicts if decided]
    return Level(pick.fen, picker.band_of(pick.difficulty)), labels


def _playable(picker: LevelPicker, carried: Carried, band: Band, most_moves: int | None) -> Pick:
    """Pick a level. If none fits, drop the constraints one by one: move limit, difficulty band, then starting piece."""
    for wishes in dict.fromkeys([(band, most_moves), (band, None), (None, None)]):
        with suppress(NoLevelError, ConfigError):
            return picker.pick(*carried, *wishes)
    return picker.pick()


def shared_level(fen: str) -> Level:
    """Parse and solve the level of a shared link. Raise `LevelError` if it is unsolvable or too large to solve."""
    board = parse_fen(fen)
    solution = solve_boards(board[None], shortest=True, budget=BUDGET)[0]
    if solution.status == Status.UNSOLVABLE:
        raise LevelError("this level can't be solved")
    if solution.status == Status.UNKNOWN:
        raise LevelError("this level is too large for the server to find its fewest moves")
    return Level(to_fen(board), fewest_moves=len(solution.moves))
