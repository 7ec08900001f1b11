"""The tables and sentences that only report.html has."""

from functools import partial
from pathlib import Path

from ...data.corrections import describe_labels
from ...data.test_sets.other_kinds import DESCRIPTIONS
from ...ensemble.intervals import in_percent, percent
from ...ensemble.metrics import metrics_of
from ...ensemble.predictions import Predictions
from ...features.glossary import MEANINGS
from ...game.presets import description_of
from ..evaluation.report import PREFILTER, SolvabilityReport
from ..reporting.model_plots import top_features
from ..reporting.page import render
from ..reporting.summary import Page
from ..reporting.text import Table
from ..training.trained import TrainedMembers
from . import summary
from .level_sets import ScoredSet
from .mistakes import surest_mistakes
from .operating_points import OperatingPoint


def page_of(
    report: SolvabilityReport,
    points: list[OperatingPoint],
    test: ScoredSet,
    shipped: Predictions,
    members: TrainedMembers,
) -> Page:
    """Return the function that fills in report.html, once the plots are drawn."""
    votes = report.voting.decide(test.scored.scores, test.scored.prefiltered).votes.sum(axis=1)
    plotted = {name for member in members.members.values() for name in top_features(member.importance)}
    return partial(
        render,
        Path(__file__).with_name("report.html"),
        report,
        result=summary.summarise(report),
        summary=summary,
        preset=description_of(report.kind) if report.labels["source"] == "generated" else "",
        operating_points=_operating_points(points),
        the_vote=_the_vote(report),
        thresholds=_thresholds(report),
        own_sets=_figures_by_set(report, [name for name in report.level_sets if name not in DESCRIPTIONS]),
        fixed_sets=_figures_by_set(report, [name for name in report.level_sets if name in DESCRIPTIONS]),
        false_positives=surest_mistakes(test.levels, shipped, votes, report.rules, label=False),
        false_negatives=surest_mistakes(test.levels, shipped, votes, report.rules, label=True),
        meanings=[["feature", "meaning"], *([name, MEANINGS[name]] for name in sorted(plotted & MEANINGS.keys()))],
        metric_names=metrics_of("solvability"),
        about_labels=_about_labels(report),
        splits=_splits(report),
    )


def _operating_points(points: list[OperatingPoint]) -> Table:
    rows = [["threshold.max_fpr", "recall", "FPR", "precision"]]
    for max_fpr, recall, fpr, precision in points:
        rows.append([f"{max_fpr:g}", f"{recall:.2%}", f"{fpr:.2%}", "n/a" if precision is None else f"{precision:.3%}"])
    return rows


def _the_vote(report: SolvabilityReport) -> str:
    """Say what a level needs in order to be accepted."""
    voting = report.voting
    needs = [] if report.prefilter == "none" else ["the pre-filter passes it"]
    if len(report.members) == voting.votes_needed == 1:
        needs.append(f"its score is above {voting.thresholds[0]:.4f}")
    elif voting.votes_needed:
        needs.append(f"at least {voting.votes_needed} members score it above their shipped thresholds")
    if voting.score_needed >= 0:
        mean = "weighted mean" if voting.rule == "weighted" else "mean"
        needs.append(f"the members' {mean} score is above {voting.score_needed:.4f}")
    proof = " A level that a player wins is always accepted." if voting.proves else ""
    return f"A level is accepted if {', and '.join(needs or ['it can be read'])}.{proof}"


def _thresholds(report: SolvabilityReport) -> Table:
    """Return each member's threshold in the vote beside its own. The table is empty if the vote uses none."""
    if len(report.members) == 1 or not report.voting.votes_needed:
        return []
    rows = [["member", "shipped threshold", f"alone, for a cap of {percent(report.threshold.max_fpr)}"]]
    for (name, member), shipped in zip(report.members.items(), report.voting.thresholds, strict=True):
        rows.append([name, f"{shipped:.4f}", f"{member.threshold:.4f}"])
    return rows


def _figures_by_set(report: SolvabilityReport, names: list[str]) -> Table:
    """Return the shipped decision's recall and FPR on each of the named sets. With no names, the table is empty."""
    rows = [["", "recall", "FPR", "levels", "unsupported", "FPR of the pre-filter alone"]]
    for name in names:
        counts = report.level_sets[name]
        recall, fpr = (in_percent(report.figure(rate, name)) for rate in ("recall", "fpr"))
        fpr_alone = in_percent(report.figure("fpr", name, PREFILTER))
        unsupported = f"{counts.unsupported / max(counts.levels, 1):.0%}"
        rows.append([counts.description, recall, fpr, f"{counts.levels:,}", unsupported, fpr_alone])
    columns = slice(-1 if report.prefilter == "none" else None)
    return [row[columns] for row in rows] if names else []


def _splits(report: SolvabilityReport) -> Table:
    """Return, for each split, how many levels came from the data, how many the run added, and how many it used."""
    used = {name: report.level_sets[name].levels for name in ("validation", "test")} | {"train": report.augmented_rows}
    rows = [["split", "from the data", "added by the run", "used"]]
    for name, own in report.splits.items():
        total = used.get(name, own)
        added = sum(report.added_to_training.values()) if name == "train" else total - own
        rows.append([name, f"{own:,}", f"{added:,}", f"{total:,}"])
    return rows


def _about_labels(report: SolvabilityReport) -> list[str]:
    """Return sentences on where the labels came from, and on any synthetic levels made from the user's file."""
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
