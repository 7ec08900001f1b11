"""Compares what five models learn without the pre-filter, at three sizes each, and draws their learning curves."""

import argparse
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

from common import print_table

from echochess.pipeline.reporting.canvas import canvas, save
from echochess.runtime.files import read_json

SHARED = [
    "prefilter=none",
    "preset=endless",
    "features=narrowed",
    "threshold=post",
    "data.fresh_levels=100000",
    "augment.mined_levels=0",
    "split.validation=0.02",
    "split.test=0.02",
    "report.plots=false",
    "threads=1",
]
SEES = {
    "cnn": "One-hot planes",
    "resnet": "One-hot planes",
    "fen_transformer": "The compoundFEN's characters",
    "graph_net": "The pieces, and which can reach which",
    "xgb": "The `narrowed` features",
}
STREAMED = ("resnet", "fen_transformer", "graph_net")
FPRS = ("5pct", "1pct", "0.1pct")


class Point(NamedTuple):
    model: str
    data: str
    figures: dict[str, Any]
    costs: dict[str, Any]


def trained(model: str, scale: float, minutes: float, folder: str) -> Point:
    """The post's CNN and XGBoost grow in levels, and the others in time on the stream."""
    levels = int(200_000 * scale)
    size = [f"data.levels={levels}"]
    if model == "cnn":
        size += ["members.cnn.epochs=8", "members.cnn.batch_size=128", "members.cnn.learning_rate=0.002"]
    data = f"{levels:,} levels"
    if model in STREAMED:
        size = [f"++members.{model}.stream=true", f"members.{model}.epochs=1000", f"budget.minutes={minutes * scale}"]
        size += ["members.graph_net.patience=null", "members.graph_net.muon=true"] * (model == "graph_net")
        data = "The stream"
    root = Path(folder, f"{model}-{scale}")
    command = [sys.executable, "-m", "train", f"model={model}", *SHARED, *size, f"output_dir={root}"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return Point(model, data, read_json(root / "metrics.json"), read_json(root / "report.json")["members"][model])


def plot(points: list[Point], path: Path) -> None:
    figure, (panel,) = canvas("Learning curves, without the pre-filter")
    for model in SEES:
        own = [point for point in points if point.model == model]
        missed = [100 * (1 - point.figures["test_recall_at_fpr_1pct"]) for point in own]
        panel.loglog([point.costs["fit_seconds"] for point in own], missed, marker="o", label=model)
    panel.set(xlabel="Seconds of training on one core", ylabel="Solvable levels missed at 1% FPR (%)")
    for axis in (panel.xaxis, panel.yaxis):
        axis.set_major_formatter("{x:g}")
    panel.legend(frameon=False)
    save(figure, path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=2, help="the longest training on the stream")
    parser.add_argument("--plot", type=Path, default=Path("learning_curves.png"))
    options = parser.parse_args()
    jobs = [(model, scale) for scale in (1, 1 / 4, 1 / 16) for model in SEES]
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(2) as pool:
        points = list(pool.map(lambda job: trained(*job, options.minutes, folder), jobs))
    rows = [
        [
            f"`{model}`",
            SEES[model],
            data,
            *(f"{figures[f'test_recall_at_fpr_{fpr}']:.1%}" for fpr in FPRS),
            f"{costs['fit_seconds']:.0f} s",
            f"{costs['scoring_microseconds']:.0f} µs",
        ]
        for model, data, figures, costs in points[: len(SEES)]
    ]
    print_table(["Model", "Sees", "Trained on", "Recall at 5% FPR", "at 1%", "at 0.1%", "Training", "Scoring"], rows)
    plot(points, options.plot)


if __name__ == "__main__":
    main()
