"""Training data for the player model: positions and their captures, each labelled as winning or losing."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...features.views import PLAY, VIEWS, Tensors
from ...game.board import Boards, Flags, piece_counts
from ...game.captures import Captures
from .playing import policy_places


class Batch(NamedTuple):
    """One training batch for the player network: encoded positions, with the value and policy targets."""

    inputs: Tensors
    winnable: Flags
    places: tuple[NDArray[np.int64], ...]  # each capture's index in the policy's output
    winning: Flags


class Lesson(NamedTuple):
    """A chunk of training data: positions labelled winnable or not, and captures from them labelled winning or not."""

    boards: Boards
    winnable: Flags  # for each board
    captures: Captures
    winning: Flags  # for each capture

    @classmethod
    def concatenate(cls, parts: Iterable["Lesson"]) -> "Lesson":
        """Join several sets of labelled positions into one, renumbering the board that each capture refers to."""
        boards, winnable, captures, winning = zip(*parts, strict=True)
        starts = np.cumsum([0, *map(len, boards)])
        rows = np.concatenate([each.rows + start for each, start in zip(captures, starts, strict=False)])
        moves = np.concatenate([each.moves for each in captures])
        return cls(np.concatenate(boards), np.concatenate(winnable), Captures(rows, moves), np.concatenate(winning))

    @property
    def has_a_trap(self) -> Flags:
        """A mask of the positions that are winnable but have a losing capture. These are the best to train on."""
        return self.winnable & (np.bincount(self.captures.rows[~self.winning], minlength=len(self.boards)) > 0)

    def of(self, rows: NDArray[np.intp]) -> "Lesson":
        """Return the subset of positions at `rows`, in that order, with their captures. `rows` must have no repeats."""
        places = np.full(len(self.boards), -1)
        places[rows] = np.arange(len(rows))
        captures = Captures(places[self.captures.rows], self.captures.moves)
        is_kept = captures.rows >= 0
        return Lesson(self.boards[rows], self.winnable[rows], captures.of(is_kept), self.winning[is_kept])

    def batches(self, size: int, random: np.random.Generator) -> Iterator[Batch]:
        """Yield batches with similar numbers of pieces, since the network pads a batch to its fullest board."""
        by_size = np.argsort(piece_counts(self.boards) + 2 * random.random(len(self.boards)))
        for start in random.permutation(range(0, len(by_size), size)):
            part = self.of(by_size[start : start + size])
            yield Batch(
                VIEWS[PLAY](part.boards), part.winnable, policy_places(part.boards, part.captures), part.winning
            )
