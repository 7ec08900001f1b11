"""The request and response schemas of the browser game's API."""

from datetime import date
from typing import Annotated

from pydantic import Field, StringConstraints

from ...game.solver.verdict import Status
from ..picker import Band
from ..schemas import Schema
from .state import Mode, Outcome, Unranked

MAX_MOVES = 1000

Move = Annotated[str, StringConstraints(max_length=4)]


class NewGame(Schema):
    """A request to start a game: the mode, and the level to start from. Only Classic mode can start after level 1."""

    mode: Mode = Field(examples=["classic"])
    level: int = 1
    fen: str | None = Field(None, max_length=200, description="The level of a `shared` game", examples=[None])
    day: date | None = Field(None, description="The date of a Daily; by default, today in UTC", examples=[None])
    player: str | None = Field(
        None,
        max_length=64,
        description="A random word for each player, so that only a first result on a Daily is ranked",
        examples=[None],
    )


class OnLevel(Schema):
    """A request about a game's current level, identified by `levelId`. The examples are for Classic's first level."""

    level_id: str | None = Field(
        None, description="With it, a request that comes late can't touch the next level", examples=[None]
    )
    seen: list[Move] | None = Field(
        None,
        max_length=MAX_MOVES,
        description="The moves as the client last saw them. If the game has moved on since, the request is refused",
        examples=[None],
    )


class Attempt(OnLevel):
    """Every move made on the level so far, from its start, each written like `c5e6`."""

    moves: list[Move] = Field(max_length=MAX_MOVES, examples=[["c2c3"]])


class Claim(OnLevel):
    """A request to register a win, with all the moves that clear the level from its starting position."""

    moves: list[Move] = Field(max_length=MAX_MOVES, examples=[["c2c3", "c3d3", "d3d4"]])


class Signature(Schema):
    """The name to show on the leaderboard, of 1 to 20 characters."""

    name: str = Field(examples=["Player one"])


class BoardView(Schema):
    """A position. In `grid`, capitals are White, `.` is empty, `x` is an obstacle and `X` is outside the level."""

    grid: str = Field(description="64 letters from a1 to h8")
    legal_moves: list[str]
    cleared: bool
    points: int = Field(description="For the captures so far; they count when the level or the game ends")


class GameView(Schema):
    """A game's state. `board` is the level's starting position, and `ending` is null until the game is over.

    `secondsLeft` is null except in Endless mode.
    """

    id: str
    mode: Mode
    level: int
    level_id: str
    compound_fen: str
    band: Band | None
    fewest_moves: int | None
    board: BoardView
    score: int
    wins: int
    seconds_left: float | None
    ending: Outcome | None
    moves: list[str] = Field(description="The moves on this level that the server last saw")
    position: BoardView = Field(description="The board after those moves")
    hinted: bool
    bits: float | None = Field(description="The difficulty of a designed level")
    day: str | None = Field(description="The date of a Daily, in UTC")
    outdated: bool = Field(description="Whether there is a newer Daily")
    signed: bool = Field(description="Whether its score is on the leaderboard")
    rank: int | None = Field(description="Once it has ended: its place on the leaderboard, or the one it would take")
    unranked: Unranked | None = Field(description="Why a Daily that has ended can't go on the leaderboard")
    edition: str | None = Field(description="In a campaign, the edition that the level numbers are for")
    last_won: int | None = Field(description="In Classic, the level that it won last")


class Win(Schema):
    """The points that a win earned, the seconds that it put back on the clock, and the game after it."""

    captures: int
    bonus: int
    finish_bonus: int
    seconds: float
    game: GameView


class Hint(Schema):
    """Whether the position can still be cleared, and a next move. `move` is null if none is known."""

    status: Status
    move: str | None


class Playback(Schema):
    """A solution with the fewest moves."""

    moves: list[str]
    grids: list[str] = Field(description="The position before the first move, and after each")


class Calendar(Schema):
    """The range of dates (UTC) that have a playable daily puzzle, and the seconds until the next one."""

    earliest: date
    today: date
    seconds_to_next: float


class LevelSummary(Schema):
    """A summary of one level of Classic mode: its chapter, its fewest moves and the pieces that it teaches."""

    chapter: str
    fewest_moves: int
    teaches: str = Field(description="The letters of the chapter's piece, and of any that no earlier level has")


class CampaignView(Schema):
    """The levels of Classic mode. `id` names the campaign across edits, and is null for the built-in levels."""

    name: str
    id: str | None
    levels: list[LevelSummary]
    edition: str | None = Field(description="A hash of its levels as they are now")
    editions: dict[str, list[int | None]] = Field(description="For this and earlier ones, where each level now stands")


class Place(Schema):
    """One row of the leaderboard. `levels` counts the levels won."""

    name: str
    score: int
    levels: int
