"""The work of `evaluate`: from bundles and a labelled file to figures, a summary and plots."""

from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from typer import Context

from ..bundle.predictor import Bundle, load_bundle
from ..data.corrections import Settled
from ..data.io.cleaning import Cleaned
from ..data.levels import DerivedLevels
from ..errors import DataError, TrackingError
from ..game.kernels.bits import Words
from ..game.symmetry import distinct_keys, is_among
from ..pipeline.evaluation.resemblance import profile_of
from ..pipeline.evaluation.slices import slice_rows
from ..pipeline.reporting.assessment import Assessment, against_the_winner, report_on
from ..pipeline.reporting.canvas import save
from ..pipeline.reporting.score_plots import reliability
from ..runtime.progress import say
from .locating import as_typed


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


def assess(named: list[NamedBundle], cleaned: Cleaned, settled: Settled, plot: Path) -> list[dict[str, Any]]:
    """Return each bundle's JSON. All are scored on the same rows, which none of them learned from."""
    everything = DerivedLevels.originals(settled.levels)
    is_seen = is_among(everything.origins, distinct_keys(*(each.seen for each in named)))
    learners = " or ".join(each.name for each in named)
    if is_seen.all():
        raise DataError(f"{learners} was trained or tuned on all {len(everything):,} of these levels; use new ones")
    if is_seen.any():
        say(f"Left out {is_seen.sum():,} of {len(everything):,} levels, which {learners} was trained or tuned on.")
    levels = everything[~is_seen]
    if levels.negatives in (0, len(levels)):
        lacking = "solvable" if levels.negatives else "unsolvable"
        say(f"Warning: the file has no {lacking} level, so each figure that needs one is null, and is not checked.")

    slices = slice_rows(cleaned.groups, settled.rows[~is_seen])
    profile = profile_of(levels.boards)
    about = {"rows": cleaned.counts | {"trained_on": int(is_seen.sum())}, "labels": settled.summary}
    assessments = [Assessment(name, bundle, levels, bundle.predictions(levels)) for name, bundle, _ in named]
    results = [about.copy() for _ in named]
    if len(named) > 1:
        standings, lines = against_the_winner(assessments)
        results = [about | standing for standing in standings]
        say("\n".join([*lines, ""]))
    for number, assessment in enumerate(assessments):
        figures, lines = report_on(assessment, slices, profile)
        results[number] = figures | results[number]
        path = plot.with_stem(f"{plot.stem}-{number + 1}") if len(named) > 1 else plot
        is_calibrated = assessment.bundle.manifest.calibration is not None
        save(reliability(assessment.predictions, "probability" if is_calibrated else "score"), path)
        say("\n".join([*lines, f"Its reliability plot is {path}"]))
    return results
