"""Kernels and ONNX against the post's way: features row by row in Python, then seven native predict calls."""

import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from common import FRESH_SEED, print_table, seconds

from echochess import load_bundle
from echochess.features.sets import feature_set
from echochess.game.board import Boards
from echochess.game.generator import Generator
from echochess.game.rules import grid_of
from echochess.models.base import Examples, Task
from echochess.pipeline import layout, solvability
from echochess.pipeline.config.composing import load_config
from echochess.pipeline.run import run_steps
from echochess.pipeline.steps.features import compute_features
from echochess.pipeline.steps.ingest import ingest
from echochess.pipeline.steps.oversample import oversample
from echochess.pipeline.training.fitting import with_extra_rows
from echochess.pipeline.workspace import Workspace

sys.path.append(str(Path(__file__).parents[2]))
from tests.plain import features as plain


def post_features() -> list[str]:
    boards = Generator().generate(2000, FRESH_SEED)
    features = feature_set("post")
    features.table(boards[:1])
    slow = seconds(lambda: [plain.board_features(grid) for grid in map(grid_of, boards)])
    fast = min(seconds(lambda: features.table(boards, threads=1)) for _ in range(3))
    return [
        "The post's features of a level",
        f"{slow / len(boards) * 1e6:,.0f} µs",
        f"{fast / len(boards) * 1e6:.1f} µs",
        f"{slow / fast:,.0f}×",
    ]


def ranking(folder: Path) -> list[str]:
    config = load_config("+experiment=post", "cache.enabled=false")
    features = feature_set("post")
    workspace = Workspace(folder, config.cache)
    run_steps(config, workspace)
    bundle = load_bundle(folder / layout.BUNDLE)

    # A run keeps only ONNX, so fit native models again on its rows.
    data = ingest(config, workspace)
    dataset = solvability.augment(config, data, solvability.split(config, data, workspace), workspace)
    tables = compute_features(config, dataset, workspace)
    train = Examples(dataset.train.boards, tables.train, dataset.train.labels)
    validation = Examples(dataset.early_stopping.boards, tables.early_stopping, dataset.early_stopping.labels)
    task = Task(train, validation, features.columns, config.seed)
    oversampled = replace(task, train=with_extra_rows(train, oversample(config, dataset, tables, workspace)))
    models = [member.build() for member in config.members.values()]
    for model, member in zip(models, config.members.values(), strict=True):
        model.fit(oversampled if member.oversample else task)

    def natively(boards: Boards) -> None:
        table = np.array(
            [[row[name] for name in features.columns] for row in map(plain.board_features, map(grid_of, boards))],
            np.float32,
        )
        np.mean([model.score(boards, table) for model in models], axis=0).argsort()

    draws = Generator().generate(50 * 200, FRESH_SEED).reshape(-1, 50, 64)
    pairs = [
        (seconds(lambda b=b: natively(b)), seconds(lambda b=b: bundle.judge(b, threads=1).decision.score.argsort()))
        for b in draws
    ]
    slow, fast = np.median(pairs, axis=0)
    return [
        "Ranking 50 candidates, `post` bundle",
        f"{slow * 1e3:.1f} ms",
        f"{fast * 1e3:.2f} ms",
        f"{slow / fast:.0f}×",
    ]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        print_table(
            ["Work, on one core", "The post's way", "Ours", "Ratio"], [post_features(), ranking(Path(temporary))]
        )
