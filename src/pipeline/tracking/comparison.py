"""Ranks runs or members, one by one or over seeds and folds, and sets each against the best."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ...ensemble.intervals import Estimate
from ...ensemble.metrics import BOTH, MAIN_METRICS, METRICS, CurveMetric, Metric
from ...ensemble.predictions import Predictions, Target
from ...errors import TrackingError, hint
from ...runtime.progress import say
from ..config.schema import REPEAT_KEYS, decides_the_result, flat
from ..evaluation.fitness import LEAST_RECALL, breaks_cap
from ..evaluation.pairing import Gap, paired_gap, unpaired_gap
from .finding import find_run, finished_runs, run_in_store
from .logged_runs import LoggedRun
from .run_logging import LOWER_IS_BETTER, PARENT_TAG
from .store import Store, connected

_DEFAULT_METRIC = {"solvability": "validation_low_fpr_recall", "win_rate": "validation_rmse"}
_SPLITS = ("validation", "test")
_SHOWN = {
    "solvability": (
        *("test_recall", "test_fpr", "test_fpr_low", "test_fpr_high"),
        *("test_precision", "test_f1", "validation_f1"),
    ),
    "win_rate": ("test_rmse", "test_mean_error"),
}
# These are measured again from each run's predictions, so a name means the same for every release.
_MEASURED = {f"{split}_{name}": (split, metric) for split in _SPLITS for name, metric in METRICS.items()}
_MOST_RECALL_GIVEN_UP = 0.1  # by a run that is called tied
_INCOMPARABLE = "measured on other levels"
_LEAST_SHARED = 0.5  # of each class; fewer shared levels are no fair sample of either run's


class Comparison(NamedTuple):
    """What `compare` finds."""

    table: pd.DataFrame  # best first
    is_on_one_data_set: bool
    main_columns: list[str]  # the metric that it is ranked by, and then the target's main ones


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
        ranked_by = self.metric.removesuffix("_low").removesuffix("_high")
        for name in {ranked_by, "validation_recall", *_SHOWN[self.logged.target]} & _MEASURED.keys():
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
    metric: str | None = None,
    group: str | None = None,
    summary: bool = False,
    uri: str | None = None,
    members: bool = False,
    lowest_is_best: bool | None = None,
) -> Comparison:
    """Rank runs or members. With `summary`, runs that differ only in seed or fold share a row."""
    with connected(uri) as store:
        named = [_run_and_member(store, name) for name in names]
        runs = named or [(LoggedRun(store, run), None) for run in finished_runs(store)]
        runs = [(logged, member) for logged, member in runs if group in (None, logged.run.data.tags.get("group"))]
        if not runs:
            raise TrackingError("there is no finished run" + (f" in group {group!r}" if group else " yet"))
        target = _target_to_compare([logged.target for logged, _ in runs], metric, are_named=bool(named))
        metric = metric or _DEFAULT_METRIC[target]
        entries = list(_entries([each for each in runs if each[0].target == target], members, metric))
        _check_is_known(metric, entries)
        sign = 1 if (_is_lower_better(metric) if lowest_is_best is None else lowest_is_best) else -1

        rows = _by_recipe(entries) if summary else [[entry] for entry in entries]
        rows.sort(key=lambda row: (bool(_fault(row, metric)), np.nan_to_num(sign * _mean(row, metric), nan=np.inf)))
        varied = _varied_settings(entries) if summary else []
        table = []
        for rank, row in enumerate(rows, start=1):
            cells = _summary_cells(row, metric, varied) if summary else _run_cells(row[0], metric)
            table.append({"rank": rank} | cells | _against_the_best(row, rows[0], metric))
    if {row["verdict"] for row in table[1:]} == {_INCOMPARABLE}:  # the first has beaten nobody
        table[0] |= {"tied_with_best": None, "verdict": _INCOMPARABLE}
    main_columns = list(dict.fromkeys([metric, *(f"test_{name}" for name in MAIN_METRICS[target])]))
    return Comparison(pd.DataFrame(table), len({entry.tags["data_hash"] for entry in entries}) == 1, main_columns)


def _target_to_compare(targets: list[Target], metric: str | None, are_named: bool) -> Target:
    """It is the metric's if a run has that, and else the newest run's."""
    of_metric = _MEASURED[metric][1].target if metric in _MEASURED else targets[0]
    if of_metric not in targets:
        raise TrackingError(f"{metric} is for {of_metric} models, and these runs are {targets[0]} models")
    if others := len(targets) - targets.count(of_metric):
        if are_named:
            raise TrackingError("a win-rate model can't be compared with a solvability model")
        other = next(target for target in targets if target != of_metric)
        say(f"Left out {others:,} {other} runs; to compare those, add --metric {_DEFAULT_METRIC[other]}")
    return of_metric


def _entries(runs: list[tuple[LoggedRun, str | None]], as_members: bool, metric: str) -> Iterator[_Entry]:
    """Yield each run, or its named member, or with `as_members` all of those."""
    for logged, member in runs:
        if member and member not in logged.report["members"]:
            advice = hint(member, logged.report["members"])
            raise TrackingError(f"run {logged.run.info.run_id} has no member {member!r}. {advice}")
        if as_members and not member:
            yield from (_Entry(logged, name, metric) for name in sorted(logged.report["members"]))
        else:
            yield _Entry(logged, member, metric)


def _run_and_member(store: Store, name: str) -> tuple[LoggedRun, str | None]:
    """A name stands for a run, RUN:MEMBER, or a member's own run."""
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
    meant = f"validation_{metric}" if metric in METRICS else metric
    raise TrackingError(f"unknown metric {metric!r}. {hint(meant, {*known, *_MEASURED})}")


def _is_lower_better(name: str) -> bool:
    """A logged name is that of a metric, between the levels that it is for and perhaps an end of its interval."""
    declared = {name: not metric.higher_is_better for name, metric in METRICS.items()} | LOWER_IS_BETTER
    for metric in sorted(declared, key=len, reverse=True):  # low_fpr_recall before recall
        if re.search(rf"(^|[_/]){re.escape(metric)}(_low|_high|_pct)?$", name):
            return declared[metric]
    raise TrackingError(f"say whether a low or a high {name} is best, with --lowest-is-best or --highest-is-best")


def _mean(row: list[_Entry], metric: str) -> float:
    return float(pd.Series([entry.value(metric) for entry in row]).mean())


def _fault(row: list[_Entry], metric: str) -> str:
    """Return why a row can't be the best whatever its figure is, or "" if it can."""
    split, measured = _MEASURED.get(metric, (None, None))
    if measured is None or row[0].logged.target != "solvability":
        return ""
    if isinstance(measured, CurveMetric):  # it can't see that the shipped threshold accepts next to nothing
        return "accepts next to nothing" if _mean(row, f"{split}_recall") < LEAST_RECALL else ""
    threshold = row[0].logged.report["threshold"]
    fpr = Estimate(*(_mean(row, f"test_fpr{end}") for end in ("", "_low", "_high")))
    return "over its cap" if breaks_cap(fpr, threshold["max_fpr"], threshold["rule"] == "guaranteed") else ""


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
        **{name: entry.value(name) for name in (metric, *_SHOWN[entry.logged.target])},
        **({"max_fpr": entry.logged.report["threshold"]["max_fpr"]} if entry.logged.target == "solvability" else {}),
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
    for name in (metric, *(name for name in _SHOWN[row[0].logged.target] if name in _MEASURED)):
        values = pd.Series([entry.value(name) for entry in row])
        cells |= {f"{name}_mean": values.mean(), f"{name}_std": values.std()}
    return cells | {"test_hash": " ".join(sorted({entry.tags["test_hash"][:12] for entry in row}))}


def _against_the_best(row: list[_Entry], best: list[_Entry], metric: str) -> dict[str, Any]:
    found = [_gap(*pair, *_MEASURED[metric]) for pair in _pairs(row, best)] if metric in _MEASURED else []
    gaps = [gap for gap, _ in found if gap]
    gap = Gap(Estimate.mean([each.difference for each in gaps]), all(each.can_tell for each in gaps)) if gaps else None
    is_tie: bool | None
    if row is best:
        is_tie, verdict = True, _fault(row, metric) or "best"
    elif _fault(row, metric) and not _fault(best, metric):
        is_tie, verdict = False, _fault(row, metric)
    elif gap and gap.is_tie and _recall_given_up(row, best, metric) > _MOST_RECALL_GIVEN_UP:
        is_tie, verdict = False, "ranks levels as well, but its threshold costs much more recall"
    elif gap and gap.is_tie is False and (gap.difference.value > 0) == _MEASURED[metric][1].higher_is_better:
        is_tie, verdict = False, "better on the levels that they share"
    elif gap:
        is_tie, verdict = gap.is_tie, {True: "tied", False: "worse", None: "too few levels to tell"}[gap.is_tie]
    else:
        is_tie, verdict = None, _INCOMPARABLE if metric in _MEASURED else ""
    difference = Estimate(0.0, 0.0, 0.0) if row is best else gap.difference if gap else [np.nan] * 3
    return {
        **dict(zip(("difference", "difference_low", "difference_high"), difference, strict=True)),
        "shared_levels": sum(shared for _, shared in found) // max(len(found), 1),
        "tied_with_best": is_tie,
        "verdict": verdict,
    }


def _gap(ours: _Entry, theirs: _Entry, split: str, metric: Metric) -> tuple[Gap | None, int]:
    """Return the gap, and how many levels it was paired on. Runs on other levels or other labels have none."""
    whole = (ours.predictions()[split], theirs.predictions()[split])
    one, other = whole[0].shared_with(whole[1])
    is_agreed = one.truth.agrees_with(other.truth)
    # With pawns, two levels of one family can have different verdicts, though the solver labelled both.
    is_same_truth = is_agreed.all() or (ours.logged.is_solver_labelled and theirs.logged.is_solver_labelled)
    is_fair = all(_families(one, label) >= _LEAST_SHARED * _families(each, label) for each in whole for label in BOTH)
    if is_same_truth and is_fair:
        return paired_gap(metric, one[is_agreed], other[is_agreed]), int(is_agreed.sum())
    is_same_data = ours.tags["data_hash"] == theirs.tags["data_hash"]
    return unpaired_gap(metric, *whole) if is_same_data else None, 0


def _families(predictions: Predictions, label: bool) -> int:
    return int(np.count_nonzero(np.bincount(predictions.truth.family_numbers, predictions.labels == label)))


def _pairs(row: list[_Entry], best: list[_Entry]) -> list[tuple[_Entry, _Entry]]:
    """Runs of the same seed and fold share their splits. Failing those, pair them as they come."""
    ours = {entry.seed_and_fold: entry for entry in row}
    matched = {key: (ours[key], other) for other in best if (key := other.seed_and_fold) in ours}
    return list(matched.values()) or list(zip(row, best, strict=False))
