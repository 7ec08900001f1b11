"""Boards with their labels, in the form that the steps of a training run pass to each other."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from typing import Any, Literal, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..game.board import Boards, Flags
from ..game.kernels.bits import Words
from ..game.symmetry import family_keys, is_among
from ..runtime.files import digest

LabelMode: TypeAlias = Literal["correct", "given", "audit", "solver"]

OWN_LABELS = ("given", "audit")  # the modes that keep a file's labels even where the solver disagrees
MAX_DISPUTED_SHARE = 0.2


@dataclass(frozen=True)
class Levels:
    """An array of boards with their solvability labels. Indexing with a mask, indices or a slice selects from both."""

    boards: Boards
    labels: Flags  # True for solvable

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, rows: NDArray[Any] | slice) -> Self:
        return type(self)(*(getattr(self, field.name)[rows] for field in fields(self)))

    @property
    def negatives(self) -> int:
        """The number of unsolvable levels."""
        return int(np.count_nonzero(~self.labels))

    def without(self, families: Words) -> Self:
        """Drop the levels whose key is in `families`. A level shares its key with its shifts, flips and rotations."""
        return self[~is_among(family_keys(self.boards), families)]

    def digest(self) -> str:
        """Return a hash of the boards and labels, which depends on their order."""
        return digest(self.boards, self.labels)

    @staticmethod
    def concatenate(parts: Iterable["Levels"]) -> "Levels":
        """Join several sets of levels into one. Joining no sets gives an empty one."""
        parts = [Levels(np.empty((0, 64), np.uint8), np.empty(0, np.bool_)), *parts]
        boards = np.concatenate([part.boards for part in parts])
        return Levels(boards, np.concatenate([part.labels for part in parts]))


@dataclass(frozen=True)
class DerivedLevels(Levels):
    """Levels that each record the level they were made from.

    Levels with the same origin are correlated, so a confidence interval must treat them as one group.
    """

    origins: Words  # for each level, the family of the level that it was made from, or else its own

    @classmethod
    def originals(cls, levels: Levels) -> Self:
        """Convert plain `Levels` to `DerivedLevels`, with each level as its own origin."""
        return cls(levels.boards, levels.labels, family_keys(levels.boards))

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        """Join several sets of levels into one, and keep each level's origin."""
        levels = Levels.concatenate(parts)
        origins = np.concatenate([np.empty(0, np.uint64), *(part.origins for part in parts)])
        return cls(levels.boards, levels.labels, origins)

    def joined(self, other: Self) -> Self:
        """Return these levels plus those of `other`, except any that match one of `self.origins` up to symmetry."""
        return self.join([self, other.without(self.origins)])
