"""Changes one thing at a time about XGBoost, over five seeds, and pairs each model with the unchanged one."""

import argparse
import contextlib
import io
import tempfile
from pathlib import Path

from common import fresh_levels, print_table

from echochess import load_bundle
from echochess.data.levels import Levels
from echochess.ensemble.estimates import Estimate, Predictions
from echochess.game.symmetry import family_keys
from echochess.pipeline.config.composing import load_config
from echochess.pipeline.engine import layout
from echochess.pipeline.reporting.summary import in_points
from echochess.pipeline.stages.order import ENSEMBLE

SEEDS = range(5)
BASE = [
    "+experiment=xgb_oversample",
    "data.levels=20000",
    "data.fresh_levels=0",
    "augment.symmetry=none",
    "augment.mined_levels=0",
    "resampler=none",
    "cache.enabled=false",
]
CHANGES = [
    "augment.symmetry=mirror",
    "augment.symmetry=full",
    "resampler=random",
    "resampler=smote",
    "resampler=borderline_smote",
    "resampler=adasyn",
    "augment.solution_positions=1",
    "augment.synthetic_unsolvables=1",
    "augment.near_misses=1",
    "augment.mined_levels=1200000",
    "data.levels=5508",
    "data.levels=100000",
]


def skills(overrides: list[str], fresh: Levels) -> list[Estimate]:
    """For each seed, the model's own skill on the fresh levels."""
    found = []
    for seed in SEEDS:
        config = load_config(*BASE, *overrides, f"seed={seed}", f"data.seed={1_000_003 + seed}")
        with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stderr(io.StringIO()):
            for stage in ENSEMBLE.stages():
                if stage.name not in ("plot", "publish"):
                    stage.run(config, Path(folder))
            judgement = load_bundle(Path(folder, layout.BUNDLE)).judge(fresh.boards)
        answers = Predictions(
            family_keys(fresh.boards), fresh.labels, judgement.scores[:, 0], judgement.decision.accepted
        )
        found.append(answers.estimate("skill"))
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--features", nargs="+", default=["post", "narrowed"])
    feature_sets = parser.parse_args().features
    fresh = fresh_levels(200_000)
    unchanged = {name: skills([f"features={name}"], fresh) for name in feature_sets}

    def cell(change: str, features: str) -> str:
        changed = skills([f"features={features}", change], fresh)
        difference = Estimate.mean([new - old for new, old in zip(changed, unchanged[features], strict=True)])
        return in_points(difference.value, difference.interval)

    first = ["none: skill", *(f"{Estimate.mean(runs).value:.2%}" for runs in unchanged.values())]
    rows = [[f"`{change}`", *(cell(change, name) for name in feature_sets)] for change in CHANGES]
    print_table(["Change", *(f"`features={name}`" for name in feature_sets)], [first, *rows])


if __name__ == "__main__":
    main()
