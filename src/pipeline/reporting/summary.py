"""What a run prints when it ends."""

from collections.abc import Sequence
from typing import Any, TypeAlias

from ...data.corrections import describe_labels
from ...data.test_sets.other_kinds import DESCRIPTIONS
from ...ensemble.thresholds import percent
from ..evaluation.report import EnsembleRow, MemberRow, Report

Rows: TypeAlias = list[list[str]]  # the header, then the body

MEASURES = (
    "Low-FPR recall is mean recall behind the pre-filter, over FPRs from 0.03% to 0.3%.",
    "Skill is mean recall without it, over FPRs from 0.1% to 100%; chance is 14.5%.",
)
_MEASURE_NAMES = {"low_fpr_recall": "low-FPR recall", "skill": "skill"}


def with_interval(figures: dict[str, Any], rate: str) -> str:
    """Write a rate such as "99.21% (99.13-99.29)", or "n/a" where the levels lack the class that it needs."""
    if figures[rate] is None:
        return "n/a"
    low, high = figures[f"{rate}_interval"]
    if rate.endswith("mse"):
        return f"{figures[rate]:.4f} ({low:.4f}-{high:.4f})"
    return f"{figures[rate]:.2%} ({low * 100:.2f}-{high * 100:.2f})"


def in_points(difference: float, interval: Sequence[float]) -> str:
    """Write a difference in percentage points, such as "-0.42 (-0.55 to -0.29)"."""
    return f"{difference * 100:+.2f} ({interval[0] * 100:+.2f} to {interval[1] * 100:+.2f})"


def summary_lines(content: dict[str, Any]) -> list[str]:
    """Sum up a report.json: the test split, the leaderboard, what each step adds, and other kinds of level."""
    report = Report.model_validate(content)
    split = {name: member.test for name, member in report.members.items()}
    split[f"ensemble ({report.voting.rule})"] = report.test
    sections = [
        [f"Labels: {describe_labels(report.labels)} Brackets hold 95% intervals.", *describe_lookalikes(report)],
        [
            f"On {describe_split(report)}, with the pre-filter ({report.prefilter}):",
            *rate_table(split, ("precision", "recall", "f1", "fpr")),
        ],
        [
            f"Leaderboard, on {describe_widened(report, 'validation')}:",
            *aligned(leaderboard_rows(report)),
            *MEASURES,
            report.ensemble.verdict,
        ],
        [
            f"What each step adds, on {describe_widened(report, 'test')}:",
            *aligned(step_rows(report)),
            report.threshold.reason,
        ],
        ["What a looser threshold.max_fpr would give:", *aligned(cap_rows(report))] if report.looser_caps else [],
        ["On fixed sets of other levels, which no run trains on:", *aligned(other_kind_rows(report))],
        _race(report),
    ]
    return [line for section in sections if section for line in ("", *section)] + [""]


def describe_split(report: Report) -> str:
    """Name the levels of the test split, such as "the file's own 400 test rows"."""
    rows = f"{report.splits['test']:,}"
    is_generated = report.labels["source"] == "generated"
    return f"the test split of {rows} levels" if is_generated else f"the file's own {rows} test rows"


def describe_widened(report: Report, split: str) -> str:
    """Name the levels of a held-out split together with its fresh ones."""
    counts = report.held_out[split]
    own = f"{counts['levels'] - counts['fresh']:,} {split}"
    origin = "lookalikes of them" if report.lookalikes.made_by else "fresh ones from the generator"
    fresh = f" and {counts['fresh']:,} {origin}" if counts["fresh"] else ""
    return f"{own} {'rows' if report.lookalikes.made_by else 'levels'}{fresh} ({counts['unsolvable']:,} unsolvable)"


def describe_lookalikes(report: Report) -> list[str]:
    """Say how further levels were made from a file, if any were, and whether they resemble it."""
    lookalikes = report.lookalikes
    if not lookalikes.made_by:
        return []
    measures = len(lookalikes.comparisons)
    differing = sum(comparison.differs for comparison in lookalikes.comparisons)
    if not measures:
        resemblance = "The file has too few rows to check that they resemble it."
    elif differing:
        resemblance = f"They differ from the file on {differing} of {measures} measures."
    else:
        resemblance = f"They resemble the file on all {measures} measures."
    return [
        f"Lookalikes: each split got more levels from its own rows, made by {lookalikes.made_by}.",
        f"{resemblance} The solver labelled them. data.lookalikes=none turns this off.",
    ]


def leaderboard_rows(report: Report) -> Rows:
    """Return the members, best first, with their cost in time. Where there are several, the ensemble comes last."""
    ranked_by = report.ranked_by
    (beside,) = _MEASURE_NAMES.keys() - {ranked_by}
    is_weighted = report.voting.rule == "weighted"

    def figures(entry: MemberRow | EnsembleRow) -> list[str]:
        gap = in_points(entry.difference, entry.difference_interval) + (", tied" * entry.tied_with_best)
        against = "best member" if entry is report.leaderboard[0] else gap
        values = dict(entry)
        return [with_interval(values, f"validation_{ranked_by}"), against, f"{values[f'validation_{beside}']:.2%}"]

    measures = [_MEASURE_NAMES[ranked_by], "against the best", _MEASURE_NAMES[beside]]
    rows = [["", "member", *measures, "fit", "scoring", "weight"]]
    for entry in report.leaderboard:
        costs = [f"{entry.fit_seconds:.1f} s", f"{entry.scoring_microseconds:.0f} us"]
        weight = f"{entry.weight:.2f}" if entry.weight else "dropped"
        rows.append([str(entry.rank), entry.member, *figures(entry), *costs, weight])
    if len(report.leaderboard) > 1:
        rows.append(["", f"ensemble ({report.voting.rule})", *figures(report.ensemble), "", "", ""])
    return rows if is_weighted else [row[:-1] for row in rows]


def cap_rows(report: Report) -> Rows:
    """Return the test rates at the run's own cap, and with its thresholds tuned again for looser ones."""
    chosen: dict[str, Any] = {"max_fpr": report.threshold.max_fpr, "test_wide": report.test_wide, "test": report.test}
    rows = [["cap", "recall", "fpr", f"recall on {describe_split(report)}"]]
    for entry in (chosen, *report.looser_caps):
        cap = percent(entry["max_fpr"]) + (" (this run)" if entry is chosen else "")
        widened = [with_interval(entry["test_wide"], rate) for rate in ("recall", "fpr")]
        rows.append([cap, *widened, with_interval(entry["test"], "recall")])
    return rows


def other_kind_rows(report: Report) -> Rows:
    """Return the decision's rates on each fixed set, and the share of it that is unsupported."""
    rows = [["", "levels", "unsupported", "recall", "fpr", "fpr of the pre-filter alone"]]
    for name, figures in report.other_kinds.items():
        counts = [f"{figures['levels']:,}", f"{figures['unsupported'] / max(figures['levels'], 1):.0%}"]
        alone = "n/a" if figures["prefilter_fpr"] is None else f"{figures['prefilter_fpr']:.2%}"
        rows.append([DESCRIPTIONS[name], *counts, *(with_interval(figures, r) for r in ("recall", "fpr")), alone])
    return rows


def step_rows(report: Report) -> Rows:
    """Return the test rates of the pre-filter alone, the models alone, and both."""
    names = {"prefilter_alone": "pre-filter alone", "models_alone": "models alone", "both": "both (the bundle)"}
    rows = [["", "recall", "fpr", "false positives"]]
    for step, figures in report.steps.items():
        rates = [with_interval(figures, rate) for rate in ("recall", "fpr")]
        rows.append([names[step], *rates, f"{figures['false_positives']:,}"])
    return rows


def rate_table(results: dict[str, dict[str, Any]], rates: Sequence[str]) -> list[str]:
    """Return a header, and a line for each result with these rates and their intervals."""
    rows = [[name, *(with_interval(figures, rate) for rate in rates)] for name, figures in results.items()]
    return aligned([["", *rates], *rows])


def aligned(rows: Rows) -> list[str]:
    """Lay rows out as lines of text, in columns."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip() for row in rows]


def _race(report: Report) -> list[str]:
    race = report.solver_race
    if race is None:
        return []
    methods = {"the model": race["model"], "the solver, in that time": race["solver_at_equal_time"]}
    return [
        f"{name}: {entry['microseconds']:.0f} us a level, recall {entry['recall']:.2%}, FPR {entry['fpr']:.2%}"
        for name, entry in methods.items()
        if entry
    ]
