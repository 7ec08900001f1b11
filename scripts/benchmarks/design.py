"""Designing levels: its speed on one core, and the quality of many levels."""

import argparse
import contextlib
import itertools
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np
from common import FRESH_SEED, print_table, seconds

import echochess
from echochess.data.synthesis import one_square_changed, redrawable_cells
from echochess.data.test_sets.other_kinds import other_kinds
from echochess.errors import NoLevelError
from echochess.game import presets, rules
from echochess.game.board import OBSTACLE, is_black
from echochess.game.difficulty.exact import measure
from echochess.game.fen import parse_fen, parse_fens, to_fens
from echochess.game.generator import Generator
from echochess.game.shapes import board_sizes
from echochess.game.solver.api import solve_boards
from echochess.game.symmetry import family_keys, first_occurrences
from echochess.serving import picker

sys.path.append(str(Path(__file__).parents[2]))
from tests.plain.difficulty import odds, squad_odds

REQUESTS = [(3, False), (8, False), (8, True), (12, True), (16, True), (20, True)]
FILTER_STATES = 300  # about what a design's candidates get
MINUTE = 60


def speed() -> None:
    echochess.design(3)
    generator = Generator(shapes={"full": 1})
    measure(generator.generate(1, 0))
    started = time.perf_counter()
    parts = []
    while time.perf_counter() - started < MINUTE:
        parts.append(measure(generator.generate(10_000, FRESH_SEED, 10_000 * len(parts)), FILTER_STATES, threads=1))
    filtering = time.perf_counter() - started
    bits, _, solutions, _ = map(np.concatenate, zip(*parts, strict=True))

    rows = []
    for wanted, unique in REQUESTS:
        times = [seconds(partial(echochess.design, wanted, unique=unique, seed=seed, threads=1)) for seed in range(100)]
        found = np.count_nonzero((np.floor(bits) == wanted) & ((solutions == 1) | (not unique)))
        each = filtering / max(found, 1)
        bound = "" if found else "over "
        row = [f"{wanted}{', unique' * unique}", f"{1e3 * np.median(times):.1f} ms", f"{1e3 * np.mean(times):.1f} ms"]
        rows.append([*row, f"{bound}{1e3 * each:,.0f} ms ({found:,})", f"{bound}{each / np.mean(times):,.1f}×"])
    print_table(["Bits", "Designing: median", "Mean", "Generating and filtering: mean (found)", "Ratio"], rows)
    print(f"\nFiltering looked at {len(bits):,} levels. Its hardest unique one: {bits[solutions == 1].max():.1f} bits")
    print(f"The hardest unique level that a minute of designing finds: {hardest()}")


def picking() -> None:
    """Where `next --difficulty BITS` should change from picking to designing."""

    def mean_time(bits: float, designed_from: float) -> str:
        picker.DESIGNED_FROM_BITS = designed_from
        source = picker.LevelPicker(None, "solver", seed=0)
        source.pick(band=bits)
        return f"{1e3 * np.mean([seconds(partial(source.pick, band=bits)) for _ in range(200)]):.1f} ms"

    rows = [[bits, mean_time(bits, np.inf), mean_time(bits, 0)] for bits in range(6)]
    print_table(["Bits", "Generated candidates first", "Designed at once"], rows)


def hardest() -> object:
    best = None
    deadline = time.perf_counter() + MINUTE
    seeds = itertools.count()
    while time.perf_counter() < deadline:
        wanted = best.difficulty + 0.01 if best else 24
        with contextlib.suppress(NoLevelError):
            (level,) = echochess.design(wanted, unique=True, seed=next(seeds), threads=1)
            best = level if time.perf_counter() < deadline else best
    return best


def quality() -> None:
    rows = []
    for wanted, unique in [(3, False), (8, True), (12, True)]:
        levels = echochess.design(wanted, unique=unique, count=1000)
        boards = parse_fens([level.fen for level in levels]).boards
        grids = list(map(rules.grid_of, boards))
        found = measure(boards)
        plain = [odds(grid) for grid in grids[:20]]
        assert np.allclose([each.chance for each in plain], 2 ** -found.bits[:20])
        good = (np.floor(found.bits) == wanted) & ((found.solutions == 1) | (not unique))
        good &= [rules.wins(grid, level.moves) for grid, level in zip(grids, levels, strict=True)]
        columns = [found.careful_bits, found.solutions, is_black(boards).sum(1), (boards == OBSTACLE).sum(1)]
        medians = [f"{np.median(column):.3g}" for column in (*columns, [len(level.moves) for level in levels])]
        rows.append([f"{wanted}{', unique' * unique}", good.sum(), len(set(family_keys(boards))), *medians])
    header = ["Bits", "In range, and replay", "Distinct", "Careful bits", "Solutions", "Pieces", "Obstacles", "Moves"]
    print_table(header, rows)

    working = 0
    for piece, file, rank in itertools.product("NBRQK", "bcdefg", "234567"):
        (level,) = echochess.design(8, unique=True, piece=piece, square=file + rank)
        grid = rules.grid_of(parse_fen(level.fen))
        starts_there = level.moves[0][:2] == file + rank and piece in grid
        working += starts_there and rules.wins(grid, level.moves) and 8 <= level.difficulty < 9
    print(f"\nCarry-over starts that get a unique 8-bit level: {working} of 180")


def squads() -> None:
    echochess.design(1, white_pieces=2, shape="4x4")
    rows = []
    for wanted, unique, shape in [(2, False, "4x4"), (4, False, "5x5"), (4, True, "full"), (7, False, "full")]:
        times = []
        agreed = needed = 0
        for seed in range(50):
            started = time.perf_counter()
            (level,) = echochess.design(wanted, unique=unique, shape=shape, white_pieces=2, seed=seed, threads=1)
            times.append(time.perf_counter() - started)
            grid = rules.grid_of(parse_fen(level.fen))
            agreed += np.allclose(squad_odds(grid), (2**-level.difficulty, 2**-level.careful_bits, level.solutions))
            team = [square for square, cell in enumerate(grid) if cell in rules.WHITE_PIECES]
            needed += not any(odds(f"{grid[:square]}.{grid[square + 1 :]}").solutions for square in team)
        rows.append(
            [
                f"{wanted}{', unique' * unique}",
                shape,
                agreed,
                needed,
                f"{np.median(times):.2f} s",
                f"{max(times):.2f} s",
            ]
        )
    print_table(["Bits", "Shape", "Of 50, agree with the plain twin", "Need both pieces", "Median", "Worst"], rows)


def reviews() -> None:
    """Of unsolvable one-square edits of daily-like levels, and of solvable levels of several kinds."""
    daily_like = other_kinds()["daily_like"].boards
    edits = one_square_changed(np.tile(daily_like, (30, 1)), redrawable_cells(daily_like), np.random.default_rng(0))
    edits = edits[first_occurrences(edits)]
    sets = {"Unsolvable edits of daily-like levels": edits[~solve_boards(edits).solvable][:1000]}
    sets["Daily-like levels"] = daily_like
    sets |= {f"`{name}`": presets.preset(name).generate(100, FRESH_SEED) for name in ("endless", "large", "squads")}
    rows = []
    for name, boards in sets.items():
        fens = to_fens(boards)
        echochess.review(fens[0])
        found = []
        times = np.array([1000 * seconds(lambda: found.append(echochess.review(fen))) for fen in fens])  # noqa: B023
        unsolvable = [each for each in found if each.status == "unsolvable"]
        fixes = [each.fix for each in unsolvable if each.fix]
        won = sum(rules.wins(rules.grid_of(parse_fen(fix)), echochess.solve(fix).moves) for fix in fixes)
        small = times[np.array(board_sizes(boards)) == "4x4"]
        figures = (f"{each:,.0f} ms" for each in (np.median(times), times.max()))
        rows.append(
            [
                name,
                len(fens),
                f"{won} of {len(unsolvable)}",
                f"{np.median(small):.0f} ms" if len(small) else "",
                *figures,
            ]
        )
    print_table(["Levels", "Count", "Unsolvable ones with a fix that wins", "Median of 4×4", "Median", "Worst"], rows)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (speed, picking, quality, squads, reviews)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parts[parser.parse_args().part]()
