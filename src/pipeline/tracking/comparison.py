"""Ranks runs or members, one by one or over seeds and folds, and sets each against the best."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ...ensemble.intervals import Estimate
from ...ensemble.metrics import BOTH, METRICS, CurveMetric, Metric
from ...ensemble.predictions import Predictions
from ...errors import TrackingError, hint
from ..config.schema import REPEAT_KEYS, decides_the_result, flat
from ..evaluation.fitness import LEAST_RECALL
from ..evaluation.pairing import Gap, paired_gap, unpaired_gap
from .finding import find_run, finished_runs, run_in_store
from .logged_runs import LoggedRun
from .run_logging import LOWER_IS_BETTER, PARENT_TAG
from .store import Store, connected

DEFAULT_METRIC = "validation_low_fpr_recall"

_SPLITS = ("validation", "test")
_SHOWN = ("test_recall", "test_fpr", "test_fpr_low", "test_fpr_high", "test_precision", "test_f1", "validation_f1")
# These are measured again from each run's predictions, so a name means the same for every release.
_MEASURED = {f"{split}_{name}": (split, metric) for split in _SPLITS for name, metric in METRICS.items()}
_MOST_RECALL_GIVEN_UP = 0.1  # by a run that is called tied
_LEAST_SHARED = 0.5  # of each class; fewer shared levels are no fair sample of either run's


class Comparison(NamedTuple):
    """What `compare` finds."""

    table: pd.DataFrame  # best first
    is_on_one_data_set: bool


@dataclass(frozen=True, eq=False)
class _Entry:
    """A run's shipped decision, or one of its members."""

    logged: LoggedRun
    member: str | None
    metric: str  # that it is ranked by

    def predictions(self) -> dict[str, Predictions]:
        return self.logged.predictions(self.member)

    @cached_property
    def figures(self) -> dict[str, float]:
        """Every figure that the table may show, by name."""
        figures = dict(self.logged_metrics)
        predictions = self.predictions()
        for name in {self.metric.removesuffix("_low").removesuffix("_high"), "validation_recall", *_SHOWN} & {
            *_MEASURED
        }:
            split, metric = _MEASURED[name]
            estimate = metric.estimate(predictions[split]) or [np.nan] * 3
            figures |= dict(zip((name, f"{name}_low", f"{name}_high"), estimate, strict=True))
        return figures

    @cached_property
    def logged_metrics(self) -> dict[str, float]:
        """A member has a run of its own under the parent's, unless it is the only one."""
        run = self.logged.run
        if self.member:
            children = f"tags.`{PARENT_TAG}` = '{run.info.run_id}'"
            for child in self.logged.store.search_runs([run.info.experiment_id], children):
                if child.data.tags.get("member", child.info.run_name) == self.member:
                    return dict(child.data.metrics)
        return dict(run.data.metrics)

    @property
    def tags(self) -> dict[str, str]:
        return dict(self.logged.run.data.tags)

    @property
    def seed_and_fold(self) -> tuple[str, str]:
        return self.logged.run.data.params["seed"], self.logged.run.data.params["split.fold"]

    def value(self, name: str) -> float:
        return self.figures.get(name, np.nan)


def compare(
    names: Sequence[str] = (),
    metric: str = DEFAULT_METRIC,
    group: str | None = None,
    summary: bool = False,
    uri: str | None = None,
    members: bool = False,
    lowest_is_best: bool | None = None,
) -> Comparison:
    """Rank runs or members. With `summary`, runs that differ only in seed or fold share a row."""
    with connected(uri) as store:
        entries = [
            entry for entry in _entries(store, names, members, metric) if group in (None, entry.tags.get("group"))
        ]
        if not entries:
            raise TrackingError("there is no finished run" + (f" in group {group!r}" if group else " yet"))
        _check_is_known(metric, entries)
        sign = 1 if (_is_lower_better(metric) if lowest_is_best is None else lowest_is_best) else -1

        rows = _by_recipe(entries) if summary else [[entry] for entry in entries]
        rows.sort(key=lambda row: (_has_collapsed(row, metric), np.nan_to_num(sign * _mean(row, metric), nan=np.inf)))
        varied = _varied_settings(entries) if summary else []
        table = []
        for rank, row in enumerate(rows, start=1):
            cells = _summary_cells(row, metric, varied) if summary else _run_cells(row[0], metric)
            table.append({"rank": rank} | cells | _against_the_best(row, rows[0], metric))
    return Comparison(pd.DataFrame(table), len({entry.tags["data_hash"] for entry in entries}) == 1)


def _entries(store: Store, names: Sequence[str], as_members: bool, metric: str) -> Iterator[_Entry]:
    """Yield what each name stands for: a run, RUN:MEMBER, or a member's own run. No names means every run."""
    named = [_run_and_member(store, name) for name in names]
    for logged, member in named or [(LoggedRun(store, run), None) for run in finished_runs(store)]:
        if member and member not in logged.report["members"]:
            advice = hint(member, logged.report["members"])
            raise TrackingError(f"run {logged.run.info.run_id} has no member {member!r}. {advice}")
        if as_members and not member:
            yield from (_Entry(logged, name, metric) for name in sorted(logged.report["members"]))
        else:
            yield _Entry(logged, member, metric)


def _run_and_member(store: Store, name: str) -> tuple[LoggedRun, str | None]:
    member = None
    if with_member := re.fullmatch(r"(.+):([\w-]+)", name):  # a path may have a colon too
        name, member = with_member.groups()
    child = run_in_store(store, name) if re.fullmatch(r"[0-9a-f]{32}", name) else None
    if child and child.data.tags.get("role") == "member":
        name, member = child.data.tags[PARENT_TAG], child.data.tags.get("member", child.info.run_name)
    return LoggedRun(store, find_run(store, name)), member


def _check_is_known(metric: str, entries: list[_Entry]) -> None:
    if metric in _MEASURED:
        return
    known = {name for entry in entries for name in entry.logged_metrics}
    if metric in known:
        return
    of_members = (_Entry(entry.logged, name, metric) for entry in entries for name in entry.logged.report["members"])
    if any(metric in member.logged_metrics for member in of_members):
        raise TrackingError(f"only members have {metric}; add --members")
    raise TrackingError(f"unknown metric {metric!r}. {hint(metric, {*known, *_MEASURED})}")


def _is_lower_better(name: str) -> bool:
    """A logged name is that of a metric, between the levels that it is for and perhaps an end of its interval."""
    declared = {name: not metric.higher_is_better for name, metric in METRICS.items()} | LOWER_IS_BETTER
    for metric in sorted(declared, key=len, reverse=True):  # low_fpr_recall before recall
        if re.search(rf"(^|[_/]){re.escape(metric)}(_low|_high|_pct)?$", name):
            return declared[metric]
    raise TrackingError(f"say whether a low or a high {name} is best, with --lowest-is-best or --highest-is-best")


def _mean(row: list[_Entry], metric: str) -> float:
    return float(pd.Series([entry.value(metric) for entry in row]).mean())


def _has_collapsed(row: list[_Entry], metric: str) -> bool:
    """A metric of the ROC curve can't see that the shipped threshold accepts next to nothing."""
    split, measured = _MEASURED.get(metric, (None, None))
    return isinstance(measured, CurveMetric) and _mean(row, f"{split}_recall") < LEAST_RECALL


def _recall_given_up(row: list[_Entry], best: list[_Entry], metric: str) -> float:
    split, measured = _MEASURED[metric]
    return _mean(best, f"{split}_recall") - _mean(row, f"{split}_recall") if isinstance(measured, CurveMetric) else 0.0


def _by_recipe(entries: list[_Entry]) -> list[list[_Entry]]:
    recipes: dict[tuple[str, str, str | None], list[_Entry]] = {}
    for entry in entries:
        recipes.setdefault((entry.tags["recipe"], entry.tags["data_hash"], entry.member), []).append(entry)
    return list(recipes.values())


def _varied_settings(entries: list[_Entry]) -> list[str]:
    settings = pd.DataFrame(
        [{key: str(value) for key, value in flat(entry.logged.settings).items()} for entry in entries]
    )
    varied = [str(key) for key in settings if settings[key].nunique() > 1]
    return [key for key in varied if decides_the_result(key) and key not in (*REPEAT_KEYS, "name")]


def _run_cells(entry: _Entry, metric: str) -> dict[str, Any]:
    run = entry.logged.run
    return {
        "run_id": run.info.run_id,
        "name": run.info.run_name,
        "member": entry.member or "",
        "seed": run.data.params["seed"],
        **{name: entry.value(name) for name in (metric, *_SHOWN)},
        "max_fpr": entry.logged.report["threshold"]["max_fpr"],
        "test_hash": entry.tags["test_hash"][:12],
    }


def _summary_cells(row: list[_Entry], metric: str, varied: list[str]) -> dict[str, Any]:
    settings = flat(row[0].logged.settings)
    cells: dict[str, Any] = {
        "name": settings["name"],
        "member": row[0].member or "",
        "settings": " ".join(f"{key}={settings[key]}" for key in varied if key in settings),
        "runs": len(row),
    }
    for name in (metric, *(name for name in _SHOWN if name in _MEASURED)):
        values = pd.Series([entry.value(name) for entry in row])
        cells |= {f"{name}_mean": values.mean(), f"{name}_std": values.std()}
    return cells | {"test_hash": " ".join(sorted({entry.tags["test_hash"][:12] for entry in row}))}


def _against_the_best(row: list[_Entry], best: list[_Entry], metric: str) -> dict[str, Any]:
    found = [_gap(*pair, *_MEASURED[metric]) for pair in _pairs(row, best)] if metric in _MEASURED else []
    gaps = [gap for gap, _ in found if gap]
    gap = Gap(Estimate.mean([each.difference for each in gaps]), all(each.can_tell for each in gaps)) if gaps else None
    is_tie: bool | None
    if row is best:
        is_tie, verdict = True, "best"
    elif _has_collapsed(row, metric) and not _has_collapsed(best, metric):
        is_tie, verdict = False, "accepts next to nothing"
    elif gap and gap.is_tie and _recall_given_up(row, best, metric) > _MOST_RECALL_GIVEN_UP:
        is_tie, verdict = False, "ranks levels as well, but its threshold costs much more recall"
    elif gap:
        is_tie, verdict = gap.is_tie, {True: "tied", False: "worse", None: "too few levels to tell"}[gap.is_tie]
    else:
        is_tie, verdict = None, "measured on other levels" if metric in _MEASURED else ""
    difference = Estimate(0.0, 0.0, 0.0) if row is best else gap.difference if gap else [np.nan] * 3
    return {
        **dict(zip(("difference", "difference_low", "difference_high"), difference, strict=True)),
        "shared_levels": sum(shared for _, shared in found) // max(len(found), 1),
        "tied_with_best": is_tie,
        "verdict": verdict,
    }


def _gap(ours: _Entry, theirs: _Entry, split: str, metric: Metric) -> tuple[Gap | None, int]:
    """Return the gap, and how many levels it was paired on. Runs on different kinds of level have none."""
    whole = (ours.predictions()[split], theirs.predictions()[split])
    shared = whole[0].shared_with(whole[1])
    if all(_families(shared[0], label) >= _LEAST_SHARED * _families(each, label) for each in whole for label in BOTH):
        return paired_gap(metric, *shared), len(shared[0].labels)
    is_same_data = ours.tags["data_hash"] == theirs.tags["data_hash"]
    return unpaired_gap(metric, *whole) if is_same_data else None, 0


def _families(predictions: Predictions, label: bool) -> int:
    return int(np.count_nonzero(np.bincount(predictions.truth.family_numbers, predictions.labels == label)))


def _pairs(row: list[_Entry], best: list[_Entry]) -> list[tuple[_Entry, _Entry]]:
    """Runs of the same seed and fold share their splits. Failing those, pair them as they come."""
    ours = {entry.seed_and_fold: entry for entry in row}
    matched = {key: (ours[key], other) for other in best if (key := other.seed_and_fold) in ours}
    return list(matched.values()) or list(zip(row, best, strict=False))
