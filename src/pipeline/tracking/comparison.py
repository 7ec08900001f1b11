"""Ranks runs, one by one or as a mean and spread over seeds and folds."""

from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from ...errors import TrackingError, hint
from .registry import find_run, finished_runs
from .store import connected

_SHOWN = ("validation_f1", "test_precision", "test_recall", "test_f1", "test_fpr")
_LOWER_IS_BETTER = ("fpr", "error", "brier", "false")


class Comparison(NamedTuple):
    table: pd.DataFrame  # best first
    same_data: bool  # whether every row was scored on the same test levels


def compare(
    names: Sequence[str] = (),
    metric: str = "validation_f1",
    group: str | None = None,
    summary: bool = False,
    uri: str | None = None,
) -> Comparison:
    """With `summary`, runs whose configs differ only in seed or fold share a row."""
    with connected(uri) as client:
        runs = [find_run(client, name) for name in names] or list(finished_runs(client))
    runs = [run for run in runs if group in (None, run.data.tags.get("group"))]
    if not runs:
        raise TrackingError("there is no finished run" + (f" in group {group!r}" if group else " yet"))
    if metric not in runs[0].data.metrics:
        raise TrackingError(f"unknown metric {metric!r}. {hint(metric, runs[0].data.metrics)}")

    metrics = list(dict.fromkeys([metric, *_SHOWN]))
    table = pd.DataFrame(
        {"run_id": run.info.run_id, "name": run.info.run_name, "seed": run.data.params["seed"]}
        | {name: run.data.metrics.get(name) for name in metrics}
        | {name: run.data.metrics.get(name) for name in ("test_fpr_low", "test_fpr_high")}
        | {"test_hash": run.data.tags["test_hash"][:12], "recipe": run.data.tags["recipe"] + run.data.tags["data_hash"]}
        for run in runs
    )
    if summary:
        table, metric = _summarised(table, metrics, [run.data.params for run in runs]), f"{metric}_mean"
    ascending = any(word in metric and "recall" not in metric for word in _LOWER_IS_BETTER)
    table = table.sort_values(metric, ascending=ascending, kind="stable").drop(columns="recipe")
    table.insert(0, "rank", range(1, len(table) + 1))
    return Comparison(table, table["test_hash"].nunique() == 1)


def _summarised(runs: pd.DataFrame, metrics: list[str], parameters: list[dict[str, str]]) -> pd.DataFrame:
    settings = pd.DataFrame(parameters).filter(
        regex=r"^(?!(name|seed|output_dir|threads|split\.fold|data_hash)$|tracking\.|rows\.|splits\.)"
    )
    varied = settings.loc[:, settings.nunique() > 1]
    runs = runs.assign(
        settings=[" ".join(f"{key}={value}" for key, value in row.dropna().items()) for _, row in varied.iterrows()]
    )
    return runs.groupby("recipe", as_index=False, sort=False).agg(
        name=("name", "first"),
        settings=("settings", "first"),
        runs=("run_id", "size"),
        **{f"{name}_{statistic}": (name, statistic) for name in metrics for statistic in ("mean", "std")},
        test_hash=("test_hash", lambda hashes: " ".join(sorted(set(hashes)))),
    )
