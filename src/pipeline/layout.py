"""The files of a run, relative to its output folder, and the handle through which a stage reaches them."""

from collections.abc import Iterable
from pathlib import Path

BUNDLE = "bundle.zip"
REPORT_HTML = "report.html"
REPORT = "report.json"  # written last: a folder that has it holds a finished run
METRICS = "metrics.json"
SCORES = "scores.csv"
PLOTS = "plots"
DATA = "data"  # generated.csv, rejects.csv and disagreements.csv, where there are any

WORK = "work"
LEVELS = "work/levels.npz"
INGESTED = "work/ingested.json"
TRAIN = "work/train.npz"
VALIDATION = "work/validation.npz"
CALIBRATION = "work/calibration.npz"
TEST = "work/test.npz"
HELD_OUT = "work/held_out_families.npz"
AUGMENTED = "work/augmented.npz"
FEATURES = "work/features.npz"
EXTRA_ROWS = "work/extra_rows.npz"
GRAPHS = "work/graphs"  # NAME.onnx
FITTED = "work/fitted.json"
VALIDATION_SCORES = "work/validation_scores.npz"
THRESHOLDS = "work/thresholds.json"
VOTING = "work/voting.json"
TEST_SCORES = "work/test_scores.npz"
EVALUATION = "work/evaluation.json"
SCRATCH = "work/scratch"  # shards and checkpoints, which let an interrupted run resume


class Files:
    """`files[layout.TRAIN]` is that file's path, provided that the stage declared it."""

    def __init__(self, root: Path, declared: Iterable[str]) -> None:
        self._paths = {name: root / name for name in (*declared, SCRATCH)}

    def __getitem__(self, name: str) -> Path:
        return self._paths[name]
