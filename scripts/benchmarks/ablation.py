"""Changes one thing at a time about XGBoost, over five seeds, and pairs each model with the unchanged one."""

import argparse
import contextlib
import io
import tempfile
from pathlib import Path

import numpy as np
from common import fresh_levels, print_table

from echochess import load_bundle
from echochess.data.levels import DerivedLevels
from echochess.ensemble.intervals import Estimate, in_points
from echochess.ensemble.metrics import CurveMetric
from echochess.ensemble.predictions import GroundTruth, Predictions
from echochess.ensemble.roc import Roc
from echochess.pipeline import layout
from echochess.pipeline.config.composing import load_config
from echochess.pipeline.run import run_steps
from echochess.pipeline.workspace import Workspace

SEEDS = range(5)
BASE = [
    "+experiment=xgb_oversample",
    "preset=endless",
    "data.levels=20000",
    "data.fresh_levels=0",
    "augment.symmetry=none",
    "augment.mined_levels=0",
    "augment.mined_edits=0",
    "augment.drop_prefiltered=false",
    "resampler=none",
    "cache.enabled=false",
    "report.plots=false",
]
CHANGES = [
    "augment.symmetry=mirror",
    "augment.symmetry=full",
    "resampler=random",
    "resampler=smote",
    "resampler=borderline_smote",
    "resampler=adasyn",
    "augment.synthetic_unsolvables=1",
    "augment.near_misses=1",
    "augment.mined_levels=1200000",
    "data.levels=5508",
    "data.levels=100000",
]


def log_auc(roc: Roc) -> float:
    """Return the mean recall over FPRs from 0.1% to 100%, on a log scale."""
    return float(np.interp(np.geomspace(0.001, 1, 601)[1::2], roc.fpr, roc.recall).mean())


LOG_AUC = CurveMetric(log_auc, higher_is_better=True)


def predictions(overrides: list[str], fresh: DerivedLevels) -> list[Predictions]:
    """For each seed, the model's scores for the fresh levels, without the pre-filter."""
    found = []
    for seed in SEEDS:
        config = load_config(*BASE, *overrides, f"seed={seed}", f"data.seed={1_000_003 + seed}")
        with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stderr(io.StringIO()):
            run_steps(config, Workspace(Path(folder), config.cache))
            scores = load_bundle(Path(folder, layout.BUNDLE)).judge(fresh.boards).scores[:, 0]
        found.append(Predictions(GroundTruth.of(fresh), scores > 0.5, scores, scores))
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--features", nargs="+", default=["post", "narrowed"])
    feature_sets = parser.parse_args().features
    fresh = DerivedLevels.originals(fresh_levels(200_000))
    unchanged = {name: predictions([f"features={name}"], fresh) for name in feature_sets}

    def cell(change: str, features: str) -> str:
        changed = predictions([f"features={features}", change], fresh)
        return in_points(Estimate.mean(list(map(LOG_AUC.difference, changed, unchanged[features]))))

    means = (np.mean([LOG_AUC.estimate(run).value for run in runs]) for runs in unchanged.values())
    first = ["none: log AUC", *(f"{mean:.2%}" for mean in means)]
    rows = [[f"`{change}`", *(cell(change, name) for name in feature_sets)] for change in CHANGES]
    print_table(["Change", *(f"`features={name}`" for name in feature_sets)], [first, *rows])


if __name__ == "__main__":
    main()
