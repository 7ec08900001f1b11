"""Helpers that tests share."""

import csv
import io
import itertools
import os
import socket
import subprocess
import sys
from collections import deque
from pathlib import Path

import numpy as np
import pytest

from echochess.game import rules
from echochess.game.board import BLACK, BOUNDARY, EMPTY, OBSTACLE, WHITE
from echochess.game.fen import parse_fen, to_fens

ROOT = Path(__file__).parents[1]
FORMAT_1 = ROOT / "tests/bundle/format_1"
FORMAT_2 = ROOT / "tests/bundle/format_2"
FORMAT_3 = ROOT / "tests/bundle/format_3"

QUICKLY = ("data.fresh_levels=0", "augment.mined_levels=0", "report.plots=false")

CLASSIC_7 = "XXXXXXXX/X1xxxxxX/XxqpbkrX/XxNpxpxX/XxkxxxxX/Xxx3nX/X1xbnrxX/XXXXXXXX w - - 0 1"
WALLED_ROOK = "8/8/8/8/2x5/1xrx4/2x5/R6r w - - 0 1"
# Three bishops on one diagonal have two ways out. The pre-filter misses it; a plain search takes very long.
LOST_POCKET = "XXXXXXXX/Xbr2qkX/X1kkxx1X/Xbnxn1rX/Xbkk3X/X2x1xqX/X1bBb1qX/XXXXXXXX w - - 0 1"


def shared(name):
    path = ROOT.parent / "shared" / name
    if not path.exists():
        pytest.skip(f"{name} is reference data from outside the project, and is not here")
    return path


def grid(fen):
    return rules.grid_of(parse_fen(fen))


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text)))


def saved(levels, *more_lines, path="mine.csv"):
    """Writes a level file, and returns the override that trains on it."""
    lines = [f"{fen},{label}" for fen, label in zip(to_fens(levels.boards), levels.labels, strict=True)]
    Path(path).write_text("\n".join(["compoundFen,solvability", *lines, *more_lines]))
    return f"data.path={path}"


def python(*arguments, cwd=None, **options):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, cwd=cwd, capture_output=True, text=True, timeout=280, **options)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def with_our_programs():
    """The environment, with this Python's programs on the path."""
    return os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}


def shell(commands):
    return subprocess.run(["bash", "-ec", commands], env=with_our_programs(), capture_output=True, text=True)


def small_boards(count, seed, whites=1, files=4, ranks=3, blacks=(1, 6)):
    """Random boards with every kind of piece, anywhere in the frame, edges and corners included."""
    random = np.random.default_rng(seed)
    boards = np.full((count, 8, 8), BOUNDARY, np.uint8)
    for board in boards:
        cells = [
            *(WHITE + random.integers(6, size=whites)),
            *(BLACK + random.integers(6, size=random.integers(*blacks))),
        ]
        cells += random.choice([EMPTY, EMPTY, OBSTACLE], files * ranks - len(cells)).tolist()
        left, bottom = random.integers(9 - files), random.integers(9 - ranks)
        board[bottom : bottom + ranks, left : left + files] = random.permutation(cells).reshape(ranks, files)
    return boards.reshape(count, 64)


def fewest_moves(start):
    """Breadth-first search under the plain rules, with no pruning. None if there is no solution."""
    distance, queue = {start: 0}, deque([] if rules.is_cleared(start) else [start])
    while queue:
        here = queue.popleft()
        for move in rules.legal_moves(here):
            there = rules.play(here, move)
            if rules.is_cleared(there):
                return distance[here] + 1
            if there not in distance:
                distance[there] = distance[here] + 1
                queue.append(there)
    return None


def squares_apart(one, other):
    """The fewest squares in which two grids differ, under any shift, flip or turn. An obstacle counts as boundary."""

    def cells_of(grid, transform):
        return {transform(at % 8, at // 8): cell for at, cell in enumerate(grid) if cell not in rules.WALLS}

    fixed = cells_of(other, lambda file, rank: (file, rank))
    counts = []
    for across, up, swaps in itertools.product((1, -1), (1, -1), (1, -1)):
        turned = cells_of(one, lambda file, rank: (across * file, up * rank)[::swaps])  # noqa: B023
        for right, rise in {(a - file, b - rank) for a, b in fixed for file, rank in turned}:
            moved = {(file + right, rank + rise): cell for (file, rank), cell in turned.items()}
            counts.append(sum(fixed.get(place) != moved.get(place) for place in fixed.keys() | moved.keys()))
    return min(counts)
