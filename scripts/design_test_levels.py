"""Writes the designed levels that every run is tested on. A new file makes reports incomparable with earlier ones."""

from contextlib import suppress

import numpy as np

from echochess import design
from echochess.data.io.reader import FEN_COLUMN
from echochess.data.io.writer import write_table
from echochess.data.test_sets.designed import DAILY_LIKE_FILE, TEST_FILE
from echochess.errors import NoLevelError
from echochess.game.board import OBSTACLE, is_black, is_squad
from echochess.game.presets import preset
from echochess.game.shapes import board_sizes

SEED = 5 * 2**32  # above every stream that a run draws from

# The live game's daily levels: their bits by percentile, the ends being our guess, and the share with one solution.
PERCENTILES = (0, 10, 50, 90, 100)
BITS = (0.5, 1.0, 2.9, 6.0, 9.0)
UNIQUE_SHARE = 0.11
MOST_PIECES = 16  # the search takes long to fill a larger board


def designed_fens(count: int, seed: int) -> list[str]:
    """Return 6×6 levels, spread evenly from 3 to 12 bits. Half are asked to have one solution."""
    briefs = [(bits, unique) for unique in (True, False) for bits in range(3, 13)]
    each = count // len(briefs)
    return [level.fen for bits, unique in briefs for level in design(bits, each, seed, unique=unique)]


def daily_like_fens(count: int, seed: int) -> list[str]:
    """Each takes its board and its counts from a `daily` level, and is designed to be as tight as people's."""
    daily = preset("daily")
    random = np.random.default_rng(seed)
    boards = daily.generate(10 * count, seed)
    boards = boards[~is_squad(boards) & (is_black(boards).sum(axis=1) <= MOST_PIECES)]
    fens = []
    for board, shape in zip(boards, board_sizes(boards).tolist(), strict=True):
        pieces = int(is_black(board).sum())
        obstacles = int((board == OBSTACLE).sum())
        bits = np.interp(random.uniform(0, 100), PERCENTILES, BITS) - 0.5
        wishes = {"shape": shape, "kinds": daily.kinds, "pieces": (pieces, pieces), "obstacles": (obstacles, obstacles)}
        with suppress(NoLevelError):
            (level,) = design(bits, seed=seed + len(fens), unique=random.random() < UNIQUE_SHARE, **wishes)
            fens.append(level.fen)
        if len(fens) == count:
            break
    return fens


if __name__ == "__main__":
    write_table(TEST_FILE, [FEN_COLUMN], [[designed_fens(400, SEED)]])
    write_table(DAILY_LIKE_FILE, [FEN_COLUMN], [[daily_like_fens(400, SEED)]])
