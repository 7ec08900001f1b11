"""Holds the JavaScript engine to Python's solver, and times its hints on a campaign."""

import argparse
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from common import fresh_levels, print_table

from echochess.game import rules
from echochess.game.fen import parse_fen, to_fens
from echochess.puzzles.campaign.building import build_campaign
from echochess.puzzles.campaign.plan import read_plan

sys.path.append(str(Path(__file__).parents[2]))
from tests.javascript.node import ENGINE, in_node

SHARES = {"endless": 0.3, "daily": 0.25, "broad": 0.2, "pawns": 0.1, "squads": 0.1, "large": 0.05}
TIMED_SOLVE = """(fen) => {
    const started = performance.now();
    return { ...engine.solve(fen), ms: performance.now() - started };
}"""
# A hint for each position of the solution, and for every position that is one move off it.
TIMED_HINTS = """({ compoundFen: fen, moves }) => moves.flatMap((move) => {
    const positions = [fen, ...engine.legalMoves(fen).map((other) => engine.play(fen, other))];
    fen = engine.play(fen, move);
    return positions.map((position) => {
        const started = performance.now();
        engine.hint(position);
        return performance.now() - started;
    });
})"""


def percentiles(milliseconds: list[float]) -> list[str]:
    return [f"{figure:,.1f} ms" for figure in np.percentile(milliseconds, [50, 99, 100])]


def verdicts(count: int) -> Iterator[list[object]]:
    for preset, share in SHARES.items():
        levels = fresh_levels(round(share * count), preset)
        fens = to_fens(levels.boards)
        answers = in_node(TIMED_SOLVE, fens)
        statuses = np.array([answer["status"] for answer in answers])
        wins = np.array(
            [rules.wins(rules.grid_of(parse_fen(f)), a["moves"]) for f, a in zip(fens, answers, strict=True)]
        )
        agreed = np.count_nonzero(np.where(levels.labels, wins, statuses == "unsolvable"))
        unknown = np.count_nonzero(statuses == "unknown")
        times = percentiles([answer["ms"] for answer in answers])
        yield [f"`{preset}`", f"{len(fens):,}", f"{agreed:,}", unknown, len(fens) - agreed - unknown, *times]


def hints() -> Iterator[list[object]]:
    levels = build_campaign(read_plan()).model_dump(by_alias=True)["levels"]
    times = in_node(TIMED_HINTS, levels)
    squads = [each for each, level in zip(times, levels, strict=True) if level["chapter"] == "Squads"]
    for name, lists in (("The default campaign", times), ("Its squads", squads)):
        yield [name, f"{sum(map(len, lists)):,}", *percentiles(np.concatenate(lists).tolist())]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=10_000)
    count = parser.parse_args().count
    times = ["Median", "99th percentile", "Worst"]
    print_table(["Hints on", "Positions", *times], hints())
    print_table(["Preset", "Levels", "Python's verdict", "Unknown", "Wrong", *times], verdicts(count))
    print(f"\nThe file has {ENGINE.stat().st_size:,} bytes")
