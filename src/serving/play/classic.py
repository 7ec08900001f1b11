"""The levels of Classic: our own, which scripts/find_classic_levels.py finds, or a campaign's."""

import csv
from functools import cache
from pathlib import Path
from typing import NamedTuple, Self

from ...data.campaign.file import Campaign
from ...game.fen import parse_fen, to_fen

CLASSIC_FILE = Path(__file__).with_name("classic.csv")


class ClassicLevel(NamedTuple):
    """A fixed level, and the length of its shortest solution."""

    fen: str
    fewest_moves: int
    chapter: str = ""


class Classic(NamedTuple):
    """What a server plays as Classic."""

    name: str
    campaign_id: str | None  # None for our own levels
    levels: tuple[ClassicLevel, ...]

    @classmethod
    def of(cls, campaign: Campaign | None) -> Self:
        """Return a campaign's levels, or else our own."""
        if campaign is None:
            return cls("Classic", None, classic_levels())
        levels = (
            ClassicLevel(to_fen(parse_fen(each.compound_fen)), len(each.moves), each.chapter)
            for each in campaign.levels
        )
        return cls(campaign.name, campaign.id, tuple(levels))


@cache
def classic_levels() -> tuple[ClassicLevel, ...]:
    """Return our own Classic levels, in the order of play. The file is read once."""
    with CLASSIC_FILE.open(newline="") as file:
        return tuple(ClassicLevel(row["compoundFen"], int(row["fewestMoves"])) for row in csv.DictReader(file))
