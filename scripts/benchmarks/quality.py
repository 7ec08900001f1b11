"""Scores bundles on fresh levels that no choice was made on."""

import argparse

from common import fresh_levels, print_table

from echochess import load_bundle
from echochess.ensemble.metrics import FPR_LEVELS, assess
from echochess.game.generator import PRESETS
from echochess.pipeline.reporting.summary import with_interval


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bundles", nargs="+")
    parser.add_argument("--count", type=int, default=1_000_000)
    parser.add_argument("--preset", choices=PRESETS, default="endless")
    options = parser.parse_args()
    levels = fresh_levels(options.count, options.preset)

    def row(path: str) -> list[str]:
        bundle = load_bundle(path)
        decision, _, proofs = bundle.judge(levels.boards)
        figures = assess(decision.accepted, decision.score, proofs.rejected, levels.labels)
        return [
            bundle.manifest.name,
            *(with_interval(figures, rate) for rate in ("recall", "fpr")),
            *(f"{figures[name]:.2%}" for name in FPR_LEVELS),
            f"{1 - proofs.rejected[~levels.labels].mean():.2%}",
        ]

    print(f"{len(levels):,} levels, {levels.negatives:,} unsolvable")
    header = ["Bundle", "Recall", "FPR", "Recall at 5%", "at 1%", "at 0.1%", "FPR of the pre-filter alone"]
    print_table(header, map(row, options.bundles))


if __name__ == "__main__":
    main()
