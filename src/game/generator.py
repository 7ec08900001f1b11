"""Random level generators. For a given seed, level number i is the same however the work is split into batches."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from functools import lru_cache
from typing import Annotated, Any, Protocol

import numpy as np
from pydantic import BeforeValidator, TypeAdapter, ValidationError

from ..errors import ConfigError, hint
from .board import BOUNDARY, Boards, parse_kind, parse_square
from .scattering import Recipe, generate_levels
from .shapes import REGIONS, Region, regions_of
from .variants.rule_set import STANDARD, UNKNOWN, RuleSet
from .weights import Kinds, check_weights, kind_weights, parse_weights

Shapes = Annotated[
    dict[str, float], BeforeValidator(lambda value: parse_weights(value) if type(value) is str else value)
]

DEFAULT_PRESET = "mixed"  # what training uses unless it is told otherwise

_PART_KEYS = (
    "weight",
    "shapes",
    "obstacle_share",
    "black_share",
    "black_fill",
    "white_pieces",
    "kinds",
    "kind_spread",
    "special_squares",
)


class LevelSource(Protocol):
    """The interface of a seeded, endless source of levels. Sources that differ must have different `repr`s."""

    @property
    def squad_share(self) -> float:
        """The fraction of generated levels that have several white pieces. Such levels are far slower to solve."""

    def generate(self, levels: int, seed: int, start: int = 0) -> Boards:
        """Return `levels` boards of the seed's sequence, from index `start`. A source that filters may return fewer."""


@dataclass(frozen=True)
class Generator:
    """A configurable generator of random levels. The defaults match the published game's rate of unsolvable levels."""

    shapes: Shapes = field(default_factory=lambda: {"quad": 0.22, "rectangle": 0.38, "full": 0.40})
    obstacle_share: tuple[float, float] = (0.10, 0.35)
    black_share: tuple[float, float] = (0.25, 0.50)
    white_pieces: tuple[int, int] = (1, 1)
    kinds: Kinds = "NBRQK"
    piece: str | None = None  # White's starting piece, carried over from the previous level
    square: str | None = None  # White's starting square
    black_fill: tuple[float, float] | None = None  # replaces `black_share`: a share of the squares still free
    kind_spread: float = 0.0  # above 0, each level draws its own weights around those of `kinds`
    mix: dict[str, dict[str, Any]] = field(default_factory=dict)  # named parts, each with a `weight` and its own keys
    special_squares: tuple[int, int] | None = None  # how many `o` squares; `under` fills it in from the rules

    def __post_init__(self) -> None:
        check_weights("shape", self.shapes.values())
        for shape in self.shapes:
            regions_of(shape)
        for name in ("obstacle_share", "black_share", "black_fill"):
            low, high = getattr(self, name) or (0, 1)
            if not 0 <= low <= high <= 1:
                raise ConfigError(f"{name} must be [low, high] within 0 and 1, not [{low}, {high}]")
        if not 1 <= self.white_pieces[0] <= self.white_pieces[1] <= 8:
            raise ConfigError(f"white_pieces must be [low, high] within 1 and 8, not {list(self.white_pieces)}")
        if self.special_squares and not 0 <= self.special_squares[0] <= self.special_squares[1] <= 64:
            raise ConfigError(f"special_squares must be [low, high] within 0 and 64, not {list(self.special_squares)}")
        if not 0 <= self.kind_spread <= 3:
            raise ConfigError(f"kind_spread must be from 0 to 3, not {self.kind_spread}")
        kind_weights(self.kinds)
        if self.piece is not None:
            parse_kind(self.piece)
        if not _choices(self):
            raise ConfigError(f"none of these levels' boards covers {self.square}")

    def __hash__(self) -> int:
        return hash((str(self.kinds), self.piece, self.square, *self.shapes, *self.mix))  # the others may be lists

    @property
    def squad_share(self) -> float:
        """The expected fraction of generated levels that have more than one white piece."""
        recipe = _recipe(self)
        fewest, most = recipe.ranges[:, 2].T
        lone_shares = (fewest == 1) / (most - fewest + 1)
        return float(np.diff(recipe.cumulative_weights, prepend=0) @ (1 - lone_shares))

    def generate(self, levels: int, seed: int, start: int = 0) -> Boards:
        """Return levels number `start` to `start + levels - 1` of the seed's endless sequence."""
        check_draw(levels, seed)
        boards = np.full((levels, 64), BOUNDARY, np.uint8)
        recipe = _recipe(self)
        generate_levels(np.uint64(seed), start, *recipe, np.empty(recipe.kinds.shape[1]), boards)
        return boards

    def parts(self) -> list[tuple[float, "Generator"]]:
        """Return (weight, generator) for each component of the mixture. Without a `mix`, return just this generator."""
        if not self.mix:
            return [(1.0, self)]
        parts = list(map(self._part, self.mix))
        check_weights("mix", [weight for weight, _ in parts])
        return [(weight, part) for weight, part in parts if weight]

    def starting_with(self, piece: str | None, square: str | None) -> "Generator":
        """Return a copy whose levels start White as `piece` on `square`. None leaves that choice random."""
        return _starting_with(self, piece, square)

    def under(self, rules: RuleSet) -> "Generator":
        """Return a copy whose levels have the special squares that these rules ask for, unless it sets its own."""
        fewest, most = rules.special_squares
        for _, part in self.parts():
            low, high = part.special_squares or (0, 0)
            if high and not fewest <= max(low, 1) <= high <= most:
                raise ConfigError(
                    f"special_squares is [{low}, {high}], and rules={rules.name} allows [{fewest}, {most}]"
                )
        if rules in (STANDARD, UNKNOWN) or self.special_squares:
            return self
        return replace(self, special_squares=rules.special_squares)

    def on_boards(self, shapes: dict[str, float]) -> "Generator":
        """Return a copy that generates levels on these board shapes, given as {shape: weight}.

        Of a mixture, it keeps only the components that already use one of the shapes, or all of them if none does.
        """
        wanted = {region.squares for shape in shapes for region in regions_of(shape)}
        fitting = {
            name: changes
            for name, changes in self.mix.items()
            if wanted & {region.squares for _, region in _regions(self._part(name)[1])}
        }
        mix = {name: changes | {"shapes": shapes} for name, changes in (fitting or self.mix).items()}
        return replace(self, shapes=shapes, mix=mix)

    def with_kinds(self, kinds: Kinds) -> "Generator":
        """Return a copy that draws its pieces from `kinds`, in every component of a mixture."""
        return replace(self, kinds=kinds, mix={name: changes | {"kinds": kinds} for name, changes in self.mix.items()})

    def with_parts(self, is_wanted: Callable[["Generator"], bool]) -> "Generator | None":
        """Return a copy with only the mixture components that pass `is_wanted`, or None if none does."""
        mix = {name: changes for name, changes in self.mix.items() if is_wanted(self._part(name)[1])}
        return replace(self, mix=mix) if mix else None

    def with_one_shape(self, random: np.random.Generator) -> "Generator":
        """Pick one mixture component and one board shape at random, by weight, and return a generator for them."""
        drawn = _recipe(self).cumulative_weights.searchsorted(random.random(), side="right")
        return _each_shape(self)[drawn]

    def each_shape(self) -> list["Generator"]:
        """Split this generator into simple ones: one for each board shape of each mixture component."""
        return list(dict.fromkeys(_each_shape(self)))

    def _part(self, name: str) -> tuple[float, "Generator"]:
        changes = self.mix[name]
        # One part need not cover the square, if another does.
        shared: dict[str, Any] = asdict(self) | {"mix": {}, "square": None}
        if "black_share" in changes:
            shared["black_fill"] = None
        try:
            for key in changes.keys() - _PART_KEYS:
                raise ConfigError(f"unknown key {key!r}. {hint(key, _PART_KEYS)}")
            weight = changes.get("weight", 1.0)
            if not isinstance(weight, int | float):
                raise ConfigError(f"its weight must be a number, not {weight!r}")
            return weight, checked_generator(shared | changes)
        except ConfigError as error:
            raise ConfigError(f"mix.{name}: {error}") from error


def check_draw(levels: int, seed: int) -> None:
    """Raise `ConfigError` if the number of levels is negative, or the seed is not an unsigned 64-bit integer."""
    if levels < 0 or not 0 <= seed < 2**64:
        raise ConfigError("the count and the seed can't be negative, and the seed must fit in 64 bits")


def checked_generator(settings: dict[str, Any]) -> Generator:
    """Build a generator from settings read from a file. An invalid setting raises a `ConfigError` that names it."""
    try:
        return _adapter().validate_python(settings)
    except ValidationError as error:
        fault = error.errors()[0]
        cause = fault["msg"].removeprefix("Value error, ")
        raise ConfigError(": ".join(map(str, [*fault["loc"][:1], cause]))) from error


@lru_cache(1)
def _adapter() -> TypeAdapter[Generator]:
    return TypeAdapter(Generator)


def _regions(generator: Generator, square: str | None = None) -> list[tuple[float, Region]]:
    """Return (weight, region) for each region that covers `square`. A shape's regions share its weight equally."""
    needed = 0 if square is None else 1 << parse_square(square)
    weighted = []
    for shape, weight in generator.shapes.items():
        regions = [region for region in regions_of(shape) if region.squares & needed == needed]
        weighted += [(weight / len(regions), region) for region in regions if weight]
    # A seed's levels depend on this order.
    return sorted(weighted, key=lambda each: (REGIONS.index(each[1]) if each[1] in REGIONS else len(REGIONS), each[1]))


def _choices(generator: Generator) -> list[tuple[float, Region, Generator]]:
    """Return (weight, region, component) for every board region of every component of the generator's mixture."""
    return [
        (part_weight * weight / sum(part.shapes.values()), region, part)
        for part_weight, part in generator.parts()
        for weight, region in _regions(part, generator.square)
    ]


# The next three are cached, as working them out takes longer than making a small batch of levels.
@lru_cache(1024)
def _recipe(generator: Generator) -> Recipe:
    weights, regions, parts = zip(*_choices(generator), strict=True)
    weighted_kinds = [kind_weights(part.kinds) for part in parts]
    padded = np.zeros((len(parts), max(map(len, weighted_kinds)), 2))  # [choice, place, kind or weight]
    for row, pairs in zip(padded, weighted_kinds, strict=True):
        row[: len(pairs)] = pairs
    cumulative = np.cumsum(weights)
    ranges = [
        (part.obstacle_share, part.black_fill or part.black_share, part.white_pieces, part.special_squares or (0, 0))
        for part in parts
    ]
    return Recipe(
        regions=np.array([region.squares for region in regions], np.uint64),
        cumulative_weights=cumulative / cumulative[-1],
        ranges=np.array(ranges, np.float64),
        is_filled=np.array([part.black_fill is not None for part in parts]),
        kinds=padded[..., 0].astype(np.uint8),
        kind_weights=padded[..., 1].copy(),
        kind_spreads=np.array([part.kind_spread for part in parts], np.float64),
        carried_kind=-1 if generator.piece is None else parse_kind(generator.piece),
        carried_square=-1 if generator.square is None else parse_square(generator.square),
    )


@lru_cache(1024)
def _starting_with(generator: Generator, piece: str | None, square: str | None) -> Generator:
    return replace(generator, piece=piece, square=square)


@lru_cache(1024)
def _each_shape(generator: Generator) -> list[Generator]:
    return [
        replace(part, shapes={region.shape: 1.0}, square=generator.square) for _, region, part in _choices(generator)
    ]
