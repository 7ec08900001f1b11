"""Divides the levels into training, validation, calibration and test splits, before any augmentation."""

import math
from collections.abc import Sequence

import numpy as np

from ...data import splitting
from ...data.levels import Levels
from ...data.split_keys import GROUP_BY, ORDER_BY, SplitKeys
from ...errors import DataError
from ...game.board import Flags
from ...runtime.progress import say
from ..config.schema import Config
from .dataset import Splits
from .ingest import IngestedData


def shares_of(config: Config) -> dict[str, float]:
    """Return the share of the levels that each split should get."""
    test, validation = config.split.test_share, config.split.validation
    rest = 1 - (test + validation)
    calibration = rest * config.threshold.calibration_share if config.threshold.rule == "guaranteed" else 0.0
    return {"test": test, "validation": validation, "calibration": calibration, "train": rest - calibration}


def deal(config: Config, data: IngestedData, needs: Sequence[tuple[Flags, float]]) -> Splits:
    """Split the levels by time, by stratified sampling or by hash, as the config says.

    `needs` says which kinds of level each split must get when splitting by hash; see `splitting.by_hash`.
    """
    settings = config.split
    by = data.split_keys
    shares = {name: share for name, share in shares_of(config).items() if name != "train"}
    rotation = settings.fold * settings.test_share
    if settings.order_by:
        rows = splitting.by_time(by.keys, by.times, shares)
    elif settings.stratify:
        rows = splitting.stratified(by.keys, data.levels.labels, shares, config.seed, rotation)
    else:
        enough_rows = (np.ones(len(data.levels), np.bool_), 0.5 if settings.group_by else 0.0)
        rows = splitting.by_hash(by.keys, shares, config.seed, rotation, [*needs, enough_rows])

    for name in ("test", "validation", "train"):
        if not len(rows[name]):
            _blame_the_column(name, config, by)
    if settings.order_by:
        spans = [f"  {name}: {by.take(rows[name]).span()}" for name in reversed(rows) if len(rows[name])]
        say("\n".join([f"Split by {settings.order_by}:", *spans]))
    return Splits(**{name: data.levels[rows[name]] for name in rows})


def require(what: str, needed: int, solvable: bool, part: Levels, whole: Levels, share: float) -> None:
    """Raise `DataError` if a split has too few levels of one class. The message says how many the file would need."""
    found = int(np.count_nonzero(part.labels == solvable))
    total = int(np.count_nonzero(whole.labels == solvable))
    if found < needed:
        kind = "solvable" if solvable else "unsolvable"
        raise DataError(
            ("the data have only one class: " if not total else "")
            + f"{what} needs {needed:,} {kind} levels and has {found:,}. "
            f"That takes about {math.ceil(needed / share):,} distinct {kind} levels in all; there are {total:,}."
        )


def _blame_the_column(split: str, config: Config, by: SplitKeys) -> None:
    """Raise `DataError` to explain an empty split, if the `split.group_by` or `split.order_by` column caused it."""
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
