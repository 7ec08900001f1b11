"""A solvability run's result in words and small tables."""

from ...data.test_sets.other_kinds import DESCRIPTIONS
from ...ensemble.fitness import describe_fpr, faults, too_few_levels
from ...ensemble.intervals import Estimate, in_percent, in_points
from ...ensemble.ranking import describe_tie
from ...game.variants.rule_set import UNKNOWN
from ..evaluation.report import SHIPPED, TEST_ROWS, SolvabilityReport, Standing
from ..reporting.summary import Summary
from ..reporting.text import Table


def summarise(report: SolvabilityReport) -> Summary:
    """Summarise a run: the final model's test recall and FPR, and a leaderboard if it has several members."""
    recall, fpr = report.figure("recall"), report.figure("fpr")
    cap = (report.threshold.max_fpr, report.threshold.rule == "guaranteed")
    test = report.level_sets["test"]
    problems = [*faults({"recall": recall, "fpr": fpr}, *cap), *too_few_levels(test.levels, test.unsolvable)]
    findings = {
        "Rules": _rules(report),
        "Levels": _test_levels(report),
        "Own rows": _rates(report, TEST_ROWS) if report.lookalikes.made_by else "",
        "Vote": report.ensemble.verdict,
        "Fit to ship": f"No, {' and '.join(problems)}." if problems else "Yes, for levels like these.",
        "Weakest on": _weakest(report) if report.rules.is_standard else "",
    }
    tables = [leaderboard_table(report)] if len(report.members) > 1 else []
    return Summary(
        headline=f"Recall {in_percent(recall)} at an FPR of {in_percent(fpr)}, {describe_fpr(fpr, *cap)}.",
        findings={label: text for label, text in findings.items() if text},
        is_fit=not problems,
        tables=[*tables, race_table(report)] if report.solver_race else tables,
    )


def _rules(report: SolvabilityReport) -> str:
    """Name rules that are not the standard ones. For unknown ones, say how much the file's few levels can promise."""
    if report.rules != UNKNOWN:
        return "" if report.rules.is_standard else f"{report.rules}. Every label and figure is for these rules."
    recall, fpr = report.figure("recall"), report.figure("fpr")
    assert recall is not None  # the test split has both classes
    assert fpr is not None
    return (
        "unknown, so the file's labels are taken as they are, and no level was added. Its "
        f"{report.splits['test']:,} test rows promise only a recall above {recall.low:.1%} and an FPR below "
        f"{fpr.high:.1%}, on levels like them. Four times the rows would halve that doubt."
    )


def _test_levels(report: SolvabilityReport) -> str:
    test = report.level_sets["test"]
    rows = report.splits["test"]
    unsolvable = f"{test.unsolvable:,} are unsolvable"
    if report.labels["source"] == "generated":
        return f"{test.levels:,} solver-labelled test levels of the preset `{report.kind}`; {unsolvable}."
    made = "lookalikes of them" if report.lookalikes.made_by else "generated levels"
    fresh = f" and {test.levels - rows:,} solver-labelled {made}" if test.levels > rows else ""
    return f"{rows:,} test rows of {report.kind}{fresh}; {unsolvable}."


def _rates(report: SolvabilityReport, levels: str) -> str:
    recall, fpr = (in_percent(report.figure(metric, levels)) for metric in ("recall", "fpr"))
    return f"recall {recall}, FPR {fpr}."


def _weakest(report: SolvabilityReport) -> str:
    """Describe the built-in benchmark set on which the model does worst, by miss rate plus false-positive rate."""

    def shortfall(name: str) -> float:
        recall, fpr = (report.figure(metric, name) for metric in ("recall", "fpr"))
        return (1 - recall.value if recall else 0) + (fpr.value if fpr else 0)

    name = max(DESCRIPTIONS, key=shortfall)
    counts = report.level_sets[name]
    unsupported = " It was not trained on such levels." if 2 * counts.unsupported > counts.levels else ""
    return f"{counts.description}: {_rates(report, name)}{unsupported}"


def leaderboard_table(report: SolvabilityReport) -> Table:
    """Return a table of the ensemble's members, ranked on the validation levels, with a last row for their vote."""
    metric = report.ranked_by

    def figures(model: str) -> list[str]:
        estimates = [report.figure(metric, "validation", model)]
        estimates += [report.figure(rate, "test", model) for rate in ("recall", "fpr")]
        return [f"{estimate.value:.2%}" if estimate else "n/a" for estimate in estimates]

    rows = [
        ["", "member", f"validation_{metric}", "test_recall", "test_fpr", "fit", "validation, in points from the best"]
    ]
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


def race_table(report: SolvabilityReport) -> Table:
    """Return the time and the mistakes of the model and of the solver, on the test split."""
    rows = [["on one core", "a level", "missed", "false positives"]]
    for entry in report.solver_race or ():
        counts = (f"{entry[count]:,}" for count in ("missed", "false_positives"))
        rows.append([entry["method"], f"{entry['microseconds']:.0f} us", *counts])
    return rows
