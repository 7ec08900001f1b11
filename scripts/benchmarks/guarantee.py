"""How often each threshold rule breaks its FPR cap, over fresh draws of the levels that it is set on."""

import argparse
from dataclasses import replace

import numpy as np
from common import fresh_levels, print_table

from echochess import load_bundle
from echochess.ensemble.thresholds import Validation, member_thresholds, tuned_voting, with_guarantee

NEGATIVES = 100_000
DRAWS = 200
CONFIDENCE = 0.95


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bundle")
    parser.add_argument("--max-fpr", type=float, default=0.05)
    parser.add_argument("--levels", type=int, default=1102, help="in each validation and each calibration draw")
    options = parser.parse_args()
    bundle = load_bundle(options.bundle)
    cap = options.max_fpr

    levels = fresh_levels(800_000 + 2 * DRAWS * options.levels)
    measured = levels[:800_000]
    drawn = levels[800_000:]
    negatives = bundle.judge(measured.boards[~measured.labels][:NEGATIVES])
    _, scores, proofs = bundle.judge(drawn.boards)

    results: dict[str, list[tuple[float, float]]] = {"post": [], "guaranteed": []}
    prefiltered = proofs.rejected
    positives = np.flatnonzero(drawn.labels)[:NEGATIVES]
    for validation, calibration in np.arange(len(drawn)).reshape(DRAWS, 2, -1):
        seen = Validation(scores[validation], prefiltered[validation], drawn.labels[validation])
        post = tuned_voting(replace(bundle.manifest.voter(), thresholds=member_thresholds(seen, cap)), seen, cap)
        unsolvable = calibration[~drawn.labels[calibration]]
        guaranteed = with_guarantee(post, scores[unsolvable], prefiltered[unsolvable], cap, CONFIDENCE)
        for name, voting in {"post": post, "guaranteed": guaranteed}.items():
            fpr = voting.decide(negatives.scores, negatives.proofs.rejected).accepted.mean()
            results[name].append((fpr, voting.decide(scores[positives], prefiltered[positives]).accepted.mean()))

    print(f"{bundle.manifest.name}, cap {cap:.1%}, FPR on {len(negatives.scores):,} unsolvable levels")
    rows = []
    for name, outcomes in results.items():
        fpr, recall = np.transpose(outcomes)
        rows.append(
            [name, f"{(fpr > cap).sum()} of {DRAWS}", f"{fpr.mean():.2%}", f"{fpr.max():.2%}", f"{recall.mean():.2%}"]
        )
    print_table(["Rule", "Draws over the cap", "Mean FPR", "Worst FPR", "Mean recall"], rows)


if __name__ == "__main__":
    main()
