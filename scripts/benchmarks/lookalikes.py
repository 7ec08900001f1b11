"""Trains on a small file with wrong labels, and on the generator that made it, and scores both on fresh levels."""

import argparse
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from common import cost_of, fresh_levels, print_table

from echochess import load_bundle
from echochess.data.io.reader import FEN_COLUMN, LABEL_COLUMN
from echochess.data.io.writer import write_table
from echochess.data.labelling import Labeller
from echochess.data.levels import DerivedLevels, Levels
from echochess.ensemble.intervals import in_percent
from echochess.ensemble.metrics import measure
from echochess.game.fen import to_fens
from echochess.pipeline.config.composing import load_config
from echochess.pipeline.evaluation.report import SolvabilityReport
from echochess.runtime.files import read_json

GENERATORS = {"endless": "preset=endless", "daily": "preset=daily", "crowded": "generator.obstacle_share=[0.3,0.5]"}
ROWS = 4000
WRONG_SHARE = 0.03


def write_file(path: Path, override: str, seed: int) -> None:
    levels = Levels.concatenate(Labeller().generate(load_config(override).generator, ROWS, seed))
    is_wrong = np.random.default_rng(seed).random(ROWS) < WRONG_SHARE
    write_table(path, (FEN_COLUMN, LABEL_COLUMN), [[to_fens(levels.boards), (levels.labels ^ is_wrong).tolist()]])


def rows(name: str, files: int, count: int) -> Iterator[list[str]]:
    override = GENERATORS[name]
    truth = fresh_levels(count, load_config(override).generator)
    for seed in (None, *range(files)):
        with tempfile.TemporaryDirectory() as folder:
            if seed is not None:
                write_file(Path(folder, "levels.csv"), override, seed)
            data = override if seed is None else "data.path=levels.csv"
            cost = cost_of("train", "+experiment=xgb_oversample", data, "output_dir=run", cwd=folder)
            reported = SolvabilityReport(**read_json(Path(folder, "run/report.json"))).figure("fpr")
            predictions = load_bundle(Path(folder, "run/bundle.zip")).predictions(DerivedLevels.originals(truth))
        true = measure(predictions, "recall", "fpr")
        source = "its generator" if seed is None else f"file {seed + 1}"
        figures = map(in_percent, [*true.values(), reported])
        yield [name, source, *figures, f"{cost.seconds:.0f} s"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("generators", nargs="*", default=list(GENERATORS))
    parser.add_argument("--files", type=int, default=3, help="for each generator")
    parser.add_argument("--count", type=int, default=1_000_000, help="fresh levels")
    options = parser.parse_args()
    header = ["Levels", "Trained on", "Recall", "FPR", "FPR that the run reports", "Time"]
    print_table(header, (row for name in options.generators for row in rows(name, options.files, options.count)))


if __name__ == "__main__":
    main()
