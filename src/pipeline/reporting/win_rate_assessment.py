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
from ..evaluation.fitness import unfamiliar, win_rate_faults
from ..evaluation.report import SHIPPED
from .text import aligned
from .win_rate_summary import errors_in_words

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
    names: Sequence[str], predictions: Sequence[Predictions]
) -> tuple[list[dict[str, Any]], list[str]]:
    """Return each bundle's paired difference from the winner as JSON, and the lines that name the winner."""
    best = int(np.argmin([error.value if (error := _ERROR.estimate(each)) else np.inf for each in predictions]))
    figures = []
    rows = [["", "", "error against it, in points"]]
    for number, (name, each) in enumerate(zip(names, predictions, strict=True)):
        gap = _ERROR.difference(each, predictions[best])
        against = {"bundle": names[best]} | as_json({"rmse": gap})
        figures.append(
            {"winner": number == best, "tied_with_best": not gap or gap.may_be_zero, "against_best": against}
        )
        rows += [["", name, in_points(gap) if gap else "n/a"]] if number != best else []
    has_a_tie = sum(bool(each["tied_with_best"]) for each in figures) > 1
    return figures, [
        f"The winner is {names[best]}.{' These levels show no clear lead, though.' * has_a_tie}",
        *aligned(rows),
    ]
