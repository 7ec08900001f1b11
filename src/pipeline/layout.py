"""Where a run leaves its results, relative to its output folder."""

from pathlib import Path

BUNDLE = "bundle.zip"
REPORT_HTML = "report.html"
REPORT = "report.json"  # written last: a folder that has it holds a finished run
METRICS = "metrics.json"
SCORES = "scores.csv"
MISTAKES = "mistakes.csv"
OPERATING_POINTS = "operating_points.csv"
PLOTS = "plots"
DATA = "data"  # generated.csv, rejects.csv and disagreements.csv, where there are any
RESULTS = (BUNDLE, REPORT_HTML, REPORT, METRICS, SCORES, MISTAKES, OPERATING_POINTS, PLOTS, DATA)

WORK = "stages"
PREDICTIONS = "stages/answers.npz"  # every held-out level's scores, by which runs are compared
SETTINGS = "stages/settings.json"
SCRATCH = "stages/scratch"  # shards and checkpoints, which let an interrupted run resume


def bundle_at(name: str | Path) -> Path | None:
    """Resolve a file or run folder to a bundle path, which need not exist. None if `name` may be an alias or id."""
    path = Path(name).expanduser()
    if (path / BUNDLE).is_file():
        return path / BUNDLE
    is_path = path.is_file() or path.suffix or len(path.parts) > 1
    return path if is_path and not path.as_posix().startswith(("models:", "runs:")) else None
