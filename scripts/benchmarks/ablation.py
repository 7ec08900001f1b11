"""Changes one thing at a time about XGBoost, over five seeds, and scores every model on the same fresh levels."""

import contextlib
import io
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from common import fresh_levels, print_table

from echochess.data.levels import Levels
from echochess.ensemble.metrics import assess
from echochess.ensemble.prefilter import prefilter
from echochess.ensemble.voting import RULES
from echochess.pipeline import layout
from echochess.pipeline.composing import load_config
from echochess.pipeline.plan import STAGES
from echochess.pipeline.stages.decide import load_votings
from echochess.pipeline.stages.train import load_scorer

SEEDS = range(5)
# The pre-filter is off, since it would hide every other difference.
BASE = ["+experiment=xgb_oversample", "data.levels=20000", "augment.symmetry=none", "resampler=none", "prefilter=none"]
CHANGES = [
    "",
    "augment.symmetry=mirror",
    "augment.symmetry=full",
    "resampler=random",
    "resampler=smote",
    "resampler=borderline_smote",
    "resampler=adasyn",
    "augment.solution_positions=1",
    "augment.synthetic_unsolvables=1",
    "augment.near_misses=1",
    "prefilter=post",
    "prefilter=graph",
    "data.levels=5508",
    "data.levels=100000",
]


def trained(overrides: list[str], fresh: Levels) -> Iterator[dict[str, dict[str, float]]]:
    """For each seed, each voting rule's figures, from one set of saved scores."""
    for seed in SEEDS:
        config = load_config(*overrides, f"seed={seed}", f"data.seed={1_000_003 + seed}")
        with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stderr(io.StringIO()):
            for stage in STAGES[: [stage.name for stage in STAGES].index("evaluate")]:
                stage.run(config, Path(folder))
            files = layout.Files(Path(folder), [layout.GRAPHS, layout.FITTED, layout.VOTING])
            scores, votings = load_scorer(config, files).scores(fresh.boards), load_votings(files)
        prefiltered = prefilter(fresh.boards, config.prefilter).rejected
        decisions = {rule: votings[rule].decide(scores, prefiltered) for rule in RULES}
        yield {rule: assess(d.accepted, d.score, prefiltered, fresh.labels) for rule, d in decisions.items()}


def spread(runs: list[dict[str, dict[str, float]]], rule: str, figure: str) -> str:
    values = [100 * run[rule][figure] for run in runs]
    return f"{np.mean(values):.2f} ± {np.std(values, ddof=1):.2f}"


def main() -> None:
    fresh = fresh_levels(100_000)

    def row(change: str) -> list[str]:
        post, graph = (list(trained([*BASE, f"features={name}", *change.split()], fresh)) for name in ("post", "graph"))
        cells = [(post, "recall_at_fpr_5pct"), (graph, "recall_at_fpr_5pct"), (graph, "recall_at_fpr_1pct")]
        return [f"`{change}`" if change else "none", *(spread(runs, "majority", figure) for runs, figure in cells)]

    print_table(
        ["Change", "Post features, at 5% FPR", "Graph features, at 5%", "Graph features, at 1%"], map(row, CHANGES)
    )
    runs = list(trained(["+experiment=post"], fresh))
    rows = [[f"`voting={rule}`", spread(runs, rule, "recall"), spread(runs, rule, "fpr")] for rule in RULES]
    print_table(["Rule, for the `post` ensemble", "Recall", "FPR"], rows)


if __name__ == "__main__":
    main()
