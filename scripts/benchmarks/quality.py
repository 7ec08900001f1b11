"""Scores bundles on fresh levels that no choice was made on."""

import argparse

from common import fresh_levels, print_table

from echochess import load_bundle
from echochess.ensemble.metrics import rates
from echochess.ensemble.roc import recall_at, roc_curve
from echochess.ensemble.thresholds import percent
from echochess.ensemble.voting import Scores, ruled_out
from echochess.game.board import Flags
from echochess.pipeline.reporting.summary import with_interval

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
        judgement = bundle.judge(levels.boards)
        accepted = judgement.decision.accepted
        score = ruled_out(bundle.own_score(judgement), judgement.proofs.rejected)
        roc = roc_curve(score, levels.labels)
        figures = rates(accepted, levels.labels)
        return [
            bundle.manifest.name,
            *(with_interval(figures, rate) for rate in ("recall", "fpr")),
            f"{(levels.labels & ~accepted).sum():,}, {(accepted & ~levels.labels).sum():,}",
            *(f"{recall_at(fpr, roc):.2%}" for fpr in FPRS),
            f"{1 - judgement.proofs.rejected[~levels.labels].mean():.2%}",
            calibration(bundle.probability(judgement), levels.labels),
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
