"""A game as it is stored between requests. The fields are part of the database's format."""

import secrets
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from ...game import rules
from ...game.fen import parse_fen
from ..picker import Band
from . import scoring

Mode: TypeAlias = Literal["endless", "classic", "daily", "shared"]
Outcome: TypeAlias = Literal["won", "shuffled", "gave_up", "timed_out"]
Unranked: TypeAlias = Literal["late", "replay"]
Carried: TypeAlias = tuple[str | None, str | None]  # piece and square


@dataclass
class Level:
    """The current level of one game, with the moves that the player has made on it."""

    fen: str
    band: Band | None = None  # in Endless
    bits: float | None = None  # for a designed level
    fewest_moves: int | None = None  # outside Endless
    moves: list[str] = field(default_factory=list)
    hinted: bool = False
    id: str = field(default_factory=lambda: secrets.token_hex(8))  # a win uses it up, so no win counts twice
    is_judged: bool = False  # whether a Daily's ranking is decided; that happens when the moves clear the board

    @property
    def grid(self) -> rules.Grid:
        """The position before any move."""
        return rules.grid_of(parse_fen(self.fen))

    @property
    def position(self) -> rules.Grid:
        """The position after the moves, which were checked when they came in."""
        grid = self.grid
        for move in self.moves:
            grid = rules.play(grid, move)
        return grid


@dataclass
class Game:
    """One player's run of levels. Times are seconds on the referee's clock, and only Endless has a deadline."""

    mode: Mode
    number: int
    level: Level
    started: float
    deadline: float | None = None
    day: str | None = None  # of a Daily
    carried: Carried = (None, None)
    score: int = 0
    wins: int = 0
    ending: Outcome | None = None
    signed: bool = False
    revision: int = 0  # counts its saves, so that two workers can't overwrite each other's
    id: str = field(default_factory=lambda: secrets.token_hex(16))
    campaign_id: str | None = None  # if a campaign stands in for Classic
    player: str | None = None  # of a Daily: a random word that the browser made up
    unranked: Unranked | None = None  # why a Daily can't go on the leaderboard
    last_won: str | None = None  # the FEN of the last level won, for a page that missed the response
    spent_ids: list[str] = field(default_factory=list)  # the ids of its last few finished levels

    @property
    def is_one_puzzle(self) -> bool:
        """Whether the game is a single puzzle (daily or shared), which is scored only by its number of moves."""
        return self.mode in ("daily", "shared")

    @property
    def league(self) -> str:
        """The name of the leaderboard that this game belongs on."""
        return league_of(self.mode, self.day, self.campaign_id)

    def move_on(self, level: Level) -> None:
        """Make `level` the current level, and remember the previous one's id to recognise late requests."""
        self.spent_ids = [*self.spent_ids[-9:], self.level.id]
        self.level = level

    def capture_points(self, position: rules.Grid) -> int:
        """Return the points for the captures between the level's start and `position`, or 0 in a single-puzzle game."""
        return 0 if self.is_one_puzzle else scoring.capture_points(self.number, self.level.grid, position)


def league_of(mode: Mode, day: str | None, campaign_id: str | None = None) -> str:
    """Return the name of a game's leaderboard. There is one for each mode, each campaign and each daily puzzle."""
    if mode == "classic" and campaign_id:
        return f"{mode}/{campaign_id}"
    return f"{mode}/{day}" if mode == "daily" else mode
