"""Whether a bundle is still fit for some levels, and how those differ from the ones that it was trained on."""

import math
from collections.abc import Iterator
from typing import Any

from ...bundle.manifest import Manifest
from ...bundle.predictor import Bundle
from ...ensemble.metrics import Figures
from ...ensemble.thresholds import percent
from .promotion import breaks_cap
from .resemblance import Profile, compare_profiles, profile_of_source

_RECALL_MARGIN = 0.01
_MOST_UNSUPPORTED = 0.05


def problems(figures: Figures, manifest: Manifest) -> Iterator[str]:
    """Yield each reason why the bundle is not fit for the levels that these rates and counts are for."""
    if breaks_cap(figures, manifest):
        yield f"its FPR of {figures['fpr']:.2%} is clearly above the bundle's cap of {percent(manifest.max_fpr)}"
    if _has_fallen(figures, manifest.metrics):
        yield f"its recall has fallen to {figures['recall']:.1%}, from {manifest.metrics['recall']:.1%} in training"
    if figures["unsupported"] > _MOST_UNSUPPORTED * figures["levels"]:
        yield f"{figures['unsupported']:,} of {figures['levels']:,} levels are of a kind that it was not trained on"


def differences(file: Profile, bundle: Bundle) -> list[dict[str, Any]]:
    """Return the measures on which a file clearly differs from the training levels, with the mean of each."""
    training = bundle.manifest.profile or profile_of_source(bundle.generator)
    return [
        {"measure": comparison.measure, "file": comparison.file, "training": comparison.made}
        for comparison in compare_profiles(file, training)
        if comparison.differs
    ]


def _has_fallen(now: Figures, then: Figures) -> bool:
    """Both recalls are estimates, so the fall must be larger than their two margins together."""
    if now["recall"] is None or then["recall"] is None:
        return False
    margin = math.hypot(now["recall_interval"][1] - now["recall"], then["recall"] - then["recall_interval"][0])
    return bool(then["recall"] - now["recall"] > max(margin, _RECALL_MARGIN))
