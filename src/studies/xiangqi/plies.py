"""Turns Xiangqi games into one row per move, and measures move-prediction accuracy for models and baselines."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ...ensemble.intervals import proportion
from .records import Record
from .rules.game import Choices, choices_in
from .rules.movegen import BLACK, RED, Board, Moves

Scores = NDArray[np.floating[Any]]  # one for each move of a `Choices`; the highest is the prediction

PHASES = {
    "top1_plies_1_20": (1, 20),
    "top1_plies_21_60": (21, 60),
    "top1_plies_61_on": (61, np.inf),
    "top1": (1, np.inf),
}


class Plies(NamedTuple):
    """One row for each move that was played, with the position before it."""

    boards: Board
    sides: NDArray[np.int8]
    played: Moves
    numbers: NDArray[np.int64]  # from 1 in each game
    results: NDArray[np.float32]  # for the side to move; NaN if the game has none

    @classmethod
    def of(cls, records: Sequence[Record]) -> Self:
        """Build the table of positions and played moves from one or more game records, in order."""
        lengths = [len(record.moves) for record in records]
        numbers = np.concatenate([np.arange(1, length + 1) for length in lengths])
        sides = np.where(numbers % 2, RED, BLACK).astype(np.int8)
        results = np.repeat(np.array([record.result for record in records], np.float32), lengths) * sides
        boards = np.concatenate([record.boards() for record in records])
        return cls(boards, sides, np.concatenate([record.moves for record in records]), numbers, results)


def accuracy(records: Sequence[Record], score: Callable[[Record, Plies, Choices], Scores]) -> dict[str, Any]:
    """How often the best-scored legal move is the one that was played. Tied moves share the credit."""
    credits = []
    numbers = []
    for record in records:
        plies = Plies.of([record])
        choices = choices_in(plies.boards, plies.sides)
        scores = score(record, plies, choices)
        is_best = scores == np.maximum.reduceat(scores, choices.starts)[choices.owners]
        is_played = choices.moves == plies.played[choices.owners]
        tied_for_best = np.bincount(choices.owners, is_best)
        credits.append(is_best[is_played] / tied_for_best)
        numbers.append(plies.numbers)
    credit = np.concatenate(credits)
    number = np.concatenate(numbers)
    figures: dict[str, Any] = {}
    for name, (first, last) in PHASES.items():
        phase = credit[(first <= number) & (number <= last)]
        figures |= proportion(name, round(phase.sum()), len(phase))
    return figures


def random_legal(_record: Record, _plies: Plies, choices: Choices) -> Scores:
    """The baseline of a random guess: all legal moves tie."""
    return np.zeros(len(choices.moves))


class Book:
    """An opening-book baseline: it prefers the move most often played in this position, or else after the last move."""

    _WEIGHTS = np.random.default_rng(0).integers(2**63, size=91)

    def __init__(self, records: Sequence[Record]) -> None:
        plies = Plies.of(records)
        self._counts = [np.unique(context + plies.played, return_counts=True) for context in self._contexts(plies)]

    def _contexts(self, plies: Plies) -> list[NDArray[np.int64]]:
        """Return each ply's keys into the three move-count tables: by position, by previous move, and overall."""
        position = plies.sides * self._WEIGHTS[90]
        for square in range(90):
            position += plies.boards[:, square] * self._WEIGHTS[square]
        last_move = np.where(plies.numbers > 1, np.roll(plies.played, 1), 0).astype(np.int64)
        return [position, last_move * 8100, np.zeros_like(last_move)]

    def __call__(self, _record: Record, plies: Plies, choices: Choices) -> Scores:
        scores = np.zeros(len(choices.moves))
        for context, (keys, counts) in zip(self._contexts(plies), self._counts, strict=True):
            wanted = context[choices.owners] + choices.moves
            at = np.searchsorted(keys, wanted).clip(max=len(keys) - 1)
            scores = scores * 2**17 + np.where(keys[at] == wanted, counts[at], 0).clip(max=2**17 - 1)
        return scores
