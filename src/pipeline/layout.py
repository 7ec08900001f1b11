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

WORK = "stages"
LEVELS = "stages/levels.npz"
INGESTED = "stages/ingested.json"
TRAIN = "stages/train.npz"
VALIDATION = "stages/validation.npz"
CALIBRATION = "stages/calibration.npz"
TEST = "stages/test.npz"
HELD_OUT = "stages/held_out_families.npz"
FRESH_VALIDATION = "stages/fresh_validation.npz"
FRESH_TEST = "stages/fresh_test.npz"
FRESH_FAMILIES = "stages/fresh_families.npz"
MINED = "stages/mined.npz"
AUGMENTED = "stages/augmented.npz"
FEATURES = "stages/features.npz"
EXTRA_ROWS = "stages/extra_rows.npz"
GRAPHS = "stages/graphs"  # NAME.onnx
FITTED = "stages/fitted.json"
VALIDATION_SCORES = "stages/validation_scores.npz"
WIDE_VALIDATION = "stages/wide_validation.npz"
THRESHOLDS = "stages/thresholds.json"
VOTING = "stages/voting.json"
PROBABILITY = "stages/probability.json"
TEST_SCORES = "stages/test_scores.npz"
ANSWERS = "stages/answers.npz"
EVALUATION = "stages/evaluation.json"
SCRATCH = "stages/scratch"  # shards and checkpoints, which let an interrupted run resume


class Files:
    """`files[layout.TRAIN]` is that file's path, provided that the stage declared it."""

    def __init__(self, root: Path, declared: Iterable[str]) -> None:
        self._paths = {name: root / name for name in (*declared, SCRATCH)}

    def __getitem__(self, name: str) -> Path:
        return self._paths[name]
