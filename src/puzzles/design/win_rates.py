"""Designs levels that a model predicts players will win at a chosen rate.

The search never sees the model, because it would exploit the model's errors. It aims at a difficulty in bits, on boards
as full as the model's own levels, and the model only decides which results to keep.
"""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ...errors import ConfigError, NoLevelError
from ...game.board import OBSTACLE, Board, Boards, is_black, is_white
from ...game.difficulty.rating import rate
from ...game.shapes import bounding_boxes, shape_name
from ...game.solver.api import Budget, solve_boards
from ...game.symmetry import has_near_copy
from ...runtime.parallel import map_chunks
from .attempts import Design, attempt, finished
from .brief import Brief, parse_range

if TYPE_CHECKING:
    from ...bundle.predictor import Bundle

_PATTERNS_DRAWN = 600
_PATTERNS_KEPT = 60
_MOST_PIECES = 14  # the most black pieces to ask for; a fuller level is slow to measure
_ROUND = 8  # designs between two corrections of the bits
_PATIENCE = 16  # give up after this many rounds in a row find no new level
_BITS_A_RATE = 5.0  # bits added to the target difficulty per unit of error in the win rate
_BITS_RANGE = (0.0, 20.0)
_HALF_WIDTH = 0.05  # of the range around a single rate


class RateRange(NamedTuple):
    """A target range of win rates, as fractions from 0 to 1."""

    low: float
    high: float

    @classmethod
    def parse(cls, name: str, text: str) -> Self:
        """Parse a range of win rates, such as "0.3-0.45" or "30-45%", in either order. One rate r means r ± 0.05."""
        scale = 100 if "%" in text else 1
        first, second = parse_range(name, text.replace("%", ""))
        low, high = sorted(end / scale for end in (first, first if second is None else second))
        if not 0 <= low <= high <= 1:
            raise ConfigError(f"{name} takes shares from 0 to 1, such as 0.3-0.45 or 30-45%, not {text!r}")
        return cls(low, high) if low < high else cls(max(low - _HALF_WIDTH, 0), min(low + _HALF_WIDTH, 1))

    def __str__(self) -> str:
        return f"{self.low:g} to {self.high:g}"

    def holds(self, rates: NDArray[np.float64]) -> NDArray[np.bool_]:
        """Return a mask of the rates that are in range, both exactly and after rounding to four decimals for output."""
        return (np.minimum(rates, rates.round(4)) >= self.low) & (np.maximum(rates, rates.round(4)) <= self.high)


def design_for_win_rate(
    model: "Bundle",
    wanted: RateRange,
    wishes: Mapping[str, Any],
    seed: int,
    apart: int = 1,
    earlier: Boards | None = None,
    threads: int | None = None,
) -> Iterator[tuple[Design, float]]:
    """Yield (level, predicted win rate) for new levels whose win rate is in the `wanted` range, without end.

    Raise `NoLevelError` once many searches in a row find nothing. `wishes` are fields of `Brief`. The other fields are
    copied from levels that the model's generator makes.
    """
    middle = (wanted.low + wanted.high) / 2
    patterns = _patterns(model, middle, wishes, seed, threads)
    to_avoid = np.empty((0, 64), np.uint8) if earlier is None else earlier
    correction = 0.0
    nearest = np.inf
    searches = idle_rounds = 0
    while idle_rounds < _PATIENCE:
        chosen = [patterns[number % len(patterns)] for number in range(searches, searches + _ROUND)]
        briefs = [Brief(float(np.clip(bits + correction, *_BITS_RANGE).round(2)), **fields) for bits, fields in chosen]
        found = _designs(briefs, seed, searches, threads)
        searches += _ROUND
        idle_rounds += 1
        if not found:  # these bits are out of reach
            correction -= 1
            continue
        rates = model.win_rates(np.array([board for board, _ in found]), threads)
        correction += _BITS_A_RATE * (rates.mean() - middle)
        nearest = min(nearest, *rates, key=lambda each: abs(each - middle))
        for (board, design), win_rate, fits in zip(found, rates.tolist(), wanted.holds(rates), strict=True):
            if fits and not has_near_copy(board, to_avoid, apart):
                to_avoid = np.vstack([to_avoid, board])
                idle_rounds = 0
                yield design, win_rate
    outcome = f"The nearest was {nearest:.2f}" if np.isfinite(nearest) else "No level met the other wishes"
    raise NoLevelError(
        f"found no new level with a win rate of {wanted} in {_PATIENCE * _ROUND} searches. {outcome}; "
        "try a wider range, another board or other pieces"
    )


def _designs(briefs: list[Brief], seed: int, start: int, threads: int | None) -> list[tuple[Board, Design]]:
    def search(rows: slice) -> list[tuple[Board, Design]]:
        brief = briefs[rows.start]
        boards, distances = attempt(brief, seed, start + rows.start, 1, threads=1)
        return [(boards[0], design) for design in finished(boards[distances == 0], brief, 1) if design]

    return [pair for pairs in map_chunks(search, len(briefs), 1, threads) for pair in pairs]


def _patterns(
    model: "Bundle", middle: float, wishes: Mapping[str, Any], seed: int, threads: int | None
) -> list[tuple[float, dict[str, Any]]]:
    """Return the kinds of level to design, each as a difficulty in bits and wishes such as its board and pieces.

    They are copied from the generated levels whose predicted win rates are nearest to `middle`.
    """
    generator = model.generator.on_boards({wishes["shape"]: 1}) if "shape" in wishes else model.generator
    boards = generator.generate(_PATTERNS_DRAWN, seed)
    is_slow = (is_white(boards).sum(axis=1) > 1) | (is_black(boards).sum(axis=1) > _MOST_PIECES)
    boards = boards[np.argsort(is_slow, kind="stable")]
    boards = boards[solve_boards(boards, threads, budget=Budget(2000, pairing_search=False)).solvable]
    boards = boards[: _PATTERNS_DRAWN // 3]
    boards = boards[np.argsort(abs(model.win_rates(boards, threads) - middle), kind="stable")[:_PATTERNS_KEPT]]
    patterns = []
    for board, rating in zip(boards, rate(boards, np.ones(len(boards), np.bool_), threads=threads), strict=True):
        pieces = min(int(is_black(board).sum()), _MOST_PIECES)
        obstacles = int((board == OBSTACLE).sum())
        fields: dict[str, Any] = {
            "shape": shape_name(*bounding_boxes(board[np.newaxis])[0].tolist()),
            "kinds": generator.kinds,
            "pieces": (pieces, pieces + 1),
            "obstacles": (0 if wishes.get("tidy") else max(obstacles - 1, 0), obstacles + 1),
        }
        with suppress(ConfigError):  # it doesn't go with the wishes
            Brief(0, **fields | dict(wishes))
            patterns.append((max((rating.bits or 0) - 0.5, 0), fields | dict(wishes)))
    return patterns or [(2.0, dict(wishes))]
