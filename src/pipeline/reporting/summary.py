"""What a run prints when it ends."""

import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeAlias

from ...progress import say
from .. import layout
from ..tracking.store import resolve_uri, sqlite_path, without_password

Rows: TypeAlias = list[list[str]]  # the header, then the body

SKILL = "Skill is mean recall over FPRs from 0.1% to 100%, on a log scale; chance is 14.5%."


def with_interval(figures: dict[str, Any], rate: str) -> str:
    """Such as "99.21% (99.13-99.29)"."""
    low, high = figures[f"{rate}_interval"]
    if rate.endswith("mse"):
        return f"{figures[rate]:.4f} ({low:.4f}-{high:.4f})"
    return f"{figures[rate]:.2%} ({low * 100:.2f}-{high * 100:.2f})"


def in_points(difference: float, interval: Sequence[float]) -> str:
    """Such as "-0.42 (-0.55 to -0.29)", in percentage points."""
    return f"{difference * 100:+.2f} ({interval[0] * 100:+.2f} to {interval[1] * 100:+.2f})"


def summary_lines(report: dict[str, Any]) -> list[str]:
    """The test split, the leaderboard, and what each step adds."""
    split = {name: member["test"] for name, member in report["members"].items()}
    split[f"ensemble ({report['voting']['rule']})"] = report["test"]
    validation = report["held_out"]["validation"]
    test = report["held_out"]["test"]
    designed = report["designed"]
    return [
        "",
        f"Labels: {describe_labels(report['labels'])} Brackets hold 95% intervals.",
        "",
        f"Test split of {report['splits']['test']:,} levels, with the pre-filter ({report['prefilter']}):",
        *rate_table(split, ("precision", "recall", "f1", "fpr")),
        "",
        f"Leaderboard: each member without the pre-filter, ranked on {validation['levels']:,} validation levels.",
        SKILL,
        *aligned(leaderboard_rows(report)),
        "",
        f"What each step adds, on {test['levels']:,} test levels, {test['unsolvable']:,} of them unsolvable:",
        *aligned(step_rows(report)),
        report["threshold"]["reason"],
        "",
        f"On {designed['levels']:,} designed levels and their one-square neighbours, which are far harder:",
        f"recall {with_interval(designed, 'recall')}, FPR {with_interval(designed, 'fpr')}.",
        *_race(report),
        "",
    ]


def describe_labels(labels: dict[str, Any]) -> str:
    """One sentence on where the labels came from, with the counts of any corrections."""
    if "corrected" not in labels:
        return f"{labels['description']}."
    changes = f"{labels['corrected_to_solvable']:,} to solvable, {labels['corrected_to_unsolvable']:,} to unsolvable"
    return f"{labels['description']} ({changes})."


def leaderboard_rows(report: dict[str, Any]) -> Rows:
    """The members, best first, with their skill and their cost in time."""
    rows = [["", "member", "validation skill", "against the best", "test skill", "fit", "scoring"]]
    for entry in report["leaderboard"]:
        verdict = "tied" if entry["tied_with_best"] else in_points(entry["difference"], entry["difference_interval"])
        rows.append(
            [
                str(entry["rank"]),
                entry["member"],
                with_interval(entry, "validation_skill"),
                "best" if entry["rank"] == 1 else verdict,
                f"{entry['test_skill']:.2%}",
                f"{entry['fit_seconds']:.1f} s",
                f"{entry['scoring_microseconds']:.0f} us",
            ]
        )
    return rows


def step_rows(report: dict[str, Any]) -> Rows:
    """The test rates of the pre-filter alone, the models alone, and both."""
    names = {"prefilter_alone": "pre-filter alone", "models_alone": "models alone", "both": "both (the bundle)"}
    rows = [["", "recall", "fpr", "false positives"]]
    for step, figures in report["steps"].items():
        rates = [with_interval(figures, rate) for rate in ("recall", "fpr")]
        rows.append([names[step], *rates, f"{figures['false_positives']:,}"])
    return rows


def rate_table(results: dict[str, dict[str, Any]], rates: Sequence[str]) -> list[str]:
    """A header, and a line for each result with these rates and their intervals."""
    rows = [[name, *(with_interval(figures, rate) for rate in rates)] for name, figures in results.items()]
    return aligned([["", *rates], *rows])


def aligned(rows: Rows) -> list[str]:
    """As lines of text, in columns."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip() for row in rows]


def say_where(run_id: str, root: Path, tracking_uri: str | None) -> None:
    """Tell the user where the run's files are, and how to see it in MLflow."""
    say(f"Run {run_id}. Its {layout.BUNDLE}, {layout.REPORT_HTML} and {layout.REPORT} are in {root}")
    say(_how_to_open(resolve_uri(tracking_uri)))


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
        return f"To see it in MLflow, open {without_password(uri)}"
    path = sqlite_path(uri)
    store = f"sqlite:///{path}" if path else without_password(uri)
    return f"To see it at http://127.0.0.1:5000, run: mlflow ui --backend-store-uri {shlex.quote(store)}"
