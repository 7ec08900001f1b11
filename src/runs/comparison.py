"""Implements `compare`: ranks logged runs or their ensemble members, singly or averaged over seeds and folds."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..ensemble.fitness import LEAST_RECALL, breaks_cap
from ..ensemble.intervals import Estimate
from ..ensemble.metrics import BOTH, METRICS, CurveMetric
from ..ensemble.predictions import Predictions
from ..ensemble.ranking import TIE_IN_WORDS, Gap, Place, paired_gaps, rank, unpaired_gap
from ..errors import TrackingError, hint
from ..pipeline.config.schema import REPEAT_KEYS, decides_the_result, flat, key_of
from ..pipeline.tracking.finding import finished_runs
from ..pipeline.tracking.logged_runs import LoggedRun
from ..pipeline.tracking.run_logging import LOWER_IS_BETTER
from ..pipeline.tracking.store import connected
from ..runtime.progress import say

# These figures are measured again from each run's predictions, so that a name means the same for every release.
_MEASURED = {f"{split}_{metric}": (split, metric) for split in ("validation", "test") for metric in METRICS}
_ENDS = ("", "_low", "_high")  # the endings of the names of a figure and of its interval
_INCOMPARABLE = "measured on other levels"
_LEAST_SHARED = 0.5  # two runs are paired only if they share this much of each class of their levels
_MUCH_RECALL = 0.1


class RankedRuns(NamedTuple):
    """The result of `compare`: the ranked table, whether all runs used the same data, and the main columns."""

    table: pd.DataFrame  # best first
    is_on_one_data_set: bool
    main_columns: list[str]  # the metric that it is ranked by, and then the target's main ones
    varied_settings: list[str]  # the columns for the settings in which the runs differ


@dataclass(frozen=True, eq=False)
class _Row:
    """The runs in one row of the table: a single run, or in a summary those that differ only in seed or fold."""

    runs: list[LoggedRun]
    figures: pd.DataFrame  # [run, figure]

    def mean(self, figure: str) -> float:
        return float(self.figures[figure].mean())


def compare(
    names: Sequence[str] = (),
    metric: str | None = None,
    group: str | None = None,
    summary: bool = False,
    uri: str | None = None,
    members: bool = False,
    lowest_is_best: bool | None = None,
) -> RankedRuns:
    """Rank MLflow runs or ensemble members. With `summary`, runs that differ only in seed or fold share a row."""
    with connected(uri) as store:
        runs = [LoggedRun.with_member(store, name) for name in names]
        runs = runs or [LoggedRun(store, run) for run in finished_runs(store)]
        runs = [run for run in runs if group in (None, run.tags.get("group"))]
        if not runs:
            raise TrackingError("there is no finished run" + (f" in group {group!r}" if group else " yet"))
        runs = _of_one_task(runs, metric, are_named=bool(names))
        if members:
            runs = [member for run in runs for member in run.members()]
        target = runs[0].target
        metric = metric or target.ranking_metric
        _check_is_known(metric, runs)
        sign = -1 if (_is_lower_better(metric) if lowest_is_best is None else lowest_is_best) else 1

        groups = _by_recipe(runs) if summary else [[run] for run in runs]
        places = rank(
            [_Row(each, pd.DataFrame([_figures(run, metric) for run in each])) for each in groups],
            merit=lambda row: (np.nan_to_num(sign * row.mean(metric), nan=-np.inf),),
            gaps_between=partial(_mean_gap, metric),
            is_fit=lambda row: not _fault(row, metric),
        )
        cells = _summary_cells if summary else _run_cells
        settings = _varied_settings(runs, ignored=REPEAT_KEYS if summary else ())
        shown = [metric, *target.compared_figures]
        table = [
            {"rank": number}
            | cells(place.model, shown)
            | _against_the_best(place, places[0].model, metric)
            | {key: values[place.model.runs[0]] for key, values in settings.items()}
            for number, place in enumerate(places, start=1)
        ]
    if {row["verdict"] for row in table[1:]} == {_INCOMPARABLE}:  # then the first row has beaten nobody
        table[0] |= {"tied_with_best": None, "verdict": _INCOMPARABLE}
    main_columns = list(dict.fromkeys([metric, *(f"test_{name}" for name in target.main_metrics)]))
    is_on_one_data_set = len({run.tags["data_hash"] for run in runs}) == 1
    return RankedRuns(pd.DataFrame(table), is_on_one_data_set, main_columns, list(settings))


def _of_one_task(runs: list[LoggedRun], metric: str | None, are_named: bool) -> list[LoggedRun]:
    """Keep the runs that predict the same thing, under the same rules, as the newest one that `metric` applies to."""
    target = METRICS[_MEASURED[metric][1]].target if metric in _MEASURED else runs[0].target_name
    wanted = next((run.task for run in runs if run.target_name == target), None)
    if wanted is None:
        raise TrackingError(f"{metric} is for {target} models, and these runs are {runs[0].target_name} models")
    others = [run for run in runs if run.task != wanted]
    if others and are_named:
        raise TrackingError(f"a {others[0].task} model can't be compared with a {wanted} model")
    for task, run in {run.task: run for run in others}.items():
        advice = "name them" if run.target_name == target else f"add --metric {run.target.ranking_metric}"
        say(f"Left out {sum(each.task == task for each in others):,} {task} runs; to compare those, {advice}")
    return [run for run in runs if run.task == wanted]


def _check_is_known(metric: str, runs: list[LoggedRun]) -> None:
    known = {*_MEASURED, *(name for run in runs for name in run.metrics)}
    if metric in known:
        return
    if any(metric in member.metrics for run in runs for member in run.members()):
        raise TrackingError(f"only members have {metric}; add --members")
    meant = f"validation_{metric}" if metric in METRICS else metric
    raise TrackingError(f"unknown metric {metric!r}. {hint(meant, known)}")


def _is_lower_better(name: str) -> bool:
    """Return whether lower is better for a logged value, by finding the metric in a name such as `test_fpr_high`."""
    declared = {name: not metric.higher_is_better for name, metric in METRICS.items()} | LOWER_IS_BETTER
    for metric in sorted(declared, key=len, reverse=True):  # low_fpr_recall before recall
        if re.search(rf"(^|[_/]){re.escape(metric)}(_low|_high|_pct)?$", name):
            return declared[metric]
    raise TrackingError(f"say whether a low or a high {name} is best, with --lowest-is-best or --highest-is-best")


def _figures(run: LoggedRun, ranked_by: str) -> dict[str, float]:
    """Return a run's metric values by name, for the comparison table. A value that the run lacks is NaN."""
    figures = {ranked_by: np.nan} | run.metrics
    predictions = run.predictions()
    wanted = {ranked_by.removesuffix("_low").removesuffix("_high"), "validation_recall", *run.target.compared_figures}
    for name in wanted & _MEASURED.keys():
        split, metric = _MEASURED[name]
        figures |= _with_interval(name, METRICS[metric].estimate(predictions[split]))
    return figures


def _with_interval(name: str, estimate: Estimate | None) -> dict[str, float]:
    return {name + end: value for end, value in zip(_ENDS, estimate or [np.nan] * 3, strict=True)}


def _shipped_recall(row: _Row, ranked_by: str) -> float:
    """Return a row's recall at its actual threshold if `ranked_by` is threshold-free (like ROC AUC), or else NaN."""
    split, metric = _MEASURED[ranked_by]
    return row.mean(f"{split}_recall") if isinstance(METRICS[metric], CurveMetric) else np.nan


def _fault(row: _Row, ranked_by: str) -> str:
    """Return why a row is disqualified from ranking first (very low recall, or FPR over its cap), or "" if it isn't."""
    if ranked_by not in _MEASURED or not row.runs[0].target.has_fpr_cap:
        return ""
    if not np.isnan(recall := _shipped_recall(row, ranked_by)):
        return "accepts next to nothing" if recall < LEAST_RECALL else ""
    threshold = row.runs[0].report["threshold"]
    fpr = Estimate(*(row.mean(f"test_fpr{end}") for end in _ENDS))
    return "over its cap" if breaks_cap(fpr, threshold["max_fpr"], threshold["rule"] == "guaranteed") else ""


def _by_recipe(runs: list[LoggedRun]) -> list[list[LoggedRun]]:
    recipes: dict[tuple[str, str, str | None], list[LoggedRun]] = {}
    for run in runs:
        recipes.setdefault((run.tags["recipe"], run.tags["data_hash"], run.member), []).append(run)
    return list(recipes.values())


def _varied_settings(runs: list[LoggedRun], ignored: Sequence[str]) -> dict[str, dict[LoggedRun, str]]:
    """Return each run's value of each setting in which the runs differ. The settings that users typed come first."""
    by_run = {run: _settings_of(run) for run in runs}
    typed = {key_of(override) for run in runs for override in run.tags.get("overrides", "").split()}
    varied = {}
    for key in dict.fromkeys(key for settings in by_run.values() for key in settings):
        values = {run: settings.get(key, "") for run, settings in by_run.items()}
        # A run lacks a key if it has other members, or is from an older release. That counts only if a user added it.
        known = {value for value in values.values() if value or key in typed}
        if len(known) > 1 and decides_the_result(key) and key not in (*ignored, "name"):
            varied[key] = values
    return dict(sorted(varied.items(), key=lambda item: item[0] not in typed))


def _settings_of(run: LoggedRun) -> dict[str, str]:
    """Return a run's settings as text by their keys, with the two groups that users choose by name."""
    groups = {"model": ",".join(run.settings["members"])}
    groups["preset"] = "" if run.settings["data"]["path"] else run.run.data.params.get("levels", "")
    return groups | {key: "null" if value is None else str(value) for key, value in flat(run.settings).items()}


def _run_cells(row: _Row, shown: list[str]) -> dict[str, Any]:
    (logged,) = row.runs
    return {
        "run_id": logged.run.info.run_id,
        "name": logged.name,
        "member": logged.member or "",
        "seed": logged.run.data.params["seed"],
        **{name: row.mean(name) for name in shown},
        **logged.cap,
        "test_hash": logged.tags["test_hash"][:12],
    }


def _summary_cells(row: _Row, shown: list[str]) -> dict[str, Any]:
    cells: dict[str, Any] = {
        "name": row.runs[0].run.data.params["name"],
        "member": row.runs[0].member or "",
        "runs": len(row.runs),
    }
    for name in (shown[0], *filter(_MEASURED.__contains__, shown)):
        cells |= {f"{name}_mean": row.mean(name), f"{name}_std": row.figures[name].std()}
    return cells | {"test_hash": " ".join(sorted({run.tags["test_hash"][:12] for run in row.runs}))}


def _against_the_best(place: Place[_Row], best: _Row, ranked_by: str) -> dict[str, Any]:
    row, gap = place.model, place.gaps.get(ranked_by)
    fault = _fault(row, ranked_by)
    if row is best or (fault and not _fault(best, ranked_by)):
        verdict = fault or "best"
    elif gap is None:
        verdict = _INCOMPARABLE if ranked_by in _MEASURED else ""
    elif place.is_tied and _shipped_recall(best, ranked_by) - _shipped_recall(row, ranked_by) > _MUCH_RECALL:
        verdict = "tied, but its threshold costs much more recall"
    elif place.is_tied is False and (gap.difference.value > 0) == METRICS[_MEASURED[ranked_by][1]].higher_is_better:
        verdict = "better on the levels that they share"
    else:
        verdict = TIE_IN_WORDS[place.is_tied]
    return {
        **_with_interval("difference", Estimate(0.0, 0.0, 0.0) if row is best else gap and gap.difference),
        "shared_levels": gap.shared_levels if gap else 0,
        "tied_with_best": place.is_tied,
        "verdict": verdict,
    }


def _mean_gap(ranked_by: str, row: _Row, best: _Row) -> dict[str, Gap]:
    """Return the mean difference in `ranked_by` between `row` and `best`, pairing runs of the same seed and fold."""
    ours, theirs = ({run.seed_and_fold: run for run in each.runs} for each in (row, best))
    pairs = [(ours[key], theirs[key]) for key in theirs if key in ours] or zip(row.runs, best.runs, strict=False)
    gaps = [gap for pair in pairs if ranked_by in _MEASURED and (gap := _gap(*pair, *_MEASURED[ranked_by]))]
    if not gaps:
        return {}
    differences, can_tell, shared_levels = zip(*gaps, strict=True)
    return {ranked_by: Gap(Estimate.mean(differences), all(can_tell), sum(shared_levels) // len(gaps))}


def _gap(ours: LoggedRun, theirs: LoggedRun, split: str, metric: str) -> Gap | None:
    """Return two runs' difference in a metric, or None if they can't be compared.

    It is paired if they share enough levels, and unpaired if they only used different samples of the same data.
    """
    whole = (ours.predictions()[split], theirs.predictions()[split])
    one, other = whole[0].shared_with(whole[1])
    is_agreed = one.truth.agrees_with(other.truth)
    # With pawns, two levels of one family can have different verdicts, though the solver labelled both.
    is_same_truth = is_agreed.all() or (ours.is_solver_labelled and theirs.is_solver_labelled)
    is_fair = all(_families(one, label) >= _LEAST_SHARED * _families(each, label) for each in whole for label in BOTH)
    if is_same_truth and is_fair:
        return paired_gaps(one[is_agreed], other[is_agreed], metric).get(metric)
    return unpaired_gap(METRICS[metric], *whole) if ours.tags["data_hash"] == theirs.tags["data_hash"] else None


def _families(predictions: Predictions, label: bool) -> int:
    return len(np.unique(predictions.truth.families[predictions.labels == label]))
