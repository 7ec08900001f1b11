"""The containers in which a run's levels pass from one pipeline step to the next."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...bundle.manifest import SupportedLevels
from ...data.levels import DerivedLevels, Levels
from ...data.stream import Stream
from ...game.generator import Generator


class Splits(NamedTuple):
    """The input levels, divided into four splits. The calibration split is empty unless the FPR is to be guaranteed."""

    train: Levels
    validation: Levels
    calibration: Levels
    test: Levels

    def sizes(self) -> dict[str, int]:
        """Count the levels of each split that has any."""
        return {name: len(levels) for name, levels in self._asdict().items() if len(levels)}


@dataclass(frozen=True)
class Dataset:
    """A run's training, validation and test levels after augmentation."""

    splits: Splits  # as they were before it
    train: Levels  # the rows that members learn from
    validation: DerivedLevels  # the split's own levels, followed by any fresh ones
    test: DerivedLevels  # likewise
    early_stopping: Levels  # the validation levels that members see as they fit
    early_stopping_rows: NDArray[np.intp]  # where each of those is in `validation`
    stream: Stream  # more training levels, for the networks that ask for them
    generator: Generator  # makes levels like these, and goes into the bundle
    supported: SupportedLevels  # the kinds of level in `train`
