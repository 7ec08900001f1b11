"""Whether a decision is fit to ship. A run's result, a first promotion and `evaluate --check` all ask here."""

from collections.abc import Iterator
from typing import Any

from ...bundle.manifest import Manifest
from ...bundle.predictor import Bundle
from ...ensemble.intervals import Estimate, in_points, percent
from ...ensemble.metrics import Estimates
from .pairing import FEWEST_TO_TELL
from .resemblance import Profile, compare_profiles, profile_of_source

LEAST_RECALL = 0.25  # the published models have about 45%

_TUNED_CAP_SLACK = 1.5
_RECALL_FALL = 0.01
_MOST_UNSUPPORTED = 0.05


def accepts_next_to_nothing(recall: Estimate | None) -> bool:
    """Return whether a decision has collapsed. Any cap is easy to keep by rejecting everything."""
    return recall is not None and recall.value < LEAST_RECALL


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
    if recall and accepts_next_to_nothing(recall):
        yield f"it accepts next to nothing: {recall.value:.1%} of the solvable levels"
    if fpr and breaks_cap(fpr, max_fpr, is_guaranteed):
        yield f"its FPR of {fpr.value:.2%} is clearly above its cap of {percent(max_fpr)}"


def too_few_levels(levels: int, unsolvable: int = 0) -> Iterator[str]:
    """Yield a reason if neither class has enough levels to show even a large fault."""
    if max(levels - unsolvable, unsolvable) < FEWEST_TO_TELL:
        yield f"{levels:,} levels are too few to tell; it takes {FEWEST_TO_TELL} of one class"


def describe_fpr(fpr: Estimate | None, max_fpr: float, is_guaranteed: bool) -> str:
    """Say how an FPR stands to its cap. It is "over" just when `faults` objects to it."""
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
    """Yield each reason not to ship a win-rate model whose error is this much under that of one rate for all."""
    if not gain:
        yield "there are too few solvable levels to show its error"
    elif gain.low <= 0:
        yield f"it does not clearly beat one rate for all levels: it gains {in_points(gain)} points"


def problems(estimates: Estimates, unsupported: int, levels: int, manifest: Manifest) -> Iterator[str]:
    """Yield each reason why a bundle is not fit for some new levels: its `faults`, and signs that the levels differ."""
    now = estimates["recall"]
    then = _recall_in_training(manifest)
    yield from faults(estimates | {"recall": now or then}, manifest.max_fpr, manifest.is_guaranteed)
    if now and then and (change := now.less(then)).high < 0 and change.value < -_RECALL_FALL:
        yield f"its recall has fallen to {now.value:.1%}, from {then.value:.1%} in training"
    yield from unfamiliar(unsupported, levels)


def unfamiliar(unsupported: int, levels: int) -> Iterator[str]:
    """Yield a reason if many of the levels are of a kind that a bundle has never seen."""
    if unsupported > _MOST_UNSUPPORTED * levels:
        yield f"{unsupported:,} of {levels:,} levels are of a kind that it was not trained on"


def differences(file: Profile, bundle: Bundle) -> list[dict[str, Any]]:
    """Return the measures on which a file clearly differs from the training levels, with the mean of each."""
    training = bundle.manifest.profile or profile_of_source(bundle.generator)
    return [
        {"measure": comparison.measure, "file": comparison.file, "training": comparison.made}
        for comparison in compare_profiles(file, training)
        if comparison.differs
    ]


def _recall_in_training(manifest: Manifest) -> Estimate | None:
    """It is for the test split's own rows, since a new file is more like those than like their lookalikes."""
    name = "rows_recall" if manifest.format_version >= 4 else "recall"
    recall = manifest.metrics[name]
    return None if recall is None else Estimate(recall, *manifest.metrics[f"{name}_interval"])
