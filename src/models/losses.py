"""A fit's losses by epoch. A loss that is not a finite number shows that the training diverged."""

import math
from typing import TypeAlias

Losses: TypeAlias = list[dict[str, float]]
StoredLosses: TypeAlias = list[dict[str, float | None]]


def diverged_epoch(losses: Losses) -> int | None:
    """Return the first epoch, counted from 1, with a loss that is not finite."""
    for number, epoch in enumerate(losses, start=1):
        if not all(map(math.isfinite, epoch.values())):
            return number
    return None


def divergence_warnings(by_model: dict[str, Losses]) -> list[str]:
    """Return a warning for each model whose training diverged."""
    return [
        f"{name} diverged in epoch {epoch}: its loss was no longer a finite number. "
        "It has only what it learned before that. Try a lower learning_rate."
        for name, losses in by_model.items()
        if (epoch := diverged_epoch(losses))
    ]


def losses_to_json(losses: Losses) -> StoredLosses:
    """Return the losses with NaN and infinity replaced by None, since JSON can't represent them."""
    return [{name: loss if math.isfinite(loss) else None for name, loss in epoch.items()} for epoch in losses]
