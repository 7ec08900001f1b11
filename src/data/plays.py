"""Players' attempts at levels, and how to adjust their results to a player of average skill.

The model is Rasch's: the log-odds of a win are the player's skill less the level's difficulty.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ..game.board import Boards, Flags
from ..game.kernels.bits import Words
from ..game.symmetry import board_ids, family_keys, is_among
from .names import BLANK, Names

Numbers = NDArray[np.float64]

NO_PLAYER = BLANK

_ENOUGH_ATTEMPTS = 25  # the most that one level can weigh, so that its quirks don't dominate training
_ROWS_AN_ATTEMPT = 2  # so that rounding to whole rows adds little noise


def worth(attempts: NDArray[Any]) -> Numbers:
    """Return the training weight of a level that has this many attempts. Each further attempt adds less."""
    return np.asarray(attempts / (1 + attempts / _ENOUGH_ATTEMPTS))


@dataclass(frozen=True)
class Attempts:
    """Players' attempts at a set of distinct levels. Each attempt has a result and its player's estimated skill."""

    boards: Boards
    levels: NDArray[np.int32]  # for each attempt, its place in `boards`
    won: Flags
    skills: NDArray[np.float32]  # for each attempt, its player's skill

    def __len__(self) -> int:
        return len(self.boards)

    def __getitem__(self, levels: NDArray[Any]) -> Self:
        boards = self.boards[levels]
        places = np.full(len(self.boards), -1, np.int32)
        places[levels] = np.arange(len(boards))
        is_kept = places[self.levels] >= 0
        return type(self)(boards, places[self.levels[is_kept]], self.won[is_kept], self.skills[is_kept])

    def joined(self, other: Self) -> Self:
        """Return these attempts plus those of `other`, skipping any level of `other` that is already in this set."""
        other = other.without(family_keys(self.boards))
        return type(self)(
            np.concatenate([self.boards, other.boards]),
            np.concatenate([self.levels, other.levels + len(self)]),
            np.concatenate([self.won, other.won]),
            np.concatenate([self.skills, other.skills]),
        )

    def on(self, boards: Boards) -> Self:
        """Return only the attempts on `boards`, each of which must be one of `self.boards`."""
        return self[places_of(boards, self.boards)]

    def without(self, families: Words) -> Self:
        """Drop the levels whose key is in `families`, with their attempts. Shifts, flips and rotations share a key."""
        return self[~is_among(family_keys(self.boards), families)]

    def only(self, attempts: Flags) -> Self:
        """Return the attempts that the mask selects. Levels that are left with no attempt are dropped."""
        kept = type(self)(self.boards, self.levels[attempts], self.won[attempts], self.skills[attempts])
        return kept[kept.counts > 0]

    def total(self, values: NDArray[Any]) -> Numbers:
        """Return, for each level, the sum of `values` over its attempts. `values` has a number for each attempt."""
        return np.asarray(np.bincount(self.levels, values, len(self.boards)))

    @cached_property
    def counts(self) -> NDArray[np.intp]:
        """How many attempts each level has."""
        return np.bincount(self.levels, minlength=len(self.boards))

    def by_an_average_player(self, most_rows: int, seed: int) -> tuple[NDArray[np.intp], Flags]:
        """Resample the attempts as if an average player had made them all. Return each row's level and result.

        A win is weighted by exp(-skill / 2) and a loss by exp(skill / 2), which cancels the skill in the odds. So any
        classifier learns from these rows what it would learn with the skill as an offset.
        """
        weights = _weights(self.won, self.skills)
        copies = min(_ROWS_AN_ATTEMPT, most_rows / worth(self.counts).sum()) * worth(self.counts) / self.counts
        wanted = np.column_stack([self.total(weights * ~self.won), self.total(weights * self.won)]) * copies[:, None]
        rows = (wanted + np.random.default_rng(seed).random(wanted.shape)).astype(int)  # rounded up or down by chance
        levels, won = np.divmod(np.repeat(np.arange(rows.size), rows.ravel()), 2)
        return levels, won.astype(bool)


@dataclass(frozen=True)
class PlayLog:
    """A log of attempts at levels: each one's level, whether it was won, and an anonymous player number."""

    boards: Boards
    levels: NDArray[np.int32]
    won: Flags
    players: NDArray[np.int32]  # from 0, or `NO_PLAYER`

    @classmethod
    def of(cls, boards: Boards, levels: NDArray[Any], won: Flags, names: NDArray[Any]) -> Self:
        """Build a log, replacing each player's name with a number. A blank name becomes `NO_PLAYER`."""
        return cls(boards, levels.astype(np.int32), won, Names.of(names).numbers.astype(np.int32))

    def only(self, attempts: Flags) -> Self:
        """Return the attempts that the mask selects. The levels and the players keep their numbers."""
        return type(self)(self.boards, self.levels[attempts], self.won[attempts], self.players[attempts])


def places_of(boards: Boards, among: Boards) -> NDArray[np.intp]:
    """Return the index of each board in `among`, which must hold each of them exactly once."""
    order = np.argsort(board_ids(among))
    return np.asarray(order[board_ids(among).searchsorted(board_ids(boards), sorter=order)])


def _weights(won: Flags, skills: NDArray[Any]) -> Numbers:
    return np.asarray(np.exp(np.where(won, -skills, skills) / 2))
