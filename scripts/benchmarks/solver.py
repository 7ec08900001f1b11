"""Times the solver on one core, parsing and move lists included, beside any peer.

A peer is a command that reads one compoundFEN a line on standard input and writes one verdict a line:
solvable or unsolvable (or true/false, 1/0). Its start-up time is measured and taken off.
"""

import argparse
import shlex
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
from common import FRESH_SEED, print_table, seconds

import echochess
from echochess.data.io.labels import parse_label
from echochess.game import presets
from echochess.game.fen import parse_fens, to_fens
from echochess.game.shapes import shape_names
from echochess.game.solver.api import Solutions

REPEATS = 20


def our_mean(fens: list[str], read: Callable[[Solutions], object] = list) -> float:
    """Seconds a level, as the median of five passes or more."""
    passes = []
    while len(passes) < 5 or sum(passes) < 0.5:
        passes.append(seconds(lambda: read(echochess.solve_many(fens, 1))))
    return float(np.median(passes)) / len(fens)


def peer_seconds(command: str, fens: list[str]) -> float | None:
    """None if the peer can't take these levels."""
    results = []

    def run(levels: list[str]) -> None:
        text = "".join(f"{fen}\n" for fen in levels)
        results.append(subprocess.run(shlex.split(command), input=text, capture_output=True, text=True))

    start_up = min(seconds(lambda: run([])) for _ in range(3))
    elapsed = seconds(lambda: run(fens)) - start_up
    result = results[-1]
    if result.returncode:
        return None
    if elapsed < 0.1:  # too short to tell from the start-up
        elapsed = np.median([seconds(lambda: run(fens * REPEATS)) - start_up for _ in range(5)]) / REPEATS
    ours = echochess.solve_many(fens)
    theirs = np.array([parse_label(word) for word in result.stdout.split()])
    if len(theirs) != len(fens) or (ours.decided & (theirs != ours.solvable)).any():
        sys.exit("the peer's verdicts differ from ours")
    return elapsed


def micro(value: float) -> str:
    return f"{value * 1e6:,.1f} µs"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "sets", nargs="*", default=list(presets.config_files("preset")), help="files of levels, or generator presets"
    )
    parser.add_argument("--count", type=int, default=5000, help="levels in a generated set")
    parser.add_argument("--peer", metavar="COMMAND")
    options = parser.parse_args()
    sets = {
        Path(name).stem: to_fens(presets.preset(name).generate(options.count, FRESH_SEED))
        if name in presets.config_files("preset")
        else Path(name).read_text().splitlines()
        for name in options.sets
    }

    rows = []
    for name, fens in sets.items():
        decided = echochess.solve_many(fens).decided.sum()
        singly = [seconds(lambda fen=fen: echochess.solve_many([fen], 1)[0]) for fen in fens]
        rows.append(
            [
                name,
                f"{decided:,} of {len(fens):,}",
                micro(our_mean(fens)),
                *map(micro, np.percentile(singly, [50, 99, 100])),
            ]
        )
    print_table(["Set", "Decided", "Mean in a batch", "Median alone", "99th percentile alone", "Worst alone"], rows)

    if options.peer:
        header = ["Set", "Shape", "Levels", "Ours", "Peer", "Ratio", "Ratio without our move lists"]
        print_table(header, against_peer(options.peer, sets))

    many = to_fens(presets.preset("endless").generate(500_000, FRESH_SEED))
    one, two = (min(seconds(lambda n=n: echochess.solve_many(many, n)) for _ in range(5)) for n in (1, 2))
    print(f"\n{len(many):,} Endless levels: {one:.2f} s on one thread and {two:.2f} s on two, {one / two:.2f}× as fast")


def against_peer(command: str, sets: dict[str, list[str]]) -> list[list[str]]:
    rows = []
    for name, fens in sets.items():
        shapes = shape_names(parse_fens(fens).boards)
        parts = {shape: np.array(fens)[shapes == shape].tolist() for shape in np.unique(shapes)}
        times = {shape: peer_seconds(command, part) for shape, part in parts.items()}
        if None in times.values():
            rows.append([name, "all", f"{len(fens):,}", micro(our_mean(fens)), "failed", "", ""])
            continue
        if len(parts) > 1:
            parts["all"] = fens
            times["all"] = sum(times.values())
        for shape, part in parts.items():
            ours = our_mean(part)
            theirs = times[shape] / len(part)
            ratios = [f"{theirs / mean:,.1f}×" for mean in (ours, our_mean(part, lambda found: found.statuses))]
            rows.append([name, shape, f"{len(part):,}", micro(ours), micro(theirs), *ratios])
    return rows


if __name__ == "__main__":
    main()
