"""Splits labelled levels, and checks that each split has enough of both classes."""

import math

from ...data.splitting import FEWEST_OF_A_CLASS, one_of_each_family
from ...ensemble.intervals import percent
from ...ensemble.thresholds import negatives_needed
from ...errors import DataError
from ..config.schema import Config
from ..steps.dataset import Splits
from ..steps.ingest import IngestedData
from ..steps.split import deal, require, shares_of
from ..workspace import Workspace

_FEWEST_ROWS = 2  # in a split that lookalikes are made from


def split(config: Config, data: IngestedData, workspace: Workspace) -> Splits:
    """Split the levels into training, validation, calibration and test sets. Raise `DataError` if any is too small."""
    workspace.begin("split")
    levels = data.levels
    shares = shares_of(config)
    gets_lookalikes = config.data.has_lookalikes and config.data.fresh_levels != 0  # those will supply both classes
    splits = deal(config, data, [] if gets_lookalikes else [(levels.labels, 0.0), (~levels.labels, 0.0)])

    for name in ("test", "validation", "train"):
        part = getattr(splits, name)
        if not gets_lookalikes:
            require(f"the {name} split", FEWEST_OF_A_CLASS, False, part, levels, shares[name])
            require(f"the {name} split", FEWEST_OF_A_CLASS, True, part, levels, shares[name])
        elif len(part) < _FEWEST_ROWS:
            rows = math.ceil(_FEWEST_ROWS / min(filter(None, shares.values())))
            raise DataError(
                f"the {name} split needs {_FEWEST_ROWS} levels and has {len(part)}. That takes about {rows:,} rows "
                f"that are not shifts, flips or turns of each other; the file has {len(one_of_each_family(levels)):,}."
            )

    threshold = config.threshold
    if threshold.rule == "guaranteed" and threshold.max_fpr:
        needed = negatives_needed(threshold.max_fpr, threshold.confidence)
        promise = f"to guarantee an FPR of {percent(threshold.max_fpr)} at {percent(threshold.confidence)} confidence"
        calibration, whole = one_of_each_family(splits.calibration), one_of_each_family(levels)
        require(f"{promise}, the calibration split", needed, False, calibration, whole, shares["calibration"])
    return splits
