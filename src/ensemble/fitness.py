"""Whether a model is fit to ship. A run's report, a first promotion and `evaluate --check` use these same tests."""

from collections.abc import Iterator

from .intervals import Estimate, in_points, percent
from .metrics import Estimates
from .ranking import FEWEST_TO_TELL

LEAST_RECALL = 0.25  # the published models have about 45%

_TUNED_CAP_SLACK = 1.5


def breaks_cap(fpr: Estimate | None, max_fpr: float, is_guaranteed: bool = False) -> bool:
    """Return whether an FPR is over its cap, which takes its whole interval to be higher.

    A cap that was only tuned is missed by a little half the time, so the FPR must then be 1.5 times the cap as well.
    """
    if fpr is None or fpr.low <= max_fpr:
        return False
    return is_guaranteed or fpr.value > _TUNED_CAP_SLACK * max_fpr


def faults(estimates: Estimates, max_fpr: float, is_guaranteed: bool) -> Iterator[str]:
    """Yield each reason not to ship a decision that has this recall and FPR."""
    recall, fpr = estimates["recall"], estimates["fpr"]
    if recall and recall.value < LEAST_RECALL:  # any cap is easy to keep by rejecting everything
        yield f"it accepts next to nothing: {recall.value:.1%} of the solvable levels"
    if fpr and breaks_cap(fpr, max_fpr, is_guaranteed):
        yield f"its FPR of {fpr.value:.2%} is clearly above its cap of {percent(max_fpr)}"


def too_few_levels(levels: int, unsolvable: int = 0) -> Iterator[str]:
    """Yield a reason if neither class has enough levels to show even a large fault."""
    if max(levels - unsolvable, unsolvable) < FEWEST_TO_TELL:
        yield f"{levels:,} levels are too few to tell; it takes {FEWEST_TO_TELL} of one class"


def describe_fpr(fpr: Estimate | None, max_fpr: float, is_guaranteed: bool) -> str:
    """Return words such as "within its cap of 0.1%". They say "over" exactly when `faults` objects to the FPR."""
    if breaks_cap(fpr, max_fpr, is_guaranteed):
        standing = "over"
    elif fpr and fpr.value <= max_fpr:
        standing = "within"
    elif fpr and fpr.value <= _TUNED_CAP_SLACK * max_fpr:
        standing = "near"
    else:
        standing = "not clearly above"
    return f"{standing} its cap of {percent(max_fpr)}"


def win_rate_faults(gain: Estimate | None) -> Iterator[str]:
    """Yield each reason not to ship a win-rate model with this gain over predicting one rate for all levels."""
    if not gain:
        yield "there are too few solvable levels to show its error"
    elif gain.low <= 0:
        yield f"it does not clearly beat one rate for all levels: it gains {in_points(gain)} points"
