"""The game's routes. The page holds only a move list, and asks here what the board looks like after it."""

from typing import Annotated

from fastapi import APIRouter
from pydantic import Field, StringConstraints

from ...game import rules
from ...game.solver.verdict import Status
from ..api import Schema
from ..picker import Band
from . import scoring
from .classic import classic_levels
from .database import Database, Mode, Outcome
from .referee import Game, Referee

MAX_MOVES = 1000


class NewGame(Schema):
    """The mode to play, and the level to start from. Levels count from 1, and Endless always starts there."""

    mode: Mode
    level: int = 1


class OnLevel(Schema):
    """Names the level in play, by the game's current `levelId`."""

    level_id: str


class Attempt(OnLevel):
    """Every move made on the level so far, from its start, each written like `c5e6`."""

    moves: list[Annotated[str, StringConstraints(max_length=4)]] = Field(max_length=MAX_MOVES)


class Signature(Schema):
    """The name to show on the leaderboard, of 1 to 20 characters."""

    name: str


class BoardView(Schema):
    """A position. In `grid`, capitals are White, `.` is empty, `x` is an obstacle and `X` is outside the level."""

    grid: str = Field(description="64 letters from a1 to h8")
    legal_moves: list[str]
    cleared: bool
    points: int = Field(description="For the captures so far; they count when the level or the game ends")


class GameView(Schema):
    """A game, with its current level before any move. `secondsLeft` is null in Classic, and `ending` during play."""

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


class Place(Schema):
    """One row of the leaderboard. `levels` counts the levels won."""

    name: str
    score: int
    levels: int


def _board(game: Game, grid: rules.Grid) -> BoardView:
    cleared = rules.is_cleared(grid)
    points = scoring.capture_points(game.number, game.level.grid, grid)
    return BoardView(grid=grid, legal_moves=[] if cleared else rules.legal_moves(grid), cleared=cleared, points=points)


def game_routes(referee: Referee, database: Database) -> APIRouter:
    """The referee decides everything; `database` is only read, for the leaderboard."""
    router = APIRouter(tags=["game"])

    def view(game: Game) -> GameView:
        return GameView(
            id=game.id,
            mode=game.mode,
            level=game.number,
            level_id=game.level.id,
            compound_fen=game.level.fen,
            band=game.level.band,
            fewest_moves=game.level.fewest_moves,
            board=_board(game, game.level.grid),
            score=game.score,
            wins=game.wins,
            seconds_left=referee.seconds_left(game),
            ending=game.ending,
        )

    @router.get("/classic")
    def classic() -> list[int]:
        """The fewest moves of each Classic level."""
        return [level.fewest_moves for level in classic_levels()]

    @router.post("/games")
    def start(request: NewGame) -> GameView:
        """Start a game."""
        return view(referee.start(request.mode, request.level))

    @router.get("/games/{game_id}")
    def state(game_id: str) -> GameView:
        """The game as the server sees it."""
        with referee.game(game_id) as game:
            return view(game)

    @router.post("/games/{game_id}/board")
    def board(game_id: str, attempt: Attempt) -> BoardView:
        """The board after some moves, and what is legal there."""
        with referee.game(game_id) as game:
            return _board(game, referee.position(game, attempt.level_id, attempt.moves))

    @router.post("/games/{game_id}/hint")
    def hint(game_id: str, attempt: Attempt) -> Hint:
        """A good next move. The level then earns no bonus."""
        with referee.game(game_id) as game:
            solution = referee.hint(game, attempt.level_id, attempt.moves)
            return Hint(status=solution.status, move=next(iter(solution.moves), None))

    @router.post("/games/{game_id}/win")
    def win(game_id: str, attempt: Attempt) -> Win:
        """Claim a level. The moves are replayed, and each level counts once."""
        with referee.game(game_id) as game:
            award = referee.win(game, attempt.level_id, attempt.moves)
            return Win(**award._asdict(), game=view(game))

    @router.post("/games/{game_id}/shuffle")
    def shuffle(game_id: str, request: OnLevel) -> GameView:
        """Swap an Endless level for another."""
        with referee.game(game_id) as game:
            referee.shuffle(game, request.level_id)
            return view(game)

    @router.post("/games/{game_id}/give-up")
    def give_up(game_id: str) -> GameView:
        """End the game."""
        with referee.game(game_id) as game:
            referee.give_up(game)
            return view(game)

    @router.post("/games/{game_id}/score")
    def sign(game_id: str, signature: Signature) -> list[Place]:
        """Put a name to the score of a game that has ended, and get the leaderboard."""
        with referee.game(game_id) as game:
            referee.sign(game, signature.name)
            return leaderboard(game.mode)

    @router.get("/leaderboard/{mode}")
    def leaderboard(mode: Mode) -> list[Place]:
        """The ten best scores."""
        return [Place(**score._asdict()) for score in database.leaderboard(mode)]

    return router
