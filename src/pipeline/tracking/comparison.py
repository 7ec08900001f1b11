"""Ranks runs or members, one by one or over seeds and folds, and pairs each with the best."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import mlflow
import numpy as np
import pandas as pd

from ...ensemble.metrics import RATES
from ...ensemble.skill import LOW_FPR_RECALL, SCORE_MEASURES, Estimate
from ...errors import TrackingError, hint
from .contenders import Contender, find_contenders
from .store import connected

DEFAULT_METRIC = f"validation_{LOW_FPR_RECALL}"
SKILL_METRIC = "validation_own_skill"

_SHOWN = ("validation_f1", "test_precision", "test_recall", "test_f1", "test_fpr")
_LOWER_IS_BETTER = ("fpr", "error", "brier", "false", "seconds")
_FEWEST_OF_A_CLASS = 30  # among the levels that runs on different splits happen to share
_NOT_A_SETTING = re.compile(
    r"(name|seed|output_dir|threads|split\.fold|data_hash)$|(tracking|rows|splits|members\.\w+\.search)\."
)


class Comparison(NamedTuple):
    """What `compare` finds."""

    table: pd.DataFrame  # best first
    same_data: bool  # whether every row was scored on the same test levels


class _Metric(NamedTuple):
    """A metric that can be measured again from a run's answers."""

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
    """With `summary`, runs whose configs differ only in seed or fold share a row."""
    with connected(uri) as client:
        contenders = [each for each in find_contenders(client, names, members) if group in (None, each.group)]
        if not contenders:
            raise TrackingError("there is no finished run" + (f" in group {group!r}" if group else " yet"))
        if metric not in {*contenders[0].metrics, *_PAIRABLE}:
            raise TrackingError(f"unknown metric {metric!r}. {hint(metric, contenders[0].metrics)}")

        # The columns that come first are the same for every metric but the decision's own.
        is_low_fpr = metric.endswith(LOW_FPR_RECALL)
        metrics = list(dict.fromkeys(_SHOWN if is_low_fpr or "_own_" in metric else [metric, *_SHOWN]))
        teams = _by_recipe(contenders) if summary else [[contender] for contender in contenders]
        values = [_values(client, team, metric) for team in teams]
        # Skill stands beside the low-FPR recall, and breaks its ties.
        beside = SKILL_METRIC if is_low_fpr else metric
        values_beside = [_values(client, team, beside) for team in teams] if is_low_fpr else values
        sign = 1 if any(word in metric and "recall" not in metric for word in _LOWER_IS_BETTER) else -1
        order = np.lexsort([[sign * value.mean() for value in column] for column in (values_beside, values)])

        def cells(name: str, its_values: "pd.Series[float]") -> dict[str, float]:
            return _spread(name, its_values) if summary else {name: its_values[0]}

        varied = _varied_settings(contenders)
        rows = []
        for rank, index in enumerate(order, start=1):
            team = teams[index]
            row = _summary_row(team, metrics, varied) if summary else _run_row(team[0], metrics)
            row["member"] = team[0].member or ""
            row |= cells(beside, values_beside[index])
            row |= _against(client, team, teams[order[0]], metric)
            rows.append({"rank": rank} | row | cells(metric, values[index]))
    return Comparison(pd.DataFrame(rows), len({row["test_hash"] for row in rows}) == 1)


def _values(client: mlflow.MlflowClient, team: list[Contender], metric: str) -> "pd.Series[float]":
    return pd.Series([_value(client, contender, metric) for contender in team], dtype=float)


def _value(client: mlflow.MlflowClient, contender: Contender, metric: str) -> float | None:
    if metric in contender.metrics or metric not in _PAIRABLE:
        return contender.metrics.get(metric)
    wanted = _PAIRABLE[metric]  # the run was logged without it
    answers = contender.answers(client, *wanted)
    return answers.estimate(wanted.measure).value if np.ptp(answers.labels.astype(int)) else None


def _by_recipe(contenders: list[Contender]) -> list[list[Contender]]:
    teams: dict[tuple[str, str, str | None], list[Contender]] = {}
    for contender in contenders:
        tags = contender.run.data.tags
        teams.setdefault((tags["recipe"], tags["data_hash"], contender.member), []).append(contender)
    return list(teams.values())


def _varied_settings(contenders: list[Contender]) -> list[str]:
    settings = pd.DataFrame([contender.run.data.params for contender in contenders])
    return [str(key) for key in settings if settings[key].nunique() > 1 and not _NOT_A_SETTING.match(str(key))]


def _run_row(contender: Contender, metrics: list[str]) -> dict[str, Any]:
    run = contender.run
    return {
        "run_id": run.info.run_id,
        "name": run.info.run_name,
        "seed": run.data.params["seed"],
        **{name: contender.metrics.get(name) for name in (*metrics, "test_fpr_low", "test_fpr_high")},
        "test_hash": run.data.tags["test_hash"][:12],
    }


def _summary_row(team: list[Contender], metrics: list[str], varied: list[str]) -> dict[str, Any]:
    parameters = team[0].run.data.params
    row: dict[str, Any] = {
        "name": parameters["name"],
        "settings": " ".join(f"{key}={parameters[key]}" for key in varied if key in parameters),
        "runs": len(team),
    }
    for name in metrics:
        row |= _spread(name, pd.Series([contender.metrics.get(name) for contender in team], dtype=float))
    return row | {"test_hash": " ".join(sorted({contender.run.data.tags["test_hash"][:12] for contender in team}))}


def _spread(name: str, values: "pd.Series[float]") -> dict[str, float]:
    return {f"{name}_mean": values.mean(), f"{name}_std": values.std()}


def _against(client: mlflow.MlflowClient, team: list[Contender], best: list[Contender], metric: str) -> dict[str, Any]:
    """The paired difference from the best, on the levels that both were scored on. Blank if those are too few."""
    differences = []
    shared = 0
    if wanted := _PAIRABLE.get(metric):
        for pair in _pairs(team, best):
            ours, theirs = (contender.answers(client, *wanted) for contender in pair)
            is_same_split = np.array_equal(ours.families, theirs.families)
            ours, theirs = ours.shared_with(theirs)
            if min(np.bincount(ours.labels, minlength=2)) >= (1 if is_same_split else _FEWEST_OF_A_CLASS):
                differences.append(ours.estimate(wanted.measure) - theirs.estimate(wanted.measure))
                shared += len(ours.labels)
    columns = ("difference", "difference_low", "difference_high", "shared_levels", "tied_with_best")
    if not differences:
        return dict(zip(columns, (np.nan, np.nan, np.nan, 0, True if team is best else None), strict=True))
    mean = Estimate.mean(differences)
    return dict(zip(columns, (mean.value, *mean.interval, shared // len(differences), mean.may_be_zero), strict=True))


def _pairs(team: list[Contender], best: list[Contender]) -> list[tuple[Contender, Contender]]:
    """Runs of the same seed and fold share their splits. Failing those, pair them as they come."""
    ours = {contender.draw: contender for contender in team}
    matched = {other.draw: (ours[other.draw], other) for other in best if other.draw in ours}
    return list(matched.values()) or list(zip(team, best, strict=False))
