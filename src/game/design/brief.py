"""What a designed level must be."""

import math
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from ...errors import ConfigError
from ..board import parse_kind, parse_square, start_in_words
from ..shapes import Region, regions_of
from ..weights import Kinds, is_weighted, kind_weights

Span: TypeAlias = tuple[int, int]  # fewest and most

MOST_BITS = 64
MOST_EFFORT = 1000
CAREFUL_SHARE = 0.7  # of the bits asked for, so that a level is more than one-move traps

_MOST_PIECES = 14
_KIND_DRAWS = 200  # so weights count to half a percent
_STATES_A_PIECE = 20
_SOLUTIONS_A_PIECE = 8  # with hundreds, a level tends to be one trap and then a free-for-all
_OBSTACLE_SHARES = (0.1, 0.4)


class Goal(NamedTuple):
    """A brief as the search reads it."""

    bits: float
    careful_bits: float
    most_solutions: float
    fewest_pieces: int
    most_pieces: int
    fewest_obstacles: int
    most_obstacles: int
    kind_share: float  # no kind has more than this share of the black pieces, rounded up
    states: int  # to measure a candidate in; one that needs more is passed over, which keeps steps quick
    piece: int  # -1 leaves it to the search
    square: int  # likewise


@dataclass(frozen=True)
class Brief:
    """A request for levels of `bits` to `bits + 1`. The defaults look like the post's levels."""

    bits: float
    unique: bool = False  # exactly one solution
    shape: str = "full"  # a name, or files by ranks such as "4x4"
    piece: str | None = None  # the carry-over piece
    square: str | None = None  # and where it stands
    kinds: Kinds = "NBRQK"
    pieces: Span | None = None  # black ones; by default, at most 14
    obstacles: Span | None = None  # by default, on 10% to 40% of the squares
    effort: int = 1  # multiplies the length of each search

    def __post_init__(self) -> None:
        if not 0 <= self.bits <= MOST_BITS:
            raise ConfigError(f"bits must be from 0 to {MOST_BITS}, not {self.bits:g}")
        if not 1 <= self.effort <= MOST_EFFORT:
            raise ConfigError(f"effort must be from 1 to {MOST_EFFORT:,}, not {self.effort}")
        if not self.regions:
            raise ConfigError(f"no {self.shape} level covers {self.square}; choose another square or shape")
        for name, span, least in (("pieces", self.pieces, 1), ("obstacles", self.obstacles, 0)):
            if span and not least <= span[0] <= span[1]:
                raise ConfigError(f"{name} must run upwards from at least {least}, not from {span[0]} to {span[1]}")
        goal = self.goal
        if 1 + goal.fewest_pieces + goal.fewest_obstacles > self._size:
            raise ConfigError(
                f"a {self.shape} level has {self._size} squares: too few for the white piece, "
                f"{goal.fewest_pieces} black ones and {goal.fewest_obstacles} obstacles"
            )

    def __str__(self) -> str:
        start = start_in_words(self.piece, self.square)
        solutions = " with one solution" if self.unique else ""
        return f"{self.shape} level of {self.bits:g} to {self.bits + 1:g} bits{solutions}{start}"

    @property
    def kind_codes(self) -> list[int]:
        """The list that the search draws kinds from: each kind once, or else as often as its weight asks."""
        weights = kind_weights(self.kinds)
        if not is_weighted(self.kinds):
            return sorted({kind for kind, _ in weights})
        total = sum(weight for _, weight in weights)
        return sorted(kind for kind, weight in weights for _ in range(math.ceil(_KIND_DRAWS * weight / total)))

    @property
    def regions(self) -> list[Region]:
        """The places where such a level can lie."""
        needed = 0 if self.square is None else 1 << parse_square(self.square)
        return [region for region in regions_of(self.shape) if region.squares & needed == needed]

    @property
    def goal(self) -> Goal:
        """Return the search's goal, with every default filled in."""
        pieces = self.pieces or (min(math.ceil(self._size / 4), _MOST_PIECES // 2 + 1), _MOST_PIECES)
        obstacles = self.obstacles or [int(share * self._size) for share in _OBSTACLE_SHARES]
        kinds = self.kind_codes
        return Goal(
            bits=float(self.bits),
            careful_bits=CAREFUL_SHARE * self.bits,
            most_solutions=float(1 if self.unique else _SOLUTIONS_A_PIECE * pieces[0]),
            fewest_pieces=pieces[0],
            most_pieces=min(pieces[1], self._size - 1),
            fewest_obstacles=obstacles[0],
            most_obstacles=min(obstacles[1], self._size - 1 - pieces[0]),
            kind_share=max(1 / 3, 1.5 * max(map(kinds.count, set(kinds))) / len(kinds)),
            states=_STATES_A_PIECE * min(pieces[1], self._size - 1),
            piece=-1 if self.piece is None else parse_kind(self.piece),
            square=-1 if self.square is None else parse_square(self.square),
        )

    @property
    def looser_goal(self) -> Goal:
        """Return a goal for wide-open levels: it allows far more states, and more solutions if it may."""
        goal = self.goal
        return goal._replace(most_solutions=1.0 if self.unique else math.inf, states=50 * goal.states)

    @property
    def _size(self) -> int:
        return self.regions[0].squares.bit_count()
