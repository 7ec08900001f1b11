"""Boards with their labels: what flows from one step to the next."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ..game.board import Boards, Flags
from ..game.kernels.bits import Words
from ..game.symmetry import family_keys, is_among
from ..runtime.files import digest


@dataclass(frozen=True)
class Levels:
    """A label for each board. Indexing with a mask, rows or a slice picks from both."""

    boards: Boards
    labels: Flags  # True for solvable

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, rows: NDArray[Any] | slice) -> Self:
        return type(self)(self.boards[rows], self.labels[rows])

    @property
    def negatives(self) -> int:
        """How many are unsolvable."""
        return int(np.count_nonzero(~self.labels))

    def without(self, families: Words) -> Self:
        """Return these levels, less every shift, flip and turn of those with these family keys."""
        return self[~is_among(family_keys(self.boards), families)]

    def digest(self) -> str:
        """Return a hash of the boards and labels, which depends on their order."""
        return digest(self.boards, self.labels)

    @classmethod
    def concatenate(cls, parts: Iterable["Levels"]) -> Self:
        """Join some parts, of which there may be none."""
        parts = [cls(np.empty((0, 64), np.uint8), np.empty(0, np.bool_)), *parts]
        return cls(np.concatenate([part.boards for part in parts]), np.concatenate([part.labels for part in parts]))
