"""The requirements for a designed level (`Brief`), and their numeric form for the compiled search (`Goal`)."""

import math
import re
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np

from ...errors import ConfigError
from ...game.board import KIND_NAMES, parse_kind, parse_square, start_in_words
from ...game.difficulty.squads import LARGEST_SQUAD
from ...game.shapes import Region, regions_of
from ...game.solver.routes import FAR, MAX_MOVES
from ...game.weights import Kinds, is_weighted, kind_weights

Span: TypeAlias = tuple[int, int]  # fewest and most

MOST_BITS = 64
MOST_EFFORT = 1000
LONGEST_WALK = 3  # moves from one capture to the next, that one included, in a tidy level's shortest solutions
CAREFUL_SHARE = 0.7  # careful bits must reach this share of the bits, so that not every trap is a one-move one

_MOST_PIECES = 14
_KIND_DRAWS = 200  # the length of the list that kinds are drawn from, so weights are accurate to 0.5%
_STATES_A_PIECE = 20
_STATES_A_TEAM_MATE = 6  # each multiplies the states that a candidate may take
_SOLUTIONS_A_PIECE = 8  # with hundreds, a level tends to be one trap and then a free-for-all
_OBSTACLE_SHARES = (0.1, 0.4)
_PIECES_A_MOVE = 0.6  # the fewest by default, which leaves room for quiet moves
_NUMBER = r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_RANGE = re.compile(rf"\s*([-+]?{_NUMBER})\s*(?:(?:[-–—:]|\.\.|to)\s*({_NUMBER})\s*)?")


def parse_range(name: str, text: str) -> tuple[float, float | None]:
    """Parse a number or a range, such as "10", "8-12" or "3.5-4", into (low, high). A single number has high None."""
    numbers = _RANGE.fullmatch(text)
    if "," in text:
        raise ConfigError(f"{name} takes a decimal point and a dash, such as 1.5 or 1-5, not the comma in {text!r}")
    if not numbers:
        raise ConfigError(f"{name} takes a number or a range, such as 10 or 8-12, not {text!r}")
    return float(numbers[1]), float(numbers[2]) if numbers[2] else None


def parse_span(name: str, text: str) -> Span:
    """Parse a range of integers, such as "8-12", into (low, high). A single number n gives (n, n)."""
    fewest, most = parse_range(name, text.replace(",", "-"))
    most = fewest if most is None else most
    if not (fewest.is_integer() and most.is_integer()):
        raise ConfigError(f"{name} takes whole numbers, such as 10 or 8-12, not {text!r}")
    return int(fewest), int(most)


class Goal(NamedTuple):
    """A level's design requirements (a `Brief`) as plain numbers, with defaults filled in, for the compiled search."""

    bits: float
    careful_bits: float
    most_solutions: float
    fewest_pieces: int
    most_pieces: int
    fewest_obstacles: int
    most_obstacles: int
    kind_share: float  # no kind has more than this share of the black pieces, rounded up
    states: int  # the budget for measuring a candidate; one that needs more is skipped
    piece: int  # -1 leaves it to the search
    square: int  # where White starts; -1 leaves it to the search
    most_bits: float
    fewest_moves: int
    most_moves: int  # `FAR` if any number will do
    used_kind: int  # or -1
    white_pieces: int
    is_tidy: bool
    spare_walls: bool
    becomes: bool  # the used kind must be captured first
    last_kind: int = -1  # the kind that a shortest solution should end on; each tidy search draws its own


@dataclass(frozen=True)
class Brief:
    """The requirements for a designed level: a difficulty from `bits` up to `most_bits`, and optional constraints.

    The defaults give levels like those in the original blog post.
    """

    bits: float
    unique: bool = False  # exactly one solution
    shape: str = "full"  # a name, or files by ranks such as "4x4"
    piece: str | None = None  # White's starting piece, carried over from the previous level
    square: str | None = None  # White's starting square
    kinds: Kinds = "NBRQK"
    pieces: Span | None = None  # black ones; by default, at most 14
    obstacles: Span | None = None  # by default, on 10% to 40% of the squares
    effort: int = 1  # multiplies the length of each search
    most_bits: float | None = None  # by default, one more than `bits`
    moves: Span | None = None  # of the shortest solution
    uses: str | None = None  # a kind of piece that White must capture with in every solution
    white_pieces: int = 1  # each of which is needed
    tidy: bool = False  # no piece or wall is needless, no walk is long, and White `becomes` the kind that it `uses`
    spare_walls: bool = False  # lets a tidy level have needless walls, which is far easier to find
    becomes: bool = False  # White must become the `uses` kind by a capture; starting as that kind is not enough

    def __post_init__(self) -> None:
        if not 0 <= self.bits <= MOST_BITS:
            raise ConfigError(f"bits must be from 0 to {MOST_BITS}, not {self.bits:g}")
        if not self.bits < self.bits_range[1]:
            raise ConfigError(f"bits must run upwards, such as 3-3.5, not from {self.bits:g} to {self.most_bits:g}")
        if not 1 <= self.white_pieces <= LARGEST_SQUAD:
            raise ConfigError(f"a designed level has 1 to {LARGEST_SQUAD} white pieces, not {self.white_pieces}")
        if self.white_pieces > 1 and (self.piece or self.square):
            raise ConfigError("a carry-over start is for one white piece; leave out the piece and the square")
        if not 1 <= self.effort <= MOST_EFFORT:
            raise ConfigError(f"effort must be from 1 to {MOST_EFFORT:,}, not {self.effort}")
        if not self.regions:
            raise ConfigError(f"no {self.shape} level covers {self.square}; choose another square or shape")
        for name, span, least in (
            ("pieces", self.pieces, 1),
            ("obstacles", self.obstacles, 0),
            ("moves", self.moves, 1),
        ):
            if span and np.shape(span) != (2,):
                raise ConfigError(f"{name} takes the fewest and the most, such as (8, 12), not {span!r}")
            if span and not least <= span[0] <= span[1]:
                raise ConfigError(f"{name} must run upwards from at least {least}, not from {span[0]} to {span[1]}")
        goal = self.goal
        if self.pieces and self.pieces[1] < self.white_pieces:
            raise ConfigError(f"each of {self.white_pieces} white pieces needs a black one to capture; allow more")
        if goal.fewest_pieces > goal.most_moves:
            raise ConfigError(f"it takes over {goal.most_moves} moves to capture {goal.fewest_pieces} black pieces")
        if self.white_pieces + goal.fewest_pieces + goal.fewest_obstacles > self._size:
            raise ConfigError(
                f"a {self.shape} level has {self._size} squares: too few for White, "
                f"{goal.fewest_pieces} black pieces and {goal.fewest_obstacles} obstacles"
            )

    def __str__(self) -> str:
        fewest_bits, most_bits = self.bits_range
        parts = [
            "tidy " if self.tidy else "",
            f"{self.shape} level of {fewest_bits:g} to {most_bits:g} bits",
            f" and {self.moves[0]} to {self.moves[1]} moves" if self.moves else "",
            " with one solution" if self.unique else "",
            f" for {self.white_pieces} white pieces" if self.white_pieces > 1 else "",
            start_in_words(self.piece, self.square),
            f" that uses a {KIND_NAMES[parse_kind(self.uses)]}" if self.uses else "",
        ]
        return "".join(parts)

    @property
    def bits_range(self) -> tuple[float, float]:
        """The lowest difficulty that is allowed, and the upper limit, which is excluded."""
        return float(self.bits), float(self.bits + 1 if self.most_bits is None else self.most_bits)

    @property
    def kind_codes(self) -> list[int]:
        """The piece kinds that the design search samples from. Weighted kinds are repeated in proportion to weight."""
        weights = kind_weights(self.kinds)
        if self.uses and parse_kind(self.uses) not in dict(weights):
            weights.append((parse_kind(self.uses), max(weight for _, weight in weights)))
        if not is_weighted(self.kinds):
            return sorted({kind for kind, _ in weights})
        total = sum(weight for _, weight in weights)
        return sorted(kind for kind, weight in weights for _ in range(math.ceil(_KIND_DRAWS * weight / total)))

    @property
    def regions(self) -> list[Region]:
        """The regions of the 8x8 grid that have the requested shape and contain the starting square, if one is set."""
        needed = 0 if self.square is None else 1 << parse_square(self.square)
        return [region for region in regions_of(self.shape) if region.squares & needed == needed]

    @property
    def goal(self) -> Goal:
        """These requirements as plain numbers for the compiled search, with every default filled in."""
        fewest_moves, most_moves = (min(moves, MAX_MOVES) for moves in self.moves) if self.moves else (0, FAR)
        fewest_pieces = min(math.ceil(self._size / 4), _MOST_PIECES // 2 + 1, math.ceil(_PIECES_A_MOVE * most_moves))
        pieces = self.pieces or (max(fewest_pieces, self.white_pieces), _MOST_PIECES)
        most_pieces = min(pieces[1], self._size - self.white_pieces)
        obstacles = self.obstacles or [int(share * self._size) for share in _OBSTACLE_SHARES]
        if self.tidy and not (self.obstacles or self.spare_walls):  # a tidy level may need no walls
            obstacles = (0, obstacles[1])
        kinds = self.kind_codes
        return Goal(
            bits=float(self.bits),
            careful_bits=CAREFUL_SHARE * self.bits,
            most_solutions=float(1 if self.unique else _SOLUTIONS_A_PIECE * pieces[0]),
            fewest_pieces=pieces[0],
            most_pieces=most_pieces,
            fewest_obstacles=obstacles[0],
            most_obstacles=min(obstacles[1], self._size - self.white_pieces - pieces[0]),
            kind_share=max(1 / 3, 1.5 * max(map(kinds.count, set(kinds))) / len(kinds)),
            states=_STATES_A_PIECE * most_pieces * _STATES_A_TEAM_MATE ** (self.white_pieces - 1),
            piece=-1 if self.piece is None else parse_kind(self.piece),
            square=-1 if self.square is None else parse_square(self.square),
            most_bits=self.bits_range[1],
            fewest_moves=fewest_moves,
            most_moves=most_moves,
            used_kind=parse_kind(self.uses) if self.uses else -1,
            white_pieces=self.white_pieces,
            is_tidy=self.tidy,
            spare_walls=self.spare_walls,
            becomes=self.becomes or self.tidy,
        )

    @property
    def looser_goal(self) -> Goal:
        """The fallback if `goal` is not met: 50 times the state budget, and any number of solutions unless `unique`."""
        goal = self.goal
        return goal._replace(most_solutions=1.0 if self.unique else math.inf, states=50 * goal.states)

    @property
    def _size(self) -> int:
        return self.regions[0].squares.bit_count()
