"""A campaign as one JSON file, which a game reads."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator
from pydantic.alias_generators import to_camel

from ...data.io.decoding import naming, read_text
from ...errors import DataError, LevelError
from ...game import rules
from ...game.fen import parse_fen
from ...game.records import LevelColumns, level_text
from ...runtime.files import digest, read_json, write_json

FORMAT_VERSION = 1

# Also accept a solution as one space-separated string, as it appears in our output tables.
Moves = Annotated[list[str], BeforeValidator(lambda moves: moves.split() if isinstance(moves, str) else moves)]


class _Record(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, populate_by_name=True)


class Level(_Record):
    """One level of a campaign file. A level that is added by hand needs only `compound_fen` and `moves`."""

    compound_fen: str
    moves: Moves  # a solution; the `campaign` command writes a shortest one
    chapter: str = ""
    piece: str | None = None  # the kind of piece that White must capture with in every solution
    difficulty: float | None = None  # in bits
    careful_bits: float | None = None
    solutions: int | None = None
    range: tuple[float, float] | None = None  # the bits or the win rates that the plan asked for
    win_rate: float | None = Field(None, exclude_if=lambda rate: rate is None)  # as a model predicts it

    @model_validator(mode="before")
    @classmethod
    def _with_its_compound_fen(cls, level: Any) -> Any:
        if isinstance(level, dict) and LevelColumns.find(list(level)):
            return level | {"compoundFen": level_text(level)}
        return level


class Campaign(_Record):
    """A campaign: a named list of levels, in the order that they are played."""

    format_version: int = FORMAT_VERSION
    name: str = "Campaign"
    seed: int | None = None
    levels: list[Level] = Field(min_length=1)

    def save(self, path: Path) -> None:
        """Write the campaign to `path` as JSON, atomically, with a checksum that reveals later edits by hand."""
        content = self.model_dump(by_alias=True)
        write_json(path, content | {"checksum": _checksum(content)})


def check_unedited(path: Path) -> None:
    """Raise `DataError` if overwriting `path` could lose manual edits: the file exists, and has no valid checksum."""
    if not path.is_file() or not path.stat().st_size:
        return
    with suppress(ValueError):
        content = read_json(path)
        if isinstance(content, dict) and content.pop("checksum", None) == _checksum(content):
            return
    raise DataError(f"{path} may hold your own edits; choose another --out, or add --force to replace it")


def _checksum(content: dict[str, Any]) -> str:
    return digest(json.dumps(content, sort_keys=True))[:16]


class _Version(_Record):
    format_version: int = FORMAT_VERSION


def load_campaign(path: str | Path) -> Campaign:
    """Read a campaign, and replay each level's solution. Anything wrong raises `DataError`."""
    with naming(path):
        text = read_text(path, (".json",))
        try:
            version = _Version.model_validate_json(text).format_version
            if version > FORMAT_VERSION:
                raise DataError(f"this campaign has format {version}, which needs a newer echochess")
            campaign = Campaign.model_validate_json(text)
        except ValidationError as error:
            fault = error.errors()[0]
            place = [f"level {part + 1}" if isinstance(part, int) else part for part in fault["loc"][:3]]
            raise DataError(": ".join(["not a campaign", *(place[1:] or place), fault["msg"]])) from error
        for number, level in enumerate(campaign.levels, start=1):
            _check(number, level)
    return campaign


def _check(number: int, level: Level) -> None:
    try:
        grid = rules.grid_of(parse_fen(level.compound_fen))
    except LevelError as error:
        raise DataError(f"level {number}: {error}") from error
    if not rules.wins(grid, level.moves):
        raise DataError(f"level {number}: its moves don't win it; `echochess solve --shortest` gives moves that do")
