"""Compares the picker's strategies, and replays everything that it serves for all 180 starts and every band."""

import argparse
import itertools
import time
from collections import Counter

import numpy as np
from common import fresh_levels, print_table

from echochess import LevelPicker, load_bundle
from echochess.errors import NoLevelError
from echochess.game import rules
from echochess.game.board import OBSTACLE, Boards, is_black
from echochess.game.difficulty import difficulty
from echochess.game.fen import parse_fen, parse_fens
from echochess.game.shapes import shape_names
from echochess.game.solver.api import solve_boards
from echochess.serving.picker import BANDS


def describe(boards: Boards) -> list[str]:
    solutions = solve_boards(boards)
    shapes = shape_names(boards)
    obstacles = (boards == OBSTACLE).sum(axis=1) / (boards <= OBSTACLE).sum(axis=1)
    # Another seed and width than the picker's, so that its sampling noise can't flatter the bands.
    bits = difficulty(boards, solutions, seed=1, width=1024).bits
    return [
        f"{solutions.solvable.mean():.1%}",
        " / ".join(f"{100 * np.mean(shapes == shape):.0f}" for shape in ("quad", "rectangle", "full")),
        f"{obstacles.mean():.1%}",
        f"{is_black(boards).sum(axis=1).mean():.1f}",
        f"{np.nanmean(2**-bits):.0%}",
    ]


def stream(name: str, picker: LevelPicker, band: str | None = None, levels: int = 1000) -> list[str]:
    picker.pick(band=band)
    fens = []
    times = []
    for _ in range(levels):
        started = time.perf_counter()
        fens.append(picker.pick(band=band).fen)
        times.append(1e3 * (time.perf_counter() - started))
    timing = "{:.1f} / {:.1f} ms".format(*np.percentile(times, [50, 99]))
    return [name, *describe(parse_fens(fens).boards), str(len(fens) - len(set(fens))), timing]


def certify(picker: LevelPicker, levels: int) -> None:
    requests = itertools.product("NBRQK", map("".join, itertools.product("bcdefg", "234567")), BANDS)
    outcomes = Counter()
    covered = set()
    for piece, square, band in itertools.islice(itertools.cycle(requests), levels):
        try:
            pick = picker.pick(piece, square, band)
        except NoLevelError:
            outcomes["refused"] += 1
            continue
        grid = rules.grid_of(parse_fen(pick.fen))
        good = rules.wins(grid, pick.moves) and grid[rules.squares_of(square * 2)[0]] == piece
        outcomes["replayed" if good and picker.band_of(pick.difficulty) == band else "WRONG"] += 1
        covered.add((piece, square, band))
    print(f"\n{dict(outcomes)}, covering {len(covered)} combinations of start and band")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bundle")
    parser.add_argument("post_bundle")
    parser.add_argument("--certify", type=int, default=100_000, help="how many levels to serve and replay")
    options = parser.parse_args()
    bundle = load_bundle(options.bundle)
    fresh = fresh_levels(10_000)
    rows = [
        ["the generator", *describe(fresh.boards), "", ""],
        ["its solvable levels", *describe(fresh.boards[fresh.labels]), "", ""],
        stream("`post`, with the `post` bundle", LevelPicker(load_bundle(options.post_bundle), "post", seed=0)),
        stream("`solver`", LevelPicker(None, "solver", seed=0)),
        stream("`certified`", LevelPicker(bundle, seed=0)),
        *(stream(f"`certified`, {band}", LevelPicker(bundle, seed=0), band) for band in BANDS),
    ]
    header = [
        "Source",
        "Solvable",
        "Quad / rectangle / full, %",
        "Obstacles",
        "Black pieces",
        "Random play wins",
        "Repeats",
        "Median / 99th percentile",
    ]
    print_table(header, rows)
    print(f"\nBand edges: {LevelPicker(bundle).band_edges.round(2)} bits", flush=True)
    certify(LevelPicker(bundle, seed=1), options.certify)


if __name__ == "__main__":
    main()
