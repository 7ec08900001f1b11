"""What `evaluate` reports for win-rate bundles: their errors on a play log, beside the baselines'."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...bundle.predictor import Bundle
from ...data.plays import Attempts
from ...ensemble.intervals import in_percent, in_points
from ...ensemble.metrics import METRICS, as_json, measure
from ...ensemble.predictions import Predictions
from ...ensemble.win_rates import ONE_RATE
from ..evaluation.fitness import too_few_levels, unfamiliar, win_rate_faults
from ..evaluation.pairing import describe_tie, paired_gap, tie_in_all
from ..evaluation.report import SHIPPED
from ..win_rates.summary import errors_in_words
from .text import aligned

_ERROR = METRICS["rmse"]
_SLICES_SHOWN = 40


def report_on_attempts(
    name: str,
    bundle: Bundle,
    attempts: Attempts,
    predictions: Predictions,
    rivals: dict[str, Predictions],
    slices: dict[str, NDArray[np.intp]],
) -> tuple[dict[str, Any], list[str]]:
    """Return one bundle's JSON, and the lines that sum it up. Every level must be solvable."""
    errors = {model: _ERROR.estimate(each) for model, each in ({SHIPPED: predictions} | rivals).items()}
    gain = _ERROR.difference(rivals[ONE_RATE], predictions)
    unsupported = int(bundle.manifest.supported_levels.lacks(attempts.boards).sum())
    is_worse = not gain or gain.value <= 0  # a small log leaves any model in doubt, and that is no fault of it
    problems = [*(win_rate_faults(gain) if is_worse else ()), *unfamiliar(unsupported, len(attempts))]
    problems += too_few_levels(len(attempts))
    figures = {"bundle": name} | as_json(measure(predictions))
    figures |= {"levels": len(attempts), "attempts": len(attempts.won), "unsupported": unsupported}
    figures |= {"baselines": {model: as_json({"rmse": errors[model]}) for model in errors if model != SHIPPED}}
    lines = [f"{name}: {errors_in_words(errors, f'{len(attempts):,} solvable levels')}"]
    lines += [f"Warning: {name} is not fit for these levels: {problem}." for problem in problems]
    if slices:
        by_slice = {value: _ERROR.estimate(predictions[rows]) for value, rows in slices.items()}
        figures["by"] = {value: {"levels": len(slices[value])} | as_json({"rmse": by_slice[value]}) for value in slices}
        rows = [[value[:40] or "(blank)", f"{len(slices[value]):,}", in_percent(by_slice[value])] for value in slices]
        lines += aligned([["", "levels", "error"], *rows[:_SLICES_SHOWN]])
    return figures | {"problems": problems}, lines


def against_the_least_error(
    names: Sequence[str], predictions: Sequence[Predictions], are_fit: Sequence[bool]
) -> tuple[list[dict[str, Any]], list[str]]:
    """Return each bundle's paired difference from the leader as JSON, and the lines that name the winner."""
    errors = [error.value if (error := _ERROR.estimate(each)) else np.inf for each in predictions]
    leader = min(range(len(names)), key=lambda number: (not are_fit[number], errors[number]))
    figures = []
    rows = [["", "", "error against it, in points"]]
    for number, (name, each) in enumerate(zip(names, predictions, strict=True)):
        gap = paired_gap(_ERROR, each, predictions[leader])
        against = {"bundle": names[leader]} | as_json({"rmse": gap and gap.difference})
        is_winner = number == leader and are_fit[leader]
        is_tie = is_winner or (None if number == leader else tie_in_all([gap]))
        figures.append({"winner": is_winner, "tied_with_best": is_tie, "against_best": against})
        if number != leader:
            rows.append(["", name, in_points(gap.difference) + describe_tie(gap.is_tie) if gap else "n/a"])
    if not are_fit[leader]:
        return figures, [f"No bundle is shown to be fit, so none wins. The nearest is {names[leader]}.", *aligned(rows)]
    verdict = f"The winner is {names[leader]}."
    if sum(each["tied_with_best"] is not False for each in figures) > 1:
        verdict += " These levels show no clear lead, though."
    return figures, [verdict, *aligned(rows)]
