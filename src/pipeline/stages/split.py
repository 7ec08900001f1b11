"""Deals the levels into training, validation, calibration and test splits, before anything is added to them."""

import math

import numpy as np

from ...data import splitting
from ...data.levels import Levels
from ...ensemble.intervals import percent
from ...ensemble.thresholds import negatives_needed
from ...errors import DataError
from .. import artifacts
from ..config.schema import Config
from ..engine.artifact import Files
from ..engine.stage import stage

_FEWEST_ROWS = 2  # in a split that lookalikes are made from


@stage(
    settings=["seed", "split", "threshold", "data.has_lookalikes", "data.fresh_levels"],
    inputs=[artifacts.LEVELS],
    outputs=[*artifacts.SPLITS.values()],
)
def split(config: Config, files: Files) -> None:
    """Deal the levels' families into splits, and check that each has enough of them."""
    levels = files.read(artifacts.LEVELS)
    threshold = config.threshold
    shares = {"test": config.split.test_share, "validation": config.split.validation}
    guaranteed = threshold.rule == "guaranteed"
    remainder = 1 - sum(shares.values())
    shares["calibration"] = remainder * threshold.calibration_share if guaranteed else 0.0
    rows = splitting.split(levels, shares, config.seed, rotation=config.split.fold * shares["test"])
    parts = {name: levels[rows[name]] for name in artifacts.SPLITS}

    shares["train"] = 1 - sum(shares.values())
    for name in ("test", "validation", "train"):
        if config.data.has_lookalikes and config.data.fresh_levels != 0:  # they will supply both classes
            _require_rows(name, parts[name], levels, min(shares["test"], shares["validation"], shares["train"]))
            continue
        for solvable in (False, True):
            _require(f"the {name} split", splitting.FEWEST_OF_A_CLASS, solvable, parts[name], levels, shares[name])
    if guaranteed and threshold.max_fpr:
        needed = negatives_needed(threshold.max_fpr, threshold.confidence)
        promise = f"to guarantee an FPR of {percent(threshold.max_fpr)} at {percent(threshold.confidence)} confidence"
        calibration = splitting.one_of_each_family(parts["calibration"])
        everything = splitting.one_of_each_family(levels)
        _require(f"{promise}, the calibration split", needed, False, calibration, everything, shares["calibration"])

    for name, part in parts.items():
        files.write(artifacts.SPLITS[name], part)


def _require_rows(split: str, part: Levels, whole: Levels, smallest_share: float) -> None:
    if len(part) < _FEWEST_ROWS:
        raise DataError(
            f"the {split} split needs {_FEWEST_ROWS} levels and has {len(part)}. That takes at least "
            f"{math.ceil(_FEWEST_ROWS / smallest_share):,} rows that are not shifts, flips or turns of each other; "
            f"the file has {len(splitting.one_of_each_family(whole)):,}."
        )


def _require(what: str, needed: int, solvable: bool, part: Levels, whole: Levels, share: float) -> None:
    found = int(np.count_nonzero(part.labels == solvable))
    total = int(np.count_nonzero(whole.labels == solvable))
    if found < needed:
        kind = "solvable" if solvable else "unsolvable"
        raise DataError(
            ("the data have only one class: " if not total else "")
            + f"{what} needs {needed:,} {kind} levels and has {found:,}. "
            f"That takes about {math.ceil(needed / share):,} distinct {kind} levels in all; there are {total:,}."
        )
