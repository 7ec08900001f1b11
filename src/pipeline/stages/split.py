"""Deals the levels into training, validation, calibration and test splits, before anything is added to them."""

import math

import numpy as np

from ...data import splitting
from ...data.levels import Levels
from ...data.split_keys import GROUP_BY, ORDER_BY, SplitKeys
from ...ensemble.intervals import percent
from ...ensemble.thresholds import negatives_needed
from ...errors import DataError
from ...game.board import Flags
from ...runtime.progress import say
from .. import artifacts
from ..config.schema import Config
from ..engine.artifact import Files
from ..engine.stage import stage

_FEWEST_ROWS = 2  # in a split that lookalikes are made from
_FEWEST_FOR_WIN_RATES = 5


@stage(
    settings=["seed", "split", "threshold", "data.has_lookalikes", "data.fresh_levels", "data.target"],
    inputs=[artifacts.LEVELS, artifacts.SPLIT_KEYS],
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
    is_widened = config.data.has_lookalikes and config.data.fresh_levels != 0  # they will supply both classes
    is_for_win_rates = config.data.target == "win_rate"
    split_keys = files.read(artifacts.SPLIT_KEYS)
    if is_for_win_rates:
        needs = [(levels.labels, 0.5)]
    else:
        needs = [] if is_widened else [(levels.labels, 0.0), (~levels.labels, 0.0)]
    needs.append((np.ones(len(levels), np.bool_), 0.5 if config.split.group_by else 0.0))
    rows = _dealt(config, split_keys, levels, shares, needs)
    parts = {name: levels[rows[name]] for name in artifacts.SPLITS}

    shares["train"] = 1 - sum(shares.values())
    for name in ("test", "validation", "train"):
        if not len(parts[name]):
            _blame_the_column(name, config, split_keys)
        if is_for_win_rates:
            _require(f"the {name} split", _FEWEST_FOR_WIN_RATES, True, parts[name], levels, shares[name] / 2)
            continue
        if is_widened:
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

    if config.split.order_by:
        spans = [f"  {name}: {split_keys.take(rows[name]).span()}" for name in reversed(shares) if len(rows[name])]
        say("\n".join([f"Split by {config.split.order_by}:", *spans]))
    for name, part in parts.items():
        files.write(artifacts.SPLITS[name], part)


def _dealt(
    config: Config, by: SplitKeys, levels: Levels, shares: splitting.Shares, needs: list[tuple[Flags, float]]
) -> splitting.Splits:
    rotation = config.split.fold * shares["test"]
    if config.split.order_by:
        return splitting.by_time(by.keys, by.times, shares)
    if config.split.stratify:
        return splitting.stratified(by.keys, levels.labels, shares, config.seed, rotation)
    return splitting.by_hash(by.keys, shares, config.seed, rotation, needs)


def _blame_the_column(split: str, config: Config, by: SplitKeys) -> None:
    group, order = config.split.group_by, config.split.order_by
    groups, times = len(np.unique(by.keys)), len(np.unique(by.times))
    if group and (not order or groups <= times):
        raise DataError(
            f"{GROUP_BY}={group} leaves the {split} split empty. It takes three groups of a few levels each, and the "
            f"file has {groups:,}; groups that share a level count as one."
        )
    if order:
        raise DataError(
            f"{ORDER_BY}={order} leaves the {split} split empty. Levels that first appear at the same time stay "
            f"together, and the file has {times:,} such times, or nearly all its levels share one."
        )


def _require_rows(split: str, part: Levels, whole: Levels, smallest_share: float) -> None:
    if len(part) < _FEWEST_ROWS:
        raise DataError(
            f"the {split} split needs {_FEWEST_ROWS} levels and has {len(part)}. That takes about "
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
