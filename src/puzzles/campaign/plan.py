"""A campaign's plan: a few lines of YAML for each chapter, which set the requirements for its levels."""

import re
from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated, Any, NamedTuple, Self

import numpy as np
import yaml
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, PositiveInt, ValidationError

from ...data.io.decoding import naming, read_text
from ...errors import ConfigError, DataError, LevelError, hint
from ...game.board import KIND_LETTERS, KIND_NAMES, parse_kind
from ...game.fen import parse_fen, to_fen
from ...game.records import level_text
from ...game.weights import is_weighted
from ..design.brief import Brief, Span, parse_range, parse_span
from ..design.win_rates import RateRange

DEFAULT_PLAN = Path(__file__).with_name("default.yaml")
MOST_LEVELS = 1000
BAND = 0.5  # the width of each level's range of bits
RATE_BAND = 0.1  # the width of each level's range of win rates


def _as_letters(kinds: Any) -> str:
    """Convert piece kinds from a plan ("knights, rook", a list, or weights) to letters, such as "NR" or "N=2,R=1"."""
    if isinstance(kinds, dict):
        kinds = [f"{kind}={weight}" for kind, weight in kinds.items()]
    text = ",".join(map(str, kinds)) if isinstance(kinds, list) else str(kinds)
    for name, letter in zip(KIND_NAMES, KIND_LETTERS, strict=True):
        text = re.sub(rf"\b{name}s?\b", letter, text, flags=re.IGNORECASE)
    return text if re.search("[=:]", text) else re.sub(r"[,\s]", "", text)


# "3-5" and [3, 5] mean the same.
Range = Annotated[str, BeforeValidator(lambda value: "-".join(map(str, value)) if isinstance(value, list) else value)]
Letters = Annotated[str, BeforeValidator(_as_letters)]


def _as_levels(levels: Any) -> list[str]:
    listed = levels if isinstance(levels, list) else [levels] * bool(levels)
    try:
        return [to_fen(parse_fen(str(level_text(level)))) for level in listed]
    except LevelError as error:
        raise ValueError(f"it takes levels, as compoundFENs or the level maker's links: {error}") from error


Levels = Annotated[list[str], BeforeValidator(_as_levels)]
Places = Annotated[
    list[PositiveInt], BeforeValidator(lambda text: re.findall(r"[^\s,]+", text) if isinstance(text, str) else text)
]


class Slot(NamedTuple):
    """The requirements for one level of a chapter, plus values that make its random seed unique."""

    brief: Brief
    win_rate: RateRange | None  # in place of the brief's bits
    twin: int  # how many earlier slots of the chapter make the same request
    salt: str  # for its seed: the chapter's name if an earlier chapter is like this one, and else ""


class Chapter(BaseModel):
    """One chapter of a plan: levels on one board size, from easy to hard. Most keys are as in `echochess design`."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    name: str = Field(min_length=1)
    bits: Range = ""  # from its first level to its last
    win_rate: Range = ""  # a range of win rates, in place of bits
    levels: int = Field(10, ge=0, le=MOST_LEVELS)  # how many levels to design
    own: Levels = []  # the author's own levels, added to the designed ones
    pin: Levels = []  # fixed levels, each of which replaces a designed one
    redraw: Places = []  # places in the chapter, from 1, whose levels are drawn again in this order
    shape: str = "4x4"
    uses: Letters = ""  # the kind of piece that White must capture with
    kinds: Letters = ""  # by default, those of the chapter before
    pieces: Range = ""
    obstacles: Range = ""
    moves: Range = ""
    white_pieces: int = 1
    unique: bool = False
    effort: int = 1

    def brief(self, kinds_so_far: str) -> Brief:
        """Validate the chapter, and return the design requirements (a `Brief`) that all its levels share.

        `kinds_so_far` gives the piece kinds if the chapter names none. With a `win_rate`, the brief's bits are unused.
        """
        if self.levels and bool(self.bits) == bool(self.win_rate):
            raise ConfigError(
                "bits is missing; give bits or a win_rate" if not self.bits else "give bits or a win_rate, not both"
            )
        if not self.levels + len(self.own):
            raise ConfigError("it needs at least one level")
        if len(self.pin) > self.levels:
            raise ConfigError(f"it pins {len(self.pin)} levels, and designs only {self.levels}")
        if (place := max(self.redraw, default=0)) > self.levels + len(self.own):
            raise ConfigError(f"it has no level {place} to redraw; count places from 1 in each chapter")
        easiest, hardest = parse_range("bits", self.bits or "0")
        brief = Brief(
            bits=easiest,
            most_bits=hardest,
            unique=self.unique,
            shape=self.shape,
            kinds=self.kinds or kinds_so_far,
            pieces=_span("pieces", self.pieces),
            obstacles=_span("obstacles", self.obstacles),
            moves=_span("moves", self.moves),
            effort=self.effort,
            uses=KIND_LETTERS[parse_kind(self.uses)] if self.uses else None,
            white_pieces=self.white_pieces,
        )
        has_room = min(brief.goal.most_pieces, brief.goal.most_moves) > brief.white_pieces  # to capture it, then use it
        return replace(brief, becomes=has_room)

    def slots(self, brief: Brief, salt: str) -> list[Slot]:
        """Return the requirements for each level to design, with difficulty rising evenly through the chapter."""
        wanted: list[tuple[Brief, RateRange | None]]
        if self.win_rate:
            bands = _bands(*RateRange.parse("win_rate", self.win_rate), RATE_BAND, self.levels)
            wanted = [(brief, RateRange(*band)) for band in reversed(bands)]
        else:
            bands = _bands(*brief.bits_range, BAND, self.levels)
            wanted = [(replace(brief, bits=low, most_bits=high), None) for low, high in bands]
        return [Slot(*each, twin=wanted[:place].count(each), salt=salt) for place, each in enumerate(wanted)]


def _bands(low: float, high: float, width: float, count: int) -> list[tuple[float, float]]:
    starts = np.linspace(low, max(high - width, low), count).round(2).clip(low).tolist()
    return [(start, min(round(start + width, 2), high)) for start in starts]


class _Request(NamedTuple):
    """A chapter's design requirements apart from its number of levels, used to detect chapters that are alike."""

    wishes: dict[str, Any]  # all but the range
    band: float
    low: float
    high: float

    @classmethod
    def of(cls, chapter: Chapter, brief: Brief) -> Self:
        wishes = asdict(brief) | {"kinds": _kinds_of(brief), "bits": None, "most_bits": None}
        if chapter.win_rate:
            return cls(wishes, RATE_BAND, *RateRange.parse("win_rate", chapter.win_rate))
        return cls(wishes, BAND, *brief.bits_range)

    def is_like(self, other: Self) -> bool:
        """Return whether the two chapters could make an identical request for a level, and so find the same one."""
        if (self.band, self.wishes) != (other.band, other.wishes):
            return False
        overlap = min(self.high, other.high) - max(self.low, other.low)
        return self == other or round(overlap, 2) >= self.band


class CampaignPlan(BaseModel):
    """A campaign's chapters, in order."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    name: str = "Campaign"
    apart: int = Field(4, ge=1, le=64)  # any two levels differ in at least this many squares
    chapters: list[Chapter] = Field(min_length=1)

    def requests(self) -> list[tuple[Chapter, Brief, str]]:
        """Return (chapter, design requirements, seed salt) for each chapter. An invalid chapter raises `ConfigError`.

        The salt gives chapters that are alike different seeds. With one seed they would compete for the same levels,
        and a change to one would change the later ones.
        """
        chapters: list[tuple[Chapter, Brief, str]] = []
        earlier: list[_Request] = []
        kinds = str(Brief.kinds)
        for number, chapter in enumerate(self.chapters, start=1):
            try:
                if any(chapter.name == other.name for other, _, _ in chapters):
                    raise ConfigError("an earlier chapter has the same name")
                brief = chapter.brief(kinds)
                request = _Request.of(chapter, brief)
            except (ConfigError, LevelError) as error:
                raise ConfigError(f"chapter {number} ({chapter.name}): {error}") from error
            salt = chapter.name if any(map(request.is_like, earlier)) else ""
            chapters.append((chapter, brief, salt))
            if chapter.levels:
                earlier.append(request)
            kinds = _kinds_of(brief)
        return chapters

    def scaled(self, count: int | None) -> Self:
        """Return the plan resized to `count` levels, keeping the chapters' proportions. None leaves it as is."""
        total = sum(chapter.levels + len(chapter.own) for chapter in self.chapters) if count is None else count
        if not 1 <= total <= MOST_LEVELS:
            raise ConfigError(f"a campaign has 1 to {MOST_LEVELS:,} levels, not {total:,}")
        if count is None:
            return self
        if any(chapter.own or chapter.pin or chapter.redraw for chapter in self.chapters):
            raise ConfigError("--count would move the levels that own, pin and redraw name; set each chapter's levels")
        chapters = self.chapters[:count]
        shares = np.array([chapter.levels for chapter in chapters])
        sizes = np.ones(len(chapters), int)
        for _ in range(count - len(chapters)):
            sizes[np.argmax(shares / (sizes + 0.5))] += 1
        resized = [
            each.model_copy(update={"levels": size}) for each, size in zip(chapters, sizes.tolist(), strict=True)
        ]
        return self.model_copy(update={"chapters": resized})


def read_plan(path: str | Path | None = None) -> CampaignPlan:
    """Read and check a plan, or the default one. Any mistake raises an error that names the file and the cause."""
    path = path or DEFAULT_PLAN
    with naming(path):
        try:
            plan = CampaignPlan.model_validate(yaml.load(read_text(path, (".yaml", ".yml")), _TextLoader))
            plan.requests()  # refuses a chapter whose keys contradict each other
        except yaml.MarkedYAMLError as error:
            line = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
            raise DataError(f"{line}this is not valid YAML: {error.problem}") from error
        except ValidationError as error:
            raise DataError("; ".join(map(_explained, error.errors()[:5]))) from error
        except (yaml.YAMLError, ConfigError) as error:
            raise DataError(str(error)) from error
    return plan


class _TextLoader(yaml.SafeLoader):
    """A YAML loader that keeps every scalar as text, so a chapter can be named "No", and rejects duplicate keys."""

    yaml_implicit_resolvers = {}  # noqa: RUF012

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> Any:
        keys = [key.value for key, _ in node.value]
        for position, (key, _) in enumerate(node.value):
            if key.value in keys[:position]:
                raise yaml.MarkedYAMLError(problem=f"{key.value!r} is given twice", problem_mark=key.start_mark)
        return super().construct_mapping(node, deep)


_TextLoader.add_implicit_resolver("tag:yaml.org,2002:merge", re.compile("^<<$"), ["<"])  # `<<: *another_chapter`


def _span(name: str, text: str) -> Span | None:
    return parse_span(name, text) if text else None


def _kinds_of(brief: Brief) -> str:
    if is_weighted(brief.kinds):
        return ",".join(f"{KIND_LETTERS[kind]}={brief.kind_codes.count(kind)}" for kind in sorted({*brief.kind_codes}))
    return "".join(KIND_LETTERS[kind] for kind in brief.kind_codes)


def _explained(error: Any) -> str:
    place = error["loc"]
    is_in_a_chapter = len(place) > 1 and place[0] == "chapters"
    chapter = f"chapter {place[1] + 1}: " if is_in_a_chapter else ""
    if error["type"] == "model_type":
        example = "name, levels and bits" if is_in_a_chapter else "name and chapters"
        return f"{chapter}expected keys with values, such as {example}"
    if error["type"] == "extra_forbidden":
        keys = Chapter.model_fields if is_in_a_chapter else CampaignPlan.model_fields
        return f"{chapter}unknown key {place[-1]!r}. {hint(str(place[-1]), keys)}"
    if error["type"] == "missing":
        return f"{chapter}{place[-1]} is missing"
    return f"{chapter}{place[-1]}: {error['msg'].removeprefix('Value error, ')}"
