"""A run's result in words and small tables. The terminal, report.html and MLflow's description all show these."""

from collections.abc import Iterable, Sequence
from typing import Any

from ...data.corrections import describe_labels
from ...data.test_sets.other_kinds import DESCRIPTIONS
from ...ensemble.intervals import Estimate, in_percent, in_points
from ..evaluation.fitness import describe_fpr, faults, too_few_levels
from ..evaluation.pairing import describe_tie
from ..evaluation.report import PREFILTER, SHIPPED, TEST_ROWS, Report, Standing
from . import win_rate_summary
from .text import Table, aligned


def summary_lines(content: dict[str, Any]) -> list[str]:
    """Sum up a report.json: the result, and with several members the leaderboard."""
    report = Report.model_validate(content)
    lines = ["", headline(report), *aligned([[f"  {label}:", text] for label, text in findings(report).items()])]
    if has_a_leaderboard(report):
        lines += ["", *aligned(leaderboard_table(report))]
    if report.solver_race:
        lines += ["", *aligned(race_table(report))]
    return [*lines, ""]


def has_a_leaderboard(report: Report) -> bool:
    """Return whether the result goes on to rank the members."""
    return len(report.members) > 1 and report.target == "solvability"


def headline(report: Report) -> str:
    """Give the shipped decision's recall and FPR on all the test levels, against the cap."""
    if report.target == "win_rate":
        return win_rate_summary.headline(report)
    fpr = report.figure("fpr")
    standing = describe_fpr(fpr, report.threshold.max_fpr, report.threshold.rule == "guaranteed")
    return f"Recall {in_percent(report.figure('recall'))} at an FPR of {in_percent(fpr)}, {standing}."


def findings(report: Report) -> dict[str, str]:
    """Return the few lines that go with the headline, each under a label."""
    if report.target == "win_rate":
        return win_rate_summary.findings(report)
    lines = {
        "Levels": _test_levels(report),
        "Own rows": _rates(report, TEST_ROWS) if report.lookalikes.made_by else "",
        "Vote": report.ensemble.verdict,
        "Fit to ship": _fitness(report),
        "Weakest on": _weakest(report),
    }
    return {label: text for label, text in lines.items() if text}


def is_fit(report: Report) -> bool:
    """Return whether the run passes the checks that `promote` makes of a first champion."""
    return not _faults(report)


def _faults(report: Report) -> list[str]:
    if report.target == "win_rate":
        return win_rate_summary.faults(report)
    estimates = {metric: report.figure(metric) for metric in ("recall", "fpr")}
    test = report.level_sets["test"]
    too_few = too_few_levels(test.levels, test.unsolvable)
    return [*faults(estimates, report.threshold.max_fpr, report.threshold.rule == "guaranteed"), *too_few]


def _fitness(report: Report) -> str:
    return "Yes, for levels like these." if is_fit(report) else f"No, {' and '.join(_faults(report))}."


def _test_levels(report: Report) -> str:
    test = report.level_sets["test"]
    rows = report.splits["test"]
    unsolvable = f"{test.unsolvable:,} are unsolvable"
    if report.labels["source"] == "generated":
        return f"{test.levels:,} solver-labelled test levels of the kind `{report.kind}`; {unsolvable}."
    made = "lookalikes of them" if report.lookalikes.made_by else "generated levels"
    fresh = f" and {test.levels - rows:,} solver-labelled {made}" if test.levels > rows else ""
    return f"{rows:,} test rows of {report.kind}{fresh}; {unsolvable}."


def _rates(report: Report, levels: str) -> str:
    recall, fpr = (in_percent(report.figure(metric, levels)) for metric in ("recall", "fpr"))
    return f"recall {recall}, FPR {fpr}."


def _weakest(report: Report) -> str:
    """Of the fixed sets, name the one on which the misses and the false positives add up to most."""

    def shortfall(name: str) -> float:
        recall, fpr = (report.figure(metric, name) for metric in ("recall", "fpr"))
        return (1 - recall.value if recall else 0) + (fpr.value if fpr else 0)

    name = max(DESCRIPTIONS, key=shortfall)
    counts = report.level_sets[name]
    unsupported = " It was not trained on such levels." if 2 * counts.unsupported > counts.levels else ""
    return f"{counts.description}: {_rates(report, name)}{unsupported}"


def describe_data(report: Report) -> list[str]:
    """Say where the labels came from, and how further levels were made from a file, if any were."""
    sentences = [f"The labels are {describe_labels(report.labels)}"]
    lookalikes = report.lookalikes
    if not lookalikes.made_by:
        return sentences
    measures = len(lookalikes.comparisons)
    differing = sum(comparison.differs for comparison in lookalikes.comparisons)
    if not measures:
        resemblance = "The file has too few rows to check that they resemble it."
    elif differing:
        resemblance = f"They differ from the file on {differing} of {measures} measures."
    else:
        resemblance = f"They resemble the file on all {measures} measures."
    made = f"Each split got more levels from its own rows, made by {lookalikes.made_by}. The solver labelled them."
    return [*sentences, made, resemblance]


def leaderboard_table(report: Report) -> Table:
    """Return the members, best first on the validation levels, and then their vote."""
    metric = report.ranked_by

    def figures(model: str) -> list[str]:
        estimates = [report.figure(metric, "validation", model)]
        estimates += [report.figure(rate, "test", model) for rate in ("recall", "fpr")]
        return [f"{estimate.value:.2%}" if estimate else "n/a" for estimate in estimates]

    rows = [["", "member", f"validation_{metric}", "test_recall", "test_fpr", "fit", "against the best, in points"]]
    for standing in report.leaderboard:
        member = report.members[standing.member]
        name = standing.member if member.weight else f"{standing.member} (dropped)"
        fit = f"{member.fit_seconds:.1f} s"
        rows.append([str(standing.rank), name, *figures(standing.member), fit, _against_the_best(standing)])
    if len(report.members) > 1:
        rows.append(["", f"{report.voting.rule} vote", *figures(SHIPPED), "", ""])
    return rows


def _against_the_best(standing: Standing) -> str:
    if standing.rank == 1:
        return ""
    return in_points(Estimate(standing.difference, *standing.difference_interval)) + describe_tie(
        standing.tied_with_best
    )


def table_of_levels(report: Report, names: Iterable[str]) -> Table:
    """Return the shipped decision's rates on these sets of levels."""
    rows = [["", "levels", "unsupported", "recall", "FPR", "FPR of the pre-filter alone"]]
    for name in names:
        counts = report.level_sets[name]
        estimates = [report.figure("recall", name), report.figure("fpr", name), report.figure("fpr", name, PREFILTER)]
        unsupported = f"{counts.unsupported / max(counts.levels, 1):.0%}"
        rows.append([counts.description, f"{counts.levels:,}", unsupported, *map(in_percent, estimates)])
    return rows


def table_of_models(report: Report, metrics: Sequence[str]) -> Table:
    """Return these metrics on the test levels, for each model that has them."""
    models = dict.fromkeys(row.model for row in report.figures if (row.levels, row.metric) == ("test", metrics[0]))
    rows = [[model, *(in_percent(report.figure(metric, "test", model)) for metric in metrics)] for model in models]
    return [["", *metrics], *rows]


def race_table(report: Report) -> Table:
    """Return the time and the mistakes of the model and of the solver, on the test split."""
    rows = [["on one core", "a level", "missed", "false positives"]]
    for entry in report.solver_race or ():
        counts = (f"{entry[count]:,}" for count in ("missed", "false_positives"))
        rows.append([entry["method"], f"{entry['microseconds']:.0f} us", *counts])
    return rows
