"""Checks that a model is good enough to release. Run reports, first promotions and `evaluate --check` all use them."""

from collections.abc import Iterator

from .intervals import Estimate, in_points, percent
from .metrics import Estimates
from .ranking import FEWEST_TO_TELL

LEAST_RECALL = 0.25  # the published models have about 45%

_TUNED_CAP_SLACK = 1.5


def breaks_cap(fpr: Estimate | None, max_fpr: float, is_guaranteed: bool = False) -> bool:
    """Return whether the FPR is clearly too high: its whole confidence interval lies above `max_fpr`.

    A cap that is tuned but not guaranteed is often missed slightly, so the FPR must then also exceed 1.5 times the cap.
    """
    if fpr is None or fpr.low <= max_fpr:
        return False
    return is_guaranteed or fpr.value > _TUNED_CAP_SLACK * max_fpr


def faults(estimates: Estimates, max_fpr: float, is_guaranteed: bool) -> Iterator[str]:
    """Yield each reason not to release a classifier: a very low recall, or an FPR clearly above `max_fpr`."""
    recall, fpr = estimates["recall"], estimates["fpr"]
    if recall and recall.value < LEAST_RECALL:  # any cap is easy to keep by rejecting everything
        yield f"it accepts next to nothing: {recall.value:.1%} of the solvable levels"
    if fpr and breaks_cap(fpr, max_fpr, is_guaranteed):
        yield f"its FPR of {fpr.value:.2%} is clearly above its cap of {percent(max_fpr)}"


def too_few_levels(levels: int, unsolvable: int = 0) -> Iterator[str]:
    """Yield a message if there are too few solvable levels, and too few unsolvable ones, to judge a model on."""
    if max(levels - unsolvable, unsolvable) < FEWEST_TO_TELL:
        yield f"{levels:,} levels are too few to tell; it takes {FEWEST_TO_TELL} of one class"


def describe_fpr(fpr: Estimate | None, max_fpr: float, is_guaranteed: bool) -> str:
    """Describe an FPR against its cap, as in "within its cap of 0.1%". It says "over" only if `breaks_cap` is true."""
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
    """Yield each reason not to ship a win-rate model. `gain` is how much lower its error is than a constant's."""
    if not gain:
        yield "there are too few solvable levels to show its error"
    elif gain.low <= 0:
        yield f"it does not clearly beat one rate for all levels: it gains {in_points(gain)} points"
