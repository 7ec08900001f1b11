"""The fixed levels of Classic mode: the built-in ones from scripts/find_classic_levels.py, or a custom campaign's."""

import csv
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple, Self

from ...game.board import KIND_LETTERS
from ...game.fen import parse_fens, to_fens
from ...game.solver.api import solve_boards
from ...puzzles.campaign.file import Campaign
from ...runtime.files import digest
from .database import Database, Edition
from .dealing import BUDGET

CLASSIC_FILE = Path(__file__).with_name("classic.csv")


class ClassicLevel(NamedTuple):
    """A fixed level, and the length of its shortest solution."""

    fen: str
    fewest_moves: int
    chapter: str = ""
    teaches: str = ""  # the chapter's piece, and the kinds that no earlier level has


class Classic(NamedTuple):
    """The levels that a server plays in Classic mode.

    Each edit of a custom campaign makes a new edition (version). All its editions share one leaderboard.
    """

    name: str
    campaign_id: str | None  # the id of the campaign's first edition; None for the built-in levels
    levels: tuple[ClassicLevel, ...]
    editions: dict[str, list[str]]  # FENs by edition id: this edition, then each that shares a level with it

    @classmethod
    def of(cls, campaign: Campaign | None, database: Database) -> Self:
        """Build Classic mode from a campaign, and store this version. With no campaign, use the built-in levels."""
        if campaign is None:
            return cls("Classic", None, classic_levels(), {})
        levels = tuple(_levels_of(campaign))
        fens = [level.fen for level in levels]
        known = database.editions()
        if _edition_id(fens) not in known:
            played = database.played_campaigns() - known.keys()
            for earlier in [fens, *_one_edit_ago(fens)] if played else ():
                if _edition_id(earlier) in played:  # an earlier release kept only this hash of its levels
                    known = database.keep_edition(_edition_id(earlier), Edition(_edition_id(earlier), earlier))
            known = database.keep_edition(_edition_id(fens), Edition(_lineage(fens, known), fens))
        related = {name: edition.levels for name, edition in known.items() if {*edition.levels} & {*fens}}
        return cls(campaign.name, known[_edition_id(fens)].lineage, levels, {_edition_id(fens): fens} | related)

    def number_of(self, fen: str | None, near: int = 1) -> int | None:
        """Return a level's number in the campaign, or None. If it appears twice, take the number closest to `near`."""
        numbers = [number for number, level in enumerate(self.levels, start=1) if level.fen == fen]
        return min(numbers, key=lambda number: abs(number - near), default=None)


def _levels_of(campaign: Campaign) -> Iterator[ClassicLevel]:
    """Yield a campaign's levels. One that was added by hand may lack a chapter, and its moves may not be the fewest."""
    boards = parse_fens([level.compound_fen for level in campaign.levels]).boards
    solutions = solve_boards(boards, shortest=True, budget=BUDGET)
    chapter = next((level.chapter for level in campaign.levels if level.chapter), "")
    met: set[str] = set()
    for level, fen, shortest in zip(campaign.levels, to_fens(boards), solutions, strict=True):
        chapter = level.chapter or chapter
        kinds = set(fen.split()[0].upper())
        teaches = "".join(kind for kind in KIND_LETTERS if kind in kinds - met or kind == level.piece)
        met |= kinds
        yield ClassicLevel(fen, len(shortest.moves or level.moves), chapter, teaches)


def _edition_id(fens: list[str]) -> str:
    return digest(*parse_fens(fens).boards)[:12]


def _one_edit_ago(fens: list[str]) -> Iterator[list[str]]:
    """Yield guesses at an earlier version of a level list: with one level removed, or with its end cut off."""
    for place in range(1, len(fens)):
        yield fens[: place - 1] + fens[place:]
        yield fens[:place]


def _lineage(fens: list[str], known: dict[str, Edition]) -> str:
    """Return the campaign id for a level list: that of a stored campaign with at least 50% overlap, or a new one."""

    def shared(edition: Edition) -> float:
        return len({*edition.levels} & {*fens}) / min(len(edition.levels), len(fens))

    nearest = max(known.values(), key=shared, default=None)
    return nearest.lineage if nearest and shared(nearest) >= 0.5 else _edition_id(fens)


@cache
def classic_levels() -> tuple[ClassicLevel, ...]:
    """Return the built-in levels of Classic mode, in the order of play. The file is read only once."""
    with CLASSIC_FILE.open(newline="") as file:
        return tuple(ClassicLevel(row["compoundFen"], int(row["fewestMoves"])) for row in csv.DictReader(file))
