"""What `evaluate` reports: bundles' figures on a user's labelled levels, and which of several is best."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ...bundle.predictor import Bundle
from ...data.levels import DerivedLevels
from ...ensemble.intervals import in_percent, in_points, percent
from ...ensemble.metrics import METRICS, Estimates, as_json, confusion_counts, measure
from ...ensemble.predictions import Predictions
from ...ensemble.roc import recall_at
from ..evaluation.fitness import breaks_cap, differences, problems, too_few_levels
from ..evaluation.pairing import Gap, describe_tie, paired_gap, tie_in_all
from ..evaluation.resemblance import Profile
from .text import aligned

Slices: TypeAlias = dict[str, NDArray[np.intp]]  # the rows for each value of a user's column

_SLICES_SHOWN = 40
_FALSE_POSITIVES_TO_TELL = 3
_RATES = {"recall": "recall", "fpr": "FPR"}


@dataclass(frozen=True, eq=False)
class Assessment:
    """One bundle on some labelled levels."""

    name: str
    bundle: Bundle
    levels: DerivedLevels
    predictions: Predictions

    def __getitem__(self, rows: NDArray[np.intp]) -> "Assessment":
        return Assessment(self.name, self.bundle, self.levels[rows], self.predictions[rows])

    @cached_property
    def rates(self) -> Estimates:
        """Its recall and FPR."""
        return measure(self.predictions, *_RATES)

    @cached_property
    def unsupported(self) -> int:
        """How many of the levels are of a kind that it was not trained on."""
        return int(self.bundle.manifest.supported_levels.lacks(self.levels.boards).sum())

    @cached_property
    def problems(self) -> list[str]:
        """Why it is not fit for these levels."""
        return list(problems(self.rates, self.unsupported, len(self.levels), self.bundle.manifest))

    @cached_property
    def all_problems(self) -> list[str]:
        """Its problems, and any lack of levels. A slice is expected to be small, so this is for the whole file."""
        return [*self.problems, *too_few_levels(len(self.levels), self.levels.negatives)]

    def value(self, rate: str) -> float:
        """Return its "recall" or its "fpr", or 0 if the levels lack the class for that."""
        estimate = self.rates[rate]
        return estimate.value if estimate else 0.0

    def as_json(self, *metrics: str) -> dict[str, Any]:
        """Return its counts, its problems, and these metrics or else all."""
        counts = {"levels": len(self.levels), "unsupported": self.unsupported} | confusion_counts(self.predictions)
        return as_json(measure(self.predictions, *metrics)) | counts | {"problems": self.problems}


def report_on(assessment: Assessment, slices: Slices, profile: Profile) -> tuple[dict[str, Any], list[str]]:
    """Return one bundle's JSON, and the lines that sum it up. `profile` is of the levels."""
    by_slice = {value: assessment[rows] for value, rows in slices.items()}
    differing = differences(profile, assessment.bundle)
    figures = (
        {"bundle": assessment.name}
        | assessment.as_json()
        | {"problems": assessment.all_problems, "differences": differing}
    )
    if by_slice:
        figures["by"] = {
            value: part.as_json("recall", "fpr", "precision", "f1", "error") for value, part in by_slice.items()
        }
    lines = [*_findings(assessment), *_differences(assessment, differing, profile), *_slice_table(by_slice)]
    return figures, lines


def _findings(assessment: Assessment) -> Iterator[str]:
    name, levels = assessment.name, assessment.levels
    max_fpr = assessment.bundle.manifest.max_fpr
    recall, fpr = map(in_percent, assessment.rates.values())
    yield f"{name} on {len(levels):,} levels: recall {recall}, FPR {fpr}, for a cap of {percent(max_fpr)}."
    for problem in assessment.all_problems:
        yield f"Warning: {name} is not fit for these levels: {problem}."
    if assessment.unsupported and not any("not trained on" in problem for problem in assessment.problems):
        yield f"{assessment.unsupported:,} levels are of a kind that it was not trained on."
    if 0 < levels.negatives < 1 / max_fpr:
        yield f"With {levels.negatives:,} unsolvable levels, only an FPR far above the cap would show."


def _differences(assessment: Assessment, differing: list[dict[str, Any]], profile: Profile) -> Iterator[str]:
    is_described = assessment.bundle.manifest.profile
    training = "its training levels" if is_described else "Endless levels (the bundle doesn't describe its own)"
    if differing:
        yield f"The file differs from {training}:"
        rows = [["", each["measure"], f"{each['file']:.3g}", f"{each['training']:.3g}"] for each in differing]
        yield from aligned([["", "mean of", "in the file", "in training"], *rows])
    elif profile:
        yield f"The file shows no clear difference from {training}."


def _slice_table(slices: dict[str, Assessment]) -> Iterator[str]:
    shown = sorted(slices, key=lambda value: not slices[value].problems)[:_SLICES_SHOWN]
    rows = [["", "levels", "unsupported", "recall", "FPR", ""]]
    for value in sorted(shown):
        part = slices[value]
        counts = [f"{len(part.levels):,}", f"{part.unsupported:,}"]
        rates = map(in_percent, part.rates.values())
        rows.append([value[:40] or "(blank)", *counts, *rates, "not fit" if part.problems else ""])
    yield from aligned(rows) if shown else ()
    if len(slices) > len(shown):
        yield f"The JSON has all {len(slices):,} slices."


def against_the_winner(assessments: Sequence[Assessment]) -> tuple[list[dict[str, Any]], list[str]]:
    """Return each bundle's paired differences from the leader as JSON, and the lines that name the winner.

    The leader wins unless it is not fit for these levels, which happens only if no bundle is.
    """
    running = [each for each in assessments if not each.all_problems] or assessments
    lowest_cap = min(each.bundle.manifest.max_fpr for each in running)
    leader = _leader(running, lowest_cap)
    is_won = not leader.all_problems

    figures: list[dict[str, Any]] = []
    rows = [["", "", "recall against it, in points", "FPR against it"]]
    for assessment in assessments:
        gaps = {rate: paired_gap(METRICS[rate], assessment.predictions, leader.predictions) for rate in _RATES}
        against = {"bundle": leader.name} | as_json({rate: gap and gap.difference for rate, gap in gaps.items()})
        is_winner = is_won and assessment is leader
        is_tie = is_winner or (None if assessment is leader else tie_in_all(gaps.values()))
        figures.append({"winner": is_winner, "tied_with_best": is_tie, "against_best": against})
        if assessment is not leader:
            rows.append(["", assessment.name, *map(_in_words, gaps.values())])

    if not is_won:
        return figures, [f"No bundle is shown to be fit, so none wins. The nearest is {leader.name}.", *aligned(rows)]
    verdict = f"The winner is {leader.name}."
    if sum(each["tied_with_best"] is not False for each in figures) > 1:
        verdict += " These levels show no clear lead, though."
    elif (
        leader.bundle.manifest.max_fpr > lowest_cap and leader.levels.negatives * lowest_cap < _FALSE_POSITIVES_TO_TELL
    ):
        verdict += f" Its cap is looser, though, and too few levels are unsolvable to hold it to {percent(lowest_cap)}."
    return figures, [verdict, *aligned(rows)]


def _leader(assessments: Sequence[Assessment], max_fpr: float) -> Assessment:
    """Return the bundle with the most recall, where no recall counts that was bought with an FPR over the cap.

    A bundle that is over the cap gets the recall that its ROC curve has at the FPR of its best rival under the cap.
    """
    within = [each for each in assessments if each.value("fpr") <= max_fpr]
    rival = max(within, key=lambda each: each.value("recall"), default=None)
    common_fpr = rival.value("fpr") if rival else max_fpr

    def standing(each: Assessment) -> tuple[bool, float, float]:
        recall = each.value("recall")
        if each not in within and recall:
            recall = min(recall, recall_at(common_fpr, each.predictions.curves[0]))
        return not breaks_cap(each.rates["fpr"], max_fpr), recall, -each.value("fpr")

    return max(assessments, key=standing)


def _in_words(gap: Gap | None) -> str:
    return in_points(gap.difference) + describe_tie(gap.is_tie) if gap else "n/a"
