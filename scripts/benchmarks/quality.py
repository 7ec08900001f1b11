"""Scores bundles on fresh levels that no choice was made on."""

import argparse

from common import fresh_levels, print_table

from echochess import load_bundle
from echochess.data.levels import DerivedLevels
from echochess.ensemble.intervals import in_percent, percent
from echochess.ensemble.metrics import confusion_counts, measure
from echochess.ensemble.roc import recall_at
from echochess.ensemble.voting import Scores
from echochess.game.board import Flags

FPRS = (0.01, 0.001, 0.0001)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bundles", nargs="+")
    parser.add_argument("--count", type=int, default=1_000_000)
    parser.add_argument("--preset", default="endless")
    options = parser.parse_args()
    levels = fresh_levels(options.count, options.preset)

    def row(path: str) -> list[str]:
        bundle = load_bundle(path)
        predictions = bundle.predictions(DerivedLevels.originals(levels))
        counts = confusion_counts(predictions)
        return [
            bundle.manifest.name,
            *map(in_percent, measure(predictions, "recall", "fpr").values()),
            f"{counts['false_negatives']:,}, {counts['false_positives']:,}",
            *(f"{recall_at(fpr, predictions.curves[0]):.2%}" for fpr in FPRS),
            f"{1 - predictions.prefiltered[~levels.labels].mean():.2%}",
            calibration(predictions.probabilities, levels.labels),
        ]

    print(f"{len(levels):,} levels, {levels.negatives:,} unsolvable")
    header = ["Bundle", "Recall", "FPR", "Missed, false positives"]
    header += [*(f"Recall at {percent(fpr)}" for fpr in FPRS), "FPR of the pre-filter alone"]
    print_table([*header, "Probabilities in 0.02-0.95: mean, and share solvable"], map(row, options.bundles))


def calibration(probability: Scores, labels: Flags) -> str:
    unsure = (probability > 0.02) & (probability < 0.95)
    if not unsure.any():
        return ""
    return f"{probability[unsure].mean():.1%}, {labels[unsure].mean():.1%} of {unsure.sum():,}"


if __name__ == "__main__":
    main()
