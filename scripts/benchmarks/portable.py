"""Measures an exported ONNX file with onnxruntime alone: its rates on a million fresh levels, size and speed."""

import sys
import timeit
from pathlib import Path

import numpy as np
import onnxruntime
from common import fresh_levels, print_table

from echochess.data.levels import DerivedLevels
from echochess.ensemble.intervals import in_percent
from echochess.ensemble.metrics import measure
from echochess.ensemble.predictions import GroundTruth, Predictions
from echochess.runtime.parallel import map_chunks


def main(path: Path) -> None:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(path, options)
    levels = fresh_levels(1_000_000)

    def judge(rows: slice) -> np.ndarray:
        return session.run(["solvable"], {"cells": levels.boards[rows]})[0]

    def milliseconds(count: int) -> str:
        batches = [slice(start, start + count) for start in range(0, 300 * count, count)]
        return f"{1e3 * np.median([timeit.timeit(lambda rows=rows: judge(rows), number=1) for rows in batches]):.2f} ms"

    times = [milliseconds(1), milliseconds(50)]
    accepted = np.concatenate(map_chunks(judge, len(levels), 64))
    predictions = Predictions(GroundTruth.of(DerivedLevels.originals(levels)), accepted, accepted * 1.0, accepted * 1.0)
    row = [*map(in_percent, measure(predictions, "recall", "fpr").values()), f"{path.stat().st_size / 1e6:.2f} MB"]
    print_table(["Recall", "FPR", "File", "One level", "50 levels"], [[*row, *times]])


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit("usage: portable.py MODEL.onnx")
    main(Path(sys.argv[1]))
