"""The work of `evaluate`: from bundles and a labelled file to figures, a summary and plots."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray
from typer import Context

from ..bundle.predictor import Bundle, load_bundle
from ..data.corrections import Settled
from ..data.io.cleaning import Cleaned, play_log
from ..data.levels import DerivedLevels
from ..data.skills import with_skills
from ..ensemble.predictions import Target
from ..ensemble.prefilter import prefilter
from ..ensemble.win_rates import ONE_RATE, baselines_on
from ..errors import ConfigError, DataError, TrackingError
from ..game.kernels.bits import Words
from ..game.symmetry import distinct_keys, is_among
from ..pipeline.evaluation.resemblance import profile_of
from ..pipeline.evaluation.slices import slice_rows
from ..pipeline.reporting.assessment import Assessment, Slices, against_the_winner, report_on
from ..pipeline.reporting.canvas import save
from ..pipeline.reporting.score_plots import reliability, win_rates_against_observed
from ..pipeline.reporting.win_rate_assessment import against_the_least_error, report_on_attempts
from ..runtime.progress import say
from .locating import as_typed

BY = "--by"

_Findings: TypeAlias = tuple[dict[str, Any], list[str], Figure]  # one bundle's JSON, summary and plot


class NamedBundle(NamedTuple):
    """A bundle, under the name that the user gave."""

    name: str
    bundle: Bundle
    seen: Words  # the families that it learned from, as far as they are known


def load_with_seen(context: Context, path: Path, features: str | None) -> NamedBundle:
    """Load a bundle. One from before format 4 doesn't say what it learned from, so its run is asked."""
    name = as_typed(context, path)
    bundle = load_bundle(path, features)
    if bundle.seen is not None:
        return NamedBundle(name, bundle, bundle.seen)

    from ..pipeline.tracking.finding import find_run
    from ..pipeline.tracking.logged_runs import LoggedRun
    from ..pipeline.tracking.store import connected

    with suppress(TrackingError), connected(context.params["tracking_uri"]) as store:
        return NamedBundle(name, bundle, LoggedRun(store, find_run(store, name)).seen_before_format_4())
    say(f"Warning: {name} doesn't list its training levels, and its run is not here, so none of them is left out.")
    return NamedBundle(name, bundle, np.empty(0, np.uint64))


def target_of(named: list[NamedBundle]) -> Target:
    """Return what all the bundles predict."""
    if len({each.bundle.manifest.target for each in named}) > 1:
        raise ConfigError("a win-rate model can't be compared with a solvability model")
    return named[0].bundle.manifest.target


def assess(named: list[NamedBundle], cleaned: Cleaned, settled: Settled, plot: Path) -> list[dict[str, Any]]:
    """Return each bundle's JSON. All are scored on the same rows, which none of them learned from."""
    everything = DerivedLevels.originals(settled.levels)
    is_seen = is_among(everything.origins, distinct_keys(*(each.seen for each in named)))
    learners = " or ".join(each.name for each in named)
    if is_seen.all():
        raise DataError(f"{learners} was trained or tuned on all {len(everything):,} of these levels; use new ones")
    if is_seen.any():
        say(f"Left out {is_seen.sum():,} of {len(everything):,} levels, which {learners} was trained or tuned on.")

    kept = settled.rows[~is_seen]
    if target_of(named) == "win_rate":
        findings = _on_attempts(named, cleaned, kept)
    else:
        findings = _on_labels(named, everything[~is_seen], _slices(cleaned, kept))
    about = {"rows": cleaned.counts | {"trained_on": int(is_seen.sum())}, "labels": settled.summary}
    results = []
    for number, (figures, lines, picture) in enumerate(findings, start=1):
        path = plot.with_stem(f"{plot.stem}-{number}") if len(named) > 1 else plot
        save(picture, path)
        say("\n".join([*lines, f"Its reliability plot is {path}"]))
        results.append(figures | about)
    return results


def _on_labels(named: list[NamedBundle], levels: DerivedLevels, slices: Slices) -> Iterator[_Findings]:
    if levels.negatives in (0, len(levels)):
        lacking = "solvable" if levels.negatives else "unsolvable"
        say(f"Warning: the file has no {lacking} level, so each figure that needs one is null, and is not checked.")
    profile = profile_of(levels.boards)
    assessments = [Assessment(name, bundle, levels, bundle.predictions(levels)) for name, bundle, _ in named]
    standings = _announced(against_the_winner(assessments)) if len(named) > 1 else [{}]
    for assessment, standing in zip(assessments, standings, strict=True):
        figures, lines = report_on(assessment, slices, profile)
        is_calibrated = assessment.bundle.manifest.calibration is not None
        yield (
            figures | standing,
            lines,
            reliability(assessment.predictions, "probability" if is_calibrated else "score"),
        )


def _on_attempts(named: list[NamedBundle], cleaned: Cleaned, kept: NDArray[np.intp]) -> Iterator[_Findings]:
    """The skills come from the whole log, and are the same for every bundle."""
    kept = kept[~prefilter(cleaned.levels.boards[kept], "solver").rejected]
    if not len(kept):
        raise DataError("none of the new levels is solvable, so there is no win rate to predict")
    attempts, skills = with_skills(play_log(cleaned))
    attempts = attempts[kept]
    rivals = baselines_on(attempts)
    if not len(skills):
        say("This log has no player column, so its rates can't be adjusted for who played. --player-column names one.")
    predictions = [each.bundle.predictions(attempts) for each in named]
    names = [each.name for each in named]
    reports = [
        report_on_attempts(name, bundle, attempts, its_predictions, rivals, _slices(cleaned, kept))
        for (name, bundle, _), its_predictions in zip(named, predictions, strict=True)
    ]
    are_fit = [not figures["problems"] for figures, _ in reports]
    standings = _announced(against_the_least_error(names, predictions, are_fit)) if len(named) > 1 else [{}]
    for (figures, lines), its_predictions, standing in zip(reports, predictions, standings, strict=True):
        yield figures | standing, lines, win_rates_against_observed(its_predictions, rivals[ONE_RATE])


def _slices(cleaned: Cleaned, kept: NDArray[np.intp]) -> Slices:
    rows = cleaned.rows
    return slice_rows(rows.levels, rows.cells[BY], kept) if BY in rows.cells else {}


def _announced(ranking: tuple[list[dict[str, Any]], list[str]]) -> list[dict[str, Any]]:
    standings, lines = ranking
    say("\n".join([*lines, ""]))
    return standings
