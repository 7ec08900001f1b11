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
from ..evaluation.fitness import accepts_next_to_nothing, breaks_cap, differences, problems
from ..evaluation.pairing import Gap, describe_tie, paired_gap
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

    def as_json(self, *metrics: str) -> dict[str, Any]:
        """Return its counts, its problems, and these metrics or else all."""
        counts = {"levels": len(self.levels), "unsupported": self.unsupported} | confusion_counts(self.predictions)
        return as_json(measure(self.predictions, *metrics)) | counts | {"problems": self.problems}


def report_on(assessment: Assessment, slices: Slices, profile: Profile) -> tuple[dict[str, Any], list[str]]:
    """Return one bundle's JSON, and the lines that sum it up. `profile` is of the levels."""
    by_slice = {value: assessment[rows] for value, rows in slices.items()}
    differing = differences(profile, assessment.bundle)
    figures = {"bundle": assessment.name} | assessment.as_json() | {"differences": differing}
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
    for problem in assessment.problems:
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


def winner(assessments: Sequence[Assessment]) -> Assessment:
    """Return the one with the most recall, of those that keep to the lowest cap. Failing any, the lowest FPR."""
    running = _in_the_running(assessments)
    max_fpr = min(each.bundle.manifest.max_fpr for each in running)

    def standing(assessment: Assessment) -> tuple[float, float, float]:
        recall, fpr = assessment.rates.values()
        fpr_value = fpr.value if fpr else 0.0
        return fpr_value if breaks_cap(fpr, max_fpr) else 0.0, -recall.value if recall else 0.0, fpr_value

    return min(running, key=standing)


def _in_the_running(assessments: Sequence[Assessment]) -> Sequence[Assessment]:
    return [each for each in assessments if not accepts_next_to_nothing(each.rates["recall"])] or assessments


def against_the_winner(assessments: Sequence[Assessment]) -> tuple[list[dict[str, Any]], list[str]]:
    """Return each bundle's paired differences from the winner as JSON, and the lines that name the winner."""
    best = winner(assessments)
    figures: list[dict[str, Any]] = []
    rows = [["", "", "recall against it, in points", "FPR against it"]]
    for assessment in assessments:
        gaps = {rate: paired_gap(METRICS[rate], assessment.predictions, best.predictions) for rate in _RATES}
        is_tie = assessment is best or all(gap.difference.may_be_zero for gap in gaps.values() if gap)
        against = {"bundle": best.name} | as_json({rate: gap and gap.difference for rate, gap in gaps.items()})
        figures.append({"winner": assessment is best, "tied_with_best": is_tie, "against_best": against})
        if assessment is not best:
            rows.append(["", assessment.name, *map(_in_words, gaps.values())])
    lowest_cap = min(each.bundle.manifest.max_fpr for each in _in_the_running(assessments))
    verdict = f"The winner is {best.name}."
    if sum(each["tied_with_best"] for each in figures) > 1:
        verdict += " These levels show no clear lead, though."
    elif best.bundle.manifest.max_fpr > lowest_cap and best.levels.negatives * lowest_cap < _FALSE_POSITIVES_TO_TELL:
        verdict += f" Its cap is looser, though, and too few levels are unsolvable to hold it to {percent(lowest_cap)}."
    return figures, [verdict, *aligned(rows)]


def _in_words(gap: Gap | None) -> str:
    return in_points(gap.difference) + describe_tie(gap.is_tie) if gap else "n/a"
