"""Runs games. It replays every move list and keeps the clock, so a client never reports a score."""

import secrets
import threading
import time
import unicodedata
from collections import OrderedDict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ...errors import EchoChessError
from ...game import rules
from ...game.board import CELL_LETTERS, SQUARE_NAMES, Boards
from ...game.fen import parse_fen, to_fens
from ...game.solver.api import Budget, Solution, solve_boards
from ...game.solver.verdict import Status
from ..picker import BANDS, Band, LevelPicker
from . import scoring
from .classic import classic_levels
from .database import Database, Label, Mode, Outcome, Score

MAX_NAME_LENGTH = 20
MAX_GAMES = 10_000  # in memory; the one untouched for longest makes way
SAMPLED_CANDIDATES = 10  # of each draw, for the solver to label
WINS_A_BAND = 3

_BUDGET = Budget(states=200_000)


class RefusedError(EchoChessError):
    """An action that the state of the game doesn't allow."""


class UnknownGameError(EchoChessError):
    """No such game, or one from before the server restarted."""


@dataclass
class Level:
    """A level as dealt to one game. Endless ones have `band` and `candidates`; Classic ones, `fewest_moves`."""

    fen: str
    band: Band | None = None
    fewest_moves: int | None = None
    candidates: Boards | None = None  # a random sample of its draw, accepted or not
    hinted: bool = False
    points: int = 0  # for the captures in the moves that were last replayed
    id: str = field(default_factory=lambda: secrets.token_hex(8))  # spent by a win, so that none counts twice

    @property
    def grid(self) -> rules.Grid:
        """The position before any move."""
        return rules.grid_of(parse_fen(self.fen))


@dataclass
class Game:
    """One player's run of levels. Times are seconds on the referee's clock, and Classic has no deadline."""

    mode: Mode
    number: int
    level: Level
    started: float
    deadline: float | None
    carried: tuple[str | None, str | None] = (None, None)  # piece and square
    score: int = 0
    wins: int = 0
    ending: Outcome | None = None
    id: str = field(default_factory=lambda: secrets.token_hex(16))
    lock: threading.Lock = field(default_factory=threading.Lock)


class Award(NamedTuple):
    """The points that a win earns, and the seconds that it puts back on the clock."""

    captures: int
    bonus: int
    finish_bonus: int
    seconds: float


class Referee:
    """Keeps the games in memory. Act on one only inside `with referee.game(game_id)`, which locks it."""

    def __init__(self, picker: LevelPicker, database: Database, clock: Callable[[], float] = time.monotonic) -> None:
        self._picker = picker
        self._database = database
        self._clock = clock
        self._games: OrderedDict[str, Game] = OrderedDict()
        self._lock = threading.Lock()

    def start(self, mode: Mode, number: int = 1) -> Game:
        """Jumping to a Classic level starts a new game, and so resets the score."""
        last = len(classic_levels()) if mode == "classic" else 1
        if not 1 <= number <= last:
            raise RefusedError(f"{mode} has no level {number} to start from; the highest is {last}")
        level = self._deal(mode, number, (None, None))
        now = self._clock()
        game = Game(mode, number, level, now, now + scoring.FULL_CLOCK if mode == "endless" else None)
        with self._lock:
            self._games[game.id] = game
            if len(self._games) > MAX_GAMES:
                self._games.popitem(last=False)
        return game

    @contextmanager
    def game(self, game_id: str) -> Iterator[Game]:
        """The game, held against other requests, and ended if its time has run out."""
        with self._lock:
            if game_id not in self._games:
                raise UnknownGameError("this game is no longer on the server; start a new one")
            self._games.move_to_end(game_id)
            game = self._games[game_id]
        with game.lock:
            if not game.ending and self.seconds_left(game) == 0:
                self._end(game, "timed_out")
            yield game

    def seconds_left(self, game: Game) -> float | None:
        """Never below 0. None for a game with no clock."""
        return None if game.deadline is None else max(0.0, game.deadline - self._clock())

    def position(self, game: Game, level_id: str, moves: list[str]) -> rules.Grid:
        """The grid after `moves`, whose captures become the level's points. An illegal move raises `LevelError`."""
        _check_in_play(game, level_id)
        history = rules.replay(game.level.grid, moves)
        game.level.points = scoring.capture_points(game.number, history[0], history[-1])
        return history[-1]

    def hint(self, game: Game, level_id: str, moves: list[str]) -> Solution:
        """A way on from the position after `moves`. Asking forfeits the level's bonus."""
        grid = self.position(game, level_id, moves)
        board = np.array([[CELL_LETTERS.index(cell) for cell in grid]], np.uint8)
        game.level.hinted = True
        shortest = solve_boards(board, shortest=True, budget=_BUDGET)[0]
        return solve_boards(board, budget=_BUDGET)[0] if shortest.status == Status.UNKNOWN else shortest

    def win(self, game: Game, level_id: str, moves: list[str]) -> Award:
        """Score the level and deal the next, if there is one. Raises `RefusedError` unless the moves clear it."""
        final = self.position(game, level_id, moves)
        level = game.level
        now = self._clock()
        if not rules.is_cleared(final):
            raise RefusedError("these moves leave black pieces on the board")
        captures = level.points
        bonus = 0 if level.hinted else scoring.solve_bonus(game.number, len(moves))
        finished = game.mode == "classic" and game.number == len(classic_levels())
        finish_bonus = scoring.finish_bonus(game.score + captures + bonus, now - game.started) if finished else 0
        landing = rules.squares_of(moves[-1])[1]
        carried = final[landing], SQUARE_NAMES[landing]
        following = level if finished else self._deal(game.mode, game.number + 1, carried)
        self._record(game, "won", moves)  # the last step that can fail, so the game moves on whole or not at all

        seconds = 0.0
        if game.deadline is not None:
            seconds = min(scoring.seconds_back(level.grid), now + scoring.FULL_CLOCK - game.deadline)
            game.deadline += seconds
        game.score += captures + bonus + finish_bonus
        game.wins += 1
        if not finished:
            game.number += 1
        game.level = following
        game.carried = carried
        game.ending = "won" if finished else None
        return Award(captures, bonus, finish_bonus, seconds)

    def shuffle(self, game: Game, level_id: str) -> None:
        """Swap an Endless level for another, with the same carry-over piece and square."""
        _check_in_play(game, level_id)
        if game.mode != "endless":
            raise RefusedError("only Endless levels can be shuffled")
        level = self._deal(game.mode, game.number, game.carried)
        self._record(game, "shuffled", [])
        game.level = level

    def give_up(self, game: Game) -> None:
        """End the game, keeping the points for this level's captures. A game that has ended stays as it is."""
        if not game.ending:
            self._end(game, "gave_up")

    def sign(self, game: Game, name: str) -> None:
        """Put a game that has ended on the leaderboard."""
        name = name.strip()
        kinds = set(map(unicodedata.category, name))
        if len(name) > MAX_NAME_LENGTH or kinds & {"Cc", "Cs"} or kinds <= {"Cf", "Zs"}:
            raise RefusedError(f"a name has 1 to {MAX_NAME_LENGTH} characters, visible and not control characters")
        if not game.ending:
            raise RefusedError("the game is still being played")
        if not self._database.add_score(game.id, game.mode, Score(name, game.score, game.wins)):
            raise RefusedError("this game is already on the leaderboard")

    def _deal(self, mode: Mode, number: int, carried: tuple[str | None, str | None]) -> Level:
        if mode == "classic":
            fen, fewest_moves = classic_levels()[number - 1]
            return Level(fen, fewest_moves=fewest_moves)
        band = BANDS[min((number - 1) // WINS_A_BAND, len(BANDS) - 1)]
        pick = self._picker.pick(*carried, band)
        sample = np.random.default_rng().choice(pick.candidates, SAMPLED_CANDIDATES, replace=False)
        return Level(pick.fen, band, candidates=sample)

    def _end(self, game: Game, outcome: Outcome) -> None:
        self._record(game, outcome, [])
        game.score += game.level.points
        game.ending = outcome

    def _record(self, game: Game, outcome: Outcome, moves: list[str]) -> None:
        """Leaving a level proves nothing about it. Only the solver can say False."""
        level = game.level
        labels = [Label(level.fen, True, "win")] if outcome == "won" else []
        if level.candidates is not None:
            solutions = solve_boards(level.candidates, threads=1, budget=_BUDGET)
            verdicts = zip(to_fens(level.candidates), solutions.solvable.tolist(), solutions.decided, strict=True)
            labels += [Label(fen, solvable, "solver") for fen, solvable, decided in verdicts if decided]
        self._database.record(level.fen, game.mode, outcome, moves, labels)


def _check_in_play(game: Game, level_id: str) -> None:
    if game.ending:
        raise RefusedError("time is up" if game.ending == "timed_out" else "this game is over")
    if level_id != game.level.id:
        raise RefusedError("that level has already been won or shuffled away")
