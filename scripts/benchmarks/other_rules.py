"""Scores bundles for other rules on fresh levels, and times each against the search, on one core."""

import argparse
import sys
from pathlib import Path

from common import FRESH_SEED, print_table, seconds

from echochess import LevelPicker, load_bundle, solve_many
from echochess.data.levels import DerivedLevels, Levels
from echochess.ensemble.intervals import in_percent
from echochess.ensemble.metrics import measure
from echochess.game import presets
from echochess.game.fen import to_fens
from echochess.game.solver.api import solve_boards
from echochess.game.variants.rule_set import find_rules

TIMED_LEVELS = 1000
PICKS = 300


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rules", help="the rules that label the fresh levels, also for a bundle of rules=unknown")
    parser.add_argument("bundles", nargs="+")
    parser.add_argument("--count", type=int, default=20_000)
    options = parser.parse_args()
    sys.path.append(str(Path.cwd()))
    rules = find_rules(options.rules)
    boards = presets.preset(rules.preset).under(rules).generate(options.count, FRESH_SEED)
    solutions = solve_boards(boards, rules=rules)
    levels = Levels(boards, solutions.solvable)[solutions.decided]
    fens = to_fens(boards)
    searching = seconds(lambda: solve_many(fens[:TIMED_LEVELS], threads=1, rules=rules)) / TIMED_LEVELS

    def row(path: str) -> list[str]:
        bundle = load_bundle(path)
        predictions = bundle.predictions(DerivedLevels.originals(levels))
        bundle.predict(fens[:10])
        predicting = seconds(lambda: bundle.predict(fens, threads=1)) / len(fens)
        picker = LevelPicker(bundle, seed=0)
        picks = solve_many([picker.pick().fen for _ in range(PICKS)], rules=rules)
        return [
            path,
            *map(in_percent, measure(predictions, "recall", "fpr").values()),
            f"{predicting * 1e6:.1f} µs",
            f"{searching / predicting:.0f}×",
            f"{picks.solvable.mean():.1%}",
        ]

    print(
        f"{len(levels):,} levels, {levels.negatives:,} unsolvable. The search takes {searching * 1e3:.2f} ms a level."
    )
    header = ["Bundle", "Recall", "FPR", "A level", "The search's time over that", "Picks that are solvable"]
    print_table(header, map(row, options.bundles))


if __name__ == "__main__":
    main()
