"""Ranks runs or members, one by one or over seeds and folds, and pairs each with the best."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import mlflow
import numpy as np
import pandas as pd

from ...ensemble.estimates import Estimate, paired_difference
from ...ensemble.metrics import RATES
from ...ensemble.roc import LOW_FPR_RECALL, SCORE_MEASURES
from ...errors import TrackingError, hint
from ..config.schema import REPEAT_KEYS, decides_the_result
from .candidates import Candidate, find_candidates
from .store import connected

DEFAULT_METRIC = f"validation_{LOW_FPR_RECALL}"
SKILL_METRIC = "validation_own_skill"

_SHOWN = ("validation_f1", "test_precision", "test_recall", "test_f1", "test_fpr")
_LOWER_IS_BETTER = ("fpr", "error", "brier", "false", "seconds")
_FEWEST_OF_A_CLASS = 30  # among the levels that runs on different splits happen to share
_LOGGED_BESIDE_SETTINGS = ("name", "data_hash", "rows.", "splits.")


class Comparison(NamedTuple):
    """What `compare` finds."""

    table: pd.DataFrame  # best first
    same_data: bool  # whether every row was scored on the same test levels


class _Metric(NamedTuple):
    """A metric that can be measured again from a run's predictions."""

    split: str
    measure: str


_PAIRABLE = {
    **{
        f"{split}_{name}": _Metric(split, name) for split in ("validation", "test") for name in (*RATES, LOW_FPR_RECALL)
    },
    **{f"{split}_own_{name}": _Metric(split, name) for split in ("validation", "test") for name in SCORE_MEASURES},
}


def compare(
    names: Sequence[str] = (),
    metric: str = DEFAULT_METRIC,
    group: str | None = None,
    summary: bool = False,
    uri: str | None = None,
    members: bool = False,
) -> Comparison:
    """Rank runs or members. With `summary`, runs that differ only in seed or fold share a row."""
    with connected(uri) as client:
        candidates = [each for each in find_candidates(client, names, members) if group in (None, each.group)]
        if not candidates:
            raise TrackingError("there is no finished run" + (f" in group {group!r}" if group else " yet"))
        if metric not in {*candidates[0].metrics, *_PAIRABLE}:
            raise TrackingError(f"unknown metric {metric!r}. {hint(metric, candidates[0].metrics)}")

        # The columns that come first are the same for every metric but the decision's own.
        is_low_fpr = metric.endswith(LOW_FPR_RECALL)
        metrics = list(dict.fromkeys(_SHOWN if is_low_fpr or "_own_" in metric else [metric, *_SHOWN]))
        recipes = _by_recipe(candidates) if summary else [[candidate] for candidate in candidates]
        values = [_values(client, repeats, metric) for repeats in recipes]
        # Skill stands beside the low-FPR recall, and breaks its ties.
        beside = SKILL_METRIC if is_low_fpr else metric
        values_beside = [_values(client, repeats, beside) for repeats in recipes] if is_low_fpr else values
        sign = 1 if any(word in metric and "recall" not in metric for word in _LOWER_IS_BETTER) else -1
        order = np.lexsort([[sign * value.mean() for value in column] for column in (values_beside, values)])

        def cells(name: str, its_values: "pd.Series[float]") -> dict[str, float]:
            return _spread(name, its_values) if summary else {name: its_values[0]}

        varied = _varied_settings(candidates)
        rows = []
        for rank, index in enumerate(order, start=1):
            repeats = recipes[index]
            row = _summary_row(repeats, metrics, varied) if summary else _run_row(repeats[0], metrics)
            row["member"] = repeats[0].member or ""
            row |= cells(beside, values_beside[index])
            row |= _against(client, repeats, recipes[order[0]], metric)
            rows.append({"rank": rank} | row | cells(metric, values[index]))
    return Comparison(pd.DataFrame(rows), len({row["test_hash"] for row in rows}) == 1)


def _values(client: mlflow.MlflowClient, repeats: list[Candidate], metric: str) -> "pd.Series[float]":
    return pd.Series([_value(client, candidate, metric) for candidate in repeats], dtype=float)


def _value(client: mlflow.MlflowClient, candidate: Candidate, metric: str) -> float | None:
    if metric in candidate.metrics or metric not in _PAIRABLE:
        return candidate.metrics.get(metric)
    wanted = _PAIRABLE[metric]  # the run was logged without it
    predictions = candidate.predictions(client, *wanted)
    return predictions.estimate(wanted.measure).value if np.ptp(predictions.labels.astype(int)) else None


def _by_recipe(candidates: list[Candidate]) -> list[list[Candidate]]:
    recipes: dict[tuple[str, str, str | None], list[Candidate]] = {}
    for candidate in candidates:
        tags = candidate.run.data.tags
        recipes.setdefault((tags["recipe"], tags["data_hash"], candidate.member), []).append(candidate)
    return list(recipes.values())


def _varied_settings(candidates: list[Candidate]) -> list[str]:
    settings = pd.DataFrame([candidate.run.data.params for candidate in candidates])
    varied = [str(key) for key in settings if settings[key].nunique() > 1]
    return [
        key
        for key in varied
        if decides_the_result(key) and not key.startswith((*REPEAT_KEYS, *_LOGGED_BESIDE_SETTINGS))
    ]


def _run_row(candidate: Candidate, metrics: list[str]) -> dict[str, Any]:
    run = candidate.run
    return {
        "run_id": run.info.run_id,
        "name": run.info.run_name,
        "seed": run.data.params["seed"],
        **{name: candidate.metrics.get(name) for name in (*metrics, "test_fpr_low", "test_fpr_high")},
        "test_hash": run.data.tags["test_hash"][:12],
    }


def _summary_row(repeats: list[Candidate], metrics: list[str], varied: list[str]) -> dict[str, Any]:
    parameters = repeats[0].run.data.params
    row: dict[str, Any] = {
        "name": parameters["name"],
        "settings": " ".join(f"{key}={parameters[key]}" for key in varied if key in parameters),
        "runs": len(repeats),
    }
    for name in metrics:
        row |= _spread(name, pd.Series([candidate.metrics.get(name) for candidate in repeats], dtype=float))
    return row | {"test_hash": " ".join(sorted({candidate.run.data.tags["test_hash"][:12] for candidate in repeats}))}


def _spread(name: str, values: "pd.Series[float]") -> dict[str, float]:
    return {f"{name}_mean": values.mean(), f"{name}_std": values.std()}


def _against(
    client: mlflow.MlflowClient, repeats: list[Candidate], best: list[Candidate], metric: str
) -> dict[str, Any]:
    """The paired difference from the best, on the levels that both were scored on. Blank if those are too few."""
    differences = []
    shared = 0
    if wanted := _PAIRABLE.get(metric):
        for pair in _pairs(repeats, best):
            ours, theirs = (candidate.predictions(client, *wanted) for candidate in pair)
            is_same_split = np.array_equal(ours.families, theirs.families)
            ours, theirs = ours.shared_with(theirs)
            if min(np.bincount(ours.labels, minlength=2)) >= (1 if is_same_split else _FEWEST_OF_A_CLASS):
                differences.append(paired_difference(ours, theirs, wanted.measure))
                shared += len(ours.labels)
    columns = ("difference", "difference_low", "difference_high", "shared_levels", "tied_with_best")
    if not differences:
        return dict(zip(columns, (np.nan, np.nan, np.nan, 0, True if repeats is best else None), strict=True))
    mean = Estimate.mean(differences)
    return dict(zip(columns, (mean.value, *mean.interval, shared // len(differences), mean.may_be_zero), strict=True))


def _pairs(repeats: list[Candidate], best: list[Candidate]) -> list[tuple[Candidate, Candidate]]:
    """Runs of the same seed and fold share their splits. Failing those, pair them as they come."""
    ours = {candidate.seed_and_fold: candidate for candidate in repeats}
    matched = {key: (ours[key], other) for other in best if (key := other.seed_and_fold) in ours}
    return list(matched.values()) or list(zip(repeats, best, strict=False))
