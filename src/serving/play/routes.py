"""The browser game's HTTP routes. The page keeps only a move list, and asks the server for the resulting board."""

from collections.abc import Callable
from datetime import date
from functools import partial
from typing import Annotated, TypeVar

from fastapi import APIRouter, Path, Request

from ...game import rules
from ..queueing import WorkQueue
from .database import Database
from .referee import Referee, check_up_to_date
from .schemas import (
    Attempt,
    BoardView,
    Calendar,
    CampaignView,
    Claim,
    GameView,
    Hint,
    LevelSummary,
    NewGame,
    OnLevel,
    Place,
    Playback,
    Signature,
    Win,
)
from .state import Game, Mode, league_of

T = TypeVar("T")
GameId = Annotated[str, Path(description="The `id` in the answer to `POST /games`")]


def game_routes(referee: Referee, database: Database) -> APIRouter:
    """Return the game's routes. The referee decides everything; `database` is only read, for the leaderboard."""
    router = APIRouter(tags=["game"])
    view = partial(_view, referee, database)
    # The game has two queues of its own, so that no slow request holds up a player's next level.
    deals = WorkQueue()
    searches = WorkQueue()

    async def queued(queue: WorkQueue, client: Request, game_id: str, action: Callable[[Game], T]) -> T:
        return await queue.run(client, partial(referee.act, game_id, action))

    @router.get("/campaign")
    def campaign() -> CampaignView:
        """Describe the levels of Classic mode: the name of the level set, and each level's chapter and fewest moves."""
        name, campaign_id, levels, editions = referee.classic
        return CampaignView(
            name=name,
            id=campaign_id,
            levels=[
                LevelSummary(chapter=each.chapter, fewest_moves=each.fewest_moves, teaches=each.teaches)
                for each in levels
            ],
            edition=next(iter(editions), None),
            editions={
                edition: [referee.classic.number_of(fen, near) for near, fen in enumerate(fens, start=1)]
                for edition, fens in editions.items()
            },
        )

    @router.get("/daily")
    def calendar() -> Calendar:
        """Return today's date in UTC, the oldest playable date, and the seconds until the next daily puzzle."""
        earliest, today, seconds = referee.calendar()
        return Calendar(earliest=earliest, today=today, seconds_to_next=seconds)

    @router.post("/games")
    async def start(request: NewGame, client: Request) -> GameView:
        """Start a game. The `id` in the answer is the `game_id` that the other routes take."""
        queue = searches if request.fen else deals
        begin = partial(referee.start, request.mode, request.level, request.fen, request.day, request.player)
        return await queue.run(client, lambda: view(begin()))

    @router.get("/games/{game_id}")
    def state(game_id: GameId) -> GameView:
        """Return a game's current state, with everything that a client needs to resume it."""
        return referee.act(game_id, view)

    @router.post("/games/{game_id}/board")
    def board(game_id: GameId, attempt: Attempt) -> BoardView:
        """Save the moves so far, and return the resulting board and its legal moves. To undo, send a shorter list."""

        def move(game: Game) -> BoardView:
            check_up_to_date(game, attempt.level_id, attempt.seen, attempt.moves)
            return _board(game, referee.position(game, attempt.level_id, attempt.moves))

        return referee.act(game_id, move)

    @router.post("/games/{game_id}/hint")
    async def hint(game_id: GameId, attempt: Attempt, client: Request) -> Hint:
        """Suggest the next move of a solution. A player who gets a hint earns no bonus for the level."""

        def advise(game: Game) -> Hint:
            check_up_to_date(game, attempt.level_id, attempt.seen, attempt.moves)
            solution = referee.hint(game, attempt.level_id, attempt.moves)
            return Hint(status=solution.status, move=next(iter(solution.moves), None))

        return await queued(searches, client, game_id, advise)

    @router.post("/games/{game_id}/win")
    async def win(game_id: GameId, attempt: Claim, client: Request) -> Win:
        """Submit a winning move list. The server replays it to check it, and scores each level only once."""

        def claim(game: Game) -> Win:
            award = referee.win(game, attempt.level_id, attempt.moves)
            return Win(**award._asdict(), game=view(game))

        return await queued(deals, client, game_id, claim)

    @router.post("/games/{game_id}/shuffle")
    async def shuffle(game_id: GameId, request: OnLevel, client: Request) -> GameView:
        """Swap an Endless level for another."""

        def swap(game: Game) -> GameView:
            check_up_to_date(game, request.level_id, request.seen)
            referee.shuffle(game, request.level_id)
            return view(game)

        return await queued(deals, client, game_id, swap)

    @router.post("/games/{game_id}/give-up")
    def give_up(game_id: GameId) -> GameView:
        """Give up and end the game. Captures in the most recently sent moves still earn their points."""

        def end(game: Game) -> GameView:
            referee.give_up(game)
            return view(game)

        return referee.act(game_id, end)

    @router.get("/games/{game_id}/solution")
    async def solution(game_id: GameId, client: Request) -> Playback:
        """Return a shortest solution of a daily or shared puzzle. It is available only after the game has ended."""

        def reveal(game: Game) -> Playback:
            moves = referee.best_solution(game)
            return Playback(moves=moves, grids=rules.replay(game.level.grid, moves))

        return await queued(searches, client, game_id, reveal)

    @router.post("/games/{game_id}/score")
    def sign(game_id: GameId, signature: Signature) -> list[Place]:
        """Add a finished game's score to the leaderboard under a name, and return the leaderboard."""

        def enter(game: Game) -> list[Place]:
            referee.sign(game, signature.name)
            return _places(database, game.league)

        return referee.act(game_id, enter)

    @router.get("/leaderboard/{mode}")
    def leaderboard(mode: Mode, day: date | None = None) -> list[Place]:
        """Return a game mode's ten best scores. For the daily puzzle, `day` picks the date and defaults to today."""
        return _places(database, league_of(mode, str(day or referee.today()), referee.classic.campaign_id))

    return router


def _places(database: Database, league: str) -> list[Place]:
    return [Place(**score._asdict()) for score in database.leaderboard(league)]


def _board(game: Game, grid: rules.Grid) -> BoardView:
    cleared = rules.is_cleared(grid)
    legal_moves = [] if cleared else rules.legal_moves(grid)
    return BoardView(grid=grid, legal_moves=legal_moves, cleared=cleared, points=game.capture_points(grid))


def _view(referee: Referee, database: Database, game: Game) -> GameView:
    level = game.level
    return GameView(
        id=game.id,
        mode=game.mode,
        level=game.number,
        level_id=level.id,
        compound_fen=level.fen,
        band=level.band,
        fewest_moves=level.fewest_moves,
        board=_board(game, level.grid),
        score=game.score,
        wins=game.wins,
        seconds_left=referee.seconds_left(game),
        ending=game.ending,
        moves=level.moves,
        position=_board(game, level.position),
        hinted=level.hinted,
        bits=level.bits,
        day=game.day,
        outdated=game.day not in (None, referee.today().isoformat()),
        signed=game.signed,
        rank=database.rank(game) if game.ending and game.mode != "shared" and not game.unranked else None,
        unranked=game.unranked,
        edition=next(iter(referee.classic.editions), None) if game.mode == "classic" else None,
        last_won=referee.classic.number_of(game.last_won, game.number) if game.mode == "classic" else None,
    )
