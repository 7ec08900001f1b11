"""Random levels, as Endless mode makes them. Level i of a seed is the same however a batch is divided."""

from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..errors import ConfigError, hint
from .bits import NOTHING, Bitboard, Words, bit, count, each, fraction, scramble
from .board import BLACK, BOUNDARY, EMPTY, OBSTACLE, WHITE, Board, Boards, parse_kind, parse_square
from .jit import helper, kernel
from .shapes import REGIONS


@dataclass(frozen=True)
class Generator:
    """A distribution of levels. The defaults match the published game's share of unsolvable ones."""

    shapes: dict[str, float] = field(default_factory=lambda: {"quad": 0.22, "rectangle": 0.38, "full": 0.40})
    obstacle_share: tuple[float, float] = (0.10, 0.35)
    black_share: tuple[float, float] = (0.25, 0.50)
    white_pieces: tuple[int, int] = (1, 1)
    kinds: str = "NBRQK"
    piece: str | None = None  # the carry-over piece
    square: str | None = None  # and where it stands

    def __post_init__(self) -> None:
        known_shapes = {region.shape for region in REGIONS}
        for shape in self.shapes.keys() - known_shapes:
            raise ConfigError(f"unknown shape {shape!r}. {hint(shape, known_shapes)}")
        if not all(0 <= weight < np.inf for weight in self.shapes.values()) or not any(self.shapes.values()):
            raise ConfigError("shape weights can't be negative, and one must be above 0")
        for name, (low, high) in {"obstacle_share": self.obstacle_share, "black_share": self.black_share}.items():
            if not 0 <= low <= high <= 1:
                raise ConfigError(f"{name} must be [low, high] within 0 and 1, not [{low}, {high}]")
        if not 1 <= self.white_pieces[0] <= self.white_pieces[1] <= 8:
            raise ConfigError(f"white_pieces must be [low, high] within 1 and 8, not {list(self.white_pieces)}")
        if not self.kinds:
            raise ConfigError("kinds needs at least one piece letter")
        for letter in self.kinds:
            parse_kind(letter)
        if self.piece is not None:
            parse_kind(self.piece)
        if not self._region_weights().any():
            raise ConfigError(f"no level shape covers {self.square}; Endless levels lie within b2 to g7")

    def __hash__(self) -> int:
        return hash((self.kinds, self.piece, self.square, *self.shapes.items()))  # the other fields may be lists

    def generate(self, levels: int, seed: int, start: int = 0) -> Boards:
        """Levels number `start` to `start + levels - 1` of the seed's endless sequence."""
        if levels < 0 or not 0 <= seed < 2**64:
            raise ConfigError("the count and the seed can't be negative, and the seed must fit in 64 bits")
        boards = np.full((levels, 64), BOUNDARY, np.uint8)
        _generate_levels(np.uint64(seed), start, *_recipe(self), boards)
        return boards

    def starting_with(self, piece: str | None, square: str | None) -> "Generator":
        """This generator, with another carry-over piece and square."""
        return _variant(self, None, piece, square)

    def with_one_shape(self, random: np.random.Generator) -> "Generator":
        """This generator, held to a shape that is drawn by its weights."""
        drawn = _recipe(self).cumulative_weights.searchsorted(random.random(), side="right")
        return _variant(self, REGIONS[drawn].shape, self.piece, self.square)

    def _region_weights(self) -> NDArray[np.float64]:
        """Each shape's weight, divided among its regions that hold the carry-over square."""
        needed = 0 if self.square is None else 1 << parse_square(self.square)
        shapes = [region.shape if region.squares & needed == needed else "" for region in REGIONS]
        return np.array([self.shapes.get(shape, 0.0) / shapes.count(shape) for shape in shapes])


class _Recipe(NamedTuple):
    regions: Words
    cumulative_weights: NDArray[np.float64]
    ranges: NDArray[np.float64]
    kinds: NDArray[np.uint8]
    carried_kind: int
    carried_square: int


# Working these two out takes longer than making the 50 levels that the picker asks for.
@lru_cache(1024)
def _recipe(generator: Generator) -> _Recipe:
    weights = generator._region_weights().cumsum()
    return _Recipe(
        regions=np.array([region.squares for region in REGIONS], np.uint64),
        cumulative_weights=weights / weights[-1],
        ranges=np.array([generator.obstacle_share, generator.black_share, generator.white_pieces], np.float64),
        kinds=np.array([parse_kind(letter) for letter in generator.kinds], np.uint8),
        carried_kind=-1 if generator.piece is None else parse_kind(generator.piece),
        carried_square=-1 if generator.square is None else parse_square(generator.square),
    )


@lru_cache(1024)
def _variant(generator: Generator, shape: str | None, piece: str | None, square: str | None) -> Generator:
    return replace(generator, shapes={shape: 1.0} if shape else generator.shapes, piece=piece, square=square)


@kernel
def _generate_levels(
    seed: np.uint64,
    start: int,
    regions: Words,
    cumulative_weights: NDArray[np.float64],
    ranges: NDArray[np.float64],  # [low, high] for obstacles, black pieces and white pieces
    kinds: NDArray[np.uint8],
    carried_kind: int,
    carried_square: int,
    boards: Boards,
) -> None:
    for row in range(len(boards)):
        board = boards[row]
        random = scramble(scramble(seed) + np.uint64(start + row))
        region = 0
        while fraction(random) >= cumulative_weights[region]:
            region += 1
        free = regions[region]
        size = count(free)
        for square in each(free):
            board[square] = EMPTY

        random, whites = _uniform(random, ranges[2, 0], ranges[2, 1] + 1)
        random, blacks = _uniform(random, ranges[1, 0] * size, ranges[1, 1] * size)
        random, obstacles = _uniform(random, ranges[0, 0] * size, ranges[0, 1] * size)
        random, taken = _scatter(board, random, free if carried_square < 0 else bit(carried_square), 1, WHITE, kinds)
        if carried_kind >= 0:
            for square in each(taken):
                board[square] = WHITE + carried_kind
        for cell, number in (
            (WHITE, int(whites) - 1),
            (BLACK, max(1, int(blacks + 0.5))),
            (OBSTACLE, int(obstacles + 0.5)),
        ):
            free &= ~taken
            random, taken = _scatter(board, random, free, number, cell, kinds)


@helper
def _uniform(random: np.uint64, low: float, high: float) -> tuple[np.uint64, float]:
    random = scramble(random)
    return random, low + fraction(random) * (high - low)


@helper
def _scatter(
    board: Board, random: np.uint64, free: Bitboard, number: int, cell: int, kinds: NDArray[np.uint8]
) -> tuple[np.uint64, Bitboard]:
    """Put obstacles, or pieces of one colour, on `number` of the free squares. Returns the squares used."""
    taken = NOTHING
    candidates = count(free)
    for square in each(free):
        random = scramble(random)
        if fraction(random) * candidates < number:
            random = scramble(random)
            board[square] = cell if cell == OBSTACLE else cell + kinds[int(fraction(random) * len(kinds))]
            taken |= bit(square)
            number -= 1
        candidates -= 1
    return random, taken
