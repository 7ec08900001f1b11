"""Implements `evaluate`: tests saved models on a labelled file or a play log, giving metrics, a summary and plots."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray

from ..bundle.predictor import Bundle
from ..data.corrections import Settled
from ..data.io.cleaning import Cleaned
from ..data.io.logs import play_log, reading_of
from ..data.levels import DerivedLevels
from ..data.skills import with_skills
from ..ensemble.intervals import in_percent, in_points, percent
from ..ensemble.metrics import as_json, confusion_counts, measure
from ..ensemble.prefilter import prefilter
from ..ensemble.ranking import describe_tie, paired_gaps, rank
from ..ensemble.win_rates import ONE_RATE
from ..errors import DataError, TrackingError
from ..game.kernels.bits import Words
from ..game.symmetry import distinct_keys, family_keys, is_among
from ..pipeline.evaluation.report import SHIPPED
from ..pipeline.evaluation.resemblance import compare_profiles, profile_of, profile_of_source
from ..pipeline.reporting.canvas import save
from ..pipeline.reporting.score_plots import reliability, win_rates_against_observed
from ..pipeline.reporting.text import aligned
from ..pipeline.win_rates.summary import errors_in_words
from ..runtime.progress import say
from .scorecards import Scorecard, TestLevels, score
from .slices import slice_rows

Json: TypeAlias = dict[str, Any]

BY = "--by"  # the key under which the column to slice by is read

_SLICES_SHOWN = 40


def levels_to_test_on(bundle: Bundle, cleaned: Cleaned, settled: Settled) -> tuple[TestLevels, NDArray[np.intp]]:
    """Return the file's levels that this model can be tested on, and their indices in `cleaned.levels`."""
    if not bundle.target.learns_from_plays:
        return DerivedLevels.originals(settled.levels), settled.rows
    log = play_log(cleaned)
    reading = reading_of(cleaned, log)
    say("\n".join(aligned([[f"{label}:", text] for label, text in reading.findings.items()])))
    for warning in reading.warnings:
        say(f"Warning: {warning}")
    attempts, _ = with_skills(log.only(reading.is_counted))
    solvable = np.flatnonzero(~prefilter(attempts.boards, "solver").rejected)
    if not len(solvable):
        raise DataError("none of the levels is solvable, so there is no win rate to predict")
    return attempts[solvable], solvable


def evaluate(
    names: list[str], bundles: list[Bundle], cleaned: Cleaned, settled: Settled, plot: Path, uri: str | None
) -> list[Json]:
    """Return each saved model's metrics, print a summary to standard error, and save a plot for each model.

    All the models are scored on the same levels. Levels that any of them was trained or tuned on are left out.
    """
    seen = distinct_keys(*(_seen_by(name, bundle, uri) for name, bundle in zip(names, bundles, strict=True)))
    levels, places = levels_to_test_on(bundles[0], cleaned, settled)
    is_new = ~is_among(family_keys(levels.boards), seen)
    learners = " or ".join(names)
    if not is_new.any():
        raise DataError(f"{learners} was trained or tuned on all {len(levels):,} of these levels; use new ones")
    if left_out := int(np.count_nonzero(~is_new)):
        say(f"Left out {left_out:,} of {len(levels):,} levels, which {learners} was trained or tuned on.")
    levels = levels[is_new]
    slices = slice_rows(cleaned.rows.levels, cleaned.rows.cells[BY], places[is_new]) if BY in cleaned.rows.cells else {}

    cards = dict(zip(score(bundles, levels), names, strict=True))
    standings = announce_winner(cards) if len(cards) > 1 else {}
    describe = _describe_win_rates if bundles[0].target.learns_from_plays else _describe_decisions
    results = []
    for number, (card, name) in enumerate(cards.items(), start=1):
        figures = {"bundle": name} | _figures(card) | {"problems": _all_problems(card)}
        picture = describe(name, card, levels, figures)
        for problem in figures["problems"]:
            say(f"Warning: {name} is not fit for these levels: {problem}.")
        if slices:
            parts = {value: card[rows] for value, rows in slices.items()}
            figures["by"] = {value: _figures(part, in_brief=True) for value, part in parts.items()}
            say("\n".join(_slice_table(parts)))
        path = plot.with_stem(f"{plot.stem}-{number}") if len(cards) > 1 else plot
        save(picture, path)
        say(f"Its reliability plot is {path}")
        figures |= {"rows": cleaned.counts | {"trained_on": left_out}, "labels": settled.summary}
        results.append(figures | standings.get(card, {}))
    return results


def _seen_by(name: str, bundle: Bundle, uri: str | None) -> Words:
    """Return the keys of the levels that a model learned from. For bundle formats before 4, ask its MLflow run."""
    if bundle.seen is not None:
        return bundle.seen

    from ..pipeline.tracking.logged_runs import LoggedRun
    from ..pipeline.tracking.store import connected

    with suppress(TrackingError), connected(uri) as store:
        return LoggedRun.named(store, name).seen_before_format_4()
    say(f"Warning: {name} doesn't list its training levels, and its run is not here, so none of them is left out.")
    return np.empty(0, np.uint64)


def _all_problems(card: Scorecard) -> list[str]:
    """Return a model's problems on a whole file. Having too few levels counts as one here, unlike in a slice."""
    return [*card.problems, *card.too_few_levels]


def _figures(card: Scorecard, in_brief: bool = False) -> Json:
    decides = card.bundle.target.has_fpr_cap
    brief = (*card.estimates, "precision", "f1", "error") if decides else tuple(card.estimates)
    figures = as_json(measure(card.predictions, *(brief if in_brief else ())))
    figures |= {"levels": len(card), "unsupported": int(card.is_unsupported.sum()), "problems": card.problems}
    return figures | (confusion_counts(card.predictions) if decides else {})


def _describe_decisions(name: str, card: Scorecard, levels: TestLevels, figures: Json) -> Figure:
    """Print a solvability model's results, and return its reliability plot.

    How the levels differ from the model's training levels is printed too, and added to `figures`.
    """
    manifest = card.bundle.manifest
    recall, fpr = map(in_percent, card.estimates.values())
    say(f"{name} on {len(card):,} levels: recall {recall}, FPR {fpr}, for a cap of {percent(manifest.max_fpr)}.")
    if card.unsolvable in (0, len(card)):
        lacking = "solvable" if card.unsolvable else "unsolvable"
        say(f"Warning: the file has no {lacking} level, so each figure that needs one is null, and is not checked.")
    if 0 < card.unsolvable < 1 / manifest.max_fpr:
        say(f"With {card.unsolvable:,} unsolvable levels, only an FPR far above the cap would show.")

    in_training = manifest.profile or profile_of_source(card.bundle.generator, manifest.rules)
    means = compare_profiles(profile_of(levels.boards, manifest.rules), in_training)
    differing = [each for each in means if each.differs]
    figures["differences"] = [{"measure": each.measure, "file": each.file, "training": each.made} for each in differing]
    training = "its training levels" if manifest.profile else "Endless levels (the bundle doesn't describe its own)"
    if differing:
        rows = [["", each.measure, f"{each.file:.3g}", f"{each.made:.3g}"] for each in differing]
        say(f"The file differs from {training}:")
        say("\n".join(aligned([["", "mean of", "in the file", "in training"], *rows])))
    elif means:
        say(f"The file shows no clear difference from {training}.")
    return reliability(
        card.predictions.truth, card.predictions.probabilities, "probability" if manifest.calibration else "score"
    )


def _describe_win_rates(name: str, card: Scorecard, levels: TestLevels, figures: Json) -> Figure:
    """Print a win-rate model's results, add the baselines' errors to `figures`, and return the model's plot."""
    baselines = {model: measure(predictions, "rmse") for model, predictions in card.baselines.items()}
    figures["attempts"] = int(np.sum(card.predictions.truth.attempts))  # type: ignore[arg-type]  # never None here
    figures["baselines"] = {model: as_json(estimates) for model, estimates in baselines.items()}
    errors = {model: estimates["rmse"] for model, estimates in (baselines | {SHIPPED: card.estimates}).items()}
    say(f"{name}: {errors_in_words(errors, f'{len(levels):,} solvable levels')}")
    return win_rates_against_observed(card.predictions, card.baselines[ONE_RATE])


def _labels(card: Scorecard) -> list[str]:
    return [metric.label for metric in card.bundle.target.main_metrics.values()]


def _slice_table(slices: dict[str, Scorecard]) -> Iterator[str]:
    shown = sorted(slices, key=lambda value: not slices[value].problems)[:_SLICES_SHOWN]
    rows = [["", "levels", "unsupported", *_labels(slices[shown[0]]), ""]]
    for value in sorted(shown):
        part = slices[value]
        counts = [f"{len(part):,}", f"{part.is_unsupported.sum():,}"]
        rates = map(in_percent, part.estimates.values())
        rows.append([value[:40] or "(blank)", *counts, *rates, "not fit" if part.problems else ""])
    yield from aligned(rows)
    if len(slices) > len(shown):
        yield f"The JSON has all {len(slices):,} slices."


def announce_winner(names: dict[Scorecard, str]) -> dict[Scorecard, Json]:
    """Print which model is best, and return how each compares with it. If all have problems, none is the winner."""
    fit = [card for card in names if not _all_problems(card)]
    places = rank(
        names,
        merit=lambda card: card.merit(fit or list(names)),
        gaps_between=lambda ours, theirs: paired_gaps(ours.predictions, theirs.predictions, *ours.estimates),
        is_fit=fit.__contains__,
    )
    best = places[0].model
    standings = {}
    rows = [["", "", *(f"{label} against it, in points" for label in _labels(best))]]
    for card, gaps, is_tied in places:
        differences = dict.fromkeys(card.estimates) | {metric: gap.difference for metric, gap in gaps.items()}
        against = {"bundle": names[best]} | as_json(differences)
        standings[card] = {"winner": card is best and bool(fit), "tied_with_best": is_tied, "against_best": against}
        if card is not best:
            words = {metric: in_points(gap.difference) + describe_tie(gap.is_tie) for metric, gap in gaps.items()}
            rows.append(["", names[card], *(words.get(metric, "n/a") for metric in card.estimates)])

    if not fit:
        say(f"No bundle is shown to be fit, so none wins. The nearest is {names[best]}.")
    elif any(place.is_tied is not False for place in places[1:]):
        say(f"The winner is {names[best]}. These levels show no clear lead, though.")
    else:
        say(f"The winner is {names[best]}.")
    say("\n".join([*aligned(rows), ""]))
    return standings
