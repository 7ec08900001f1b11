"""What a run prints when it ends."""

import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ...progress import say
from .. import layout
from ..tracking.store import DEFAULT_URI, resolve_uri, without_password


def with_interval(figures: dict[str, Any], rate: str) -> str:
    low, high = figures[f"{rate}_interval"]
    if rate.endswith("mse"):
        return f"{figures[rate]:.4f} ({low:.4f}-{high:.4f})"
    return f"{figures[rate]:.2%} ({low * 100:.2f}-{high * 100:.2f})"


def print_summary(report: dict[str, Any], root: Path, tracking_uri: str | None) -> None:
    results = {name: member["test"] for name, member in report["members"].items()}
    if report["prefilter"] != "none":
        results |= {"pre-filter alone": report["prefilter_alone"], "models alone": report["models_alone"]}
    results[f"ensemble ({report['voting']['rule']})"] = report["test"]
    labels = report["labels"]["description"]
    print(f"\nTest split of {report['splits']['test']:,} levels, with 95% intervals. Labels: {labels}.")
    print("\n".join([*rate_table(results, ("precision", "recall", "f1", "fpr")), *_race(report), ""]), flush=True)
    for warning in report["warnings"]:
        say(f"Warning: {warning}")
    say_where(report["run_id"], root, tracking_uri)


def rate_table(results: dict[str, dict[str, Any]], rates: Sequence[str]) -> list[str]:
    rows = [
        ["", *rates],
        *([name, *(with_interval(figures, rate) for rate in rates)] for name, figures in results.items()),
    ]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip() for row in rows]


def say_where(run_id: str, root: Path, tracking_uri: str | None) -> None:
    say(f"Run {run_id}. Its {layout.BUNDLE}, {layout.REPORT_HTML} and {layout.REPORT} are in {root}")
    say(f"To see it in MLflow, {_how_to_open(resolve_uri(tracking_uri))}")


def _race(report: dict[str, Any]) -> list[str]:
    if "solver_race" not in report:
        return []
    race = report["solver_race"]
    entrants = {"the model": race["model"], "the solver, in that time": race["solver_at_equal_time"]}
    return [
        f"{name}: {entry['microseconds']:.0f} us a level, recall {entry['recall']:.2%}, FPR {entry['fpr']:.2%}"
        for name, entry in entrants.items()
        if entry
    ]


def _how_to_open(uri: str) -> str:
    if uri.startswith("http"):
        return f"open {without_password(uri)}"
    store = "" if uri == DEFAULT_URI else f" --backend-store-uri {shlex.quote(without_password(uri))}"
    return f"run `mlflow ui{store}` in this folder and open http://127.0.0.1:5000"
