"""Runs games on the server. It replays the moves and keeps the clock itself, so a client can't fake a score."""

import time
import unicodedata
from collections.abc import Callable
from datetime import UTC, date, datetime, timedelta
from typing import NamedTuple, TypeVar

import numpy as np

from ...errors import EchoChessError
from ...game import rules
from ...game.board import CELL_LETTERS, SQUARE_NAMES
from ...game.solver.api import Solution, quickest_known
from ...puzzles.campaign.file import Campaign
from ..picker import LevelPicker
from . import dealing, scoring
from .classic import Classic
from .daily import daily_level
from .database import Database, Label, Result, StaleGameError, UnknownGameError
from .retention import ARCHIVE_DAYS
from .state import Carried, Game, Level, Mode, Outcome

T = TypeVar("T")

MAX_NAME_LENGTH = 20

_TRIES = 20
_DAY_SECONDS = 24 * 3600
_UNRANKED = {
    "late": "a Daily is ranked only if it ends on its own day",
    "replay": "only a player's first result on a Daily is ranked",
}
# Letters and symbols that draw nothing: the Hangul fillers, blank Braille, and two placeholders.
_BLANKS = set("\u115f\u1160\u3164\uffa0\u2800\ufffc\U0001d159")


class RefusedError(EchoChessError):
    """Raised for a player's action that the current state of the game doesn't allow."""


class Award(NamedTuple):
    """The points that a win earns, and the seconds that it puts back on the clock."""

    captures: int
    bonus: int
    finish_bonus: int
    seconds: float


class Referee:
    """Applies the rules of play to stored games. Each action saves its game, so any worker can take the next one."""

    def __init__(
        self,
        picker: LevelPicker,
        database: Database,
        clock: Callable[[], float] = time.time,
        campaign: Campaign | None = None,
    ) -> None:
        self.classic = Classic.of(campaign, database)
        self._picker = picker
        self._database = database
        self._clock = clock

    def today(self) -> date:
        """Return today's date in UTC, so that all players get the same daily puzzle."""
        return datetime.fromtimestamp(self._clock(), UTC).date()

    def calendar(self) -> tuple[date, date, float]:
        """Return the date of the oldest playable daily puzzle, today's date, and the seconds until the next puzzle."""
        now = self._clock()
        today = datetime.fromtimestamp(now, UTC).date()
        return today - timedelta(ARCHIVE_DAYS), today, _DAY_SECONDS - now % _DAY_SECONDS

    def start(
        self, mode: Mode, number: int = 1, fen: str | None = None, day: date | None = None, player: str | None = None
    ) -> Game:
        """Create, save and return a new game. Jumping to a level in Classic mode also starts one, with a score of 0.

        `fen` is the level for "shared" mode. In "daily" mode, `day` picks the puzzle, and `player` is an id that
        tells a player's first result from a replay.
        """
        last = len(self.classic.levels) if mode == "classic" else 1
        if not 1 <= number <= last:
            raise RefusedError(f"{mode} has no level {number} to start from; the highest is {last}")
        if (mode == "shared") != (fen is not None):
            raise RefusedError("a shared game needs a `fen`, and no other mode takes one")
        if day and mode != "daily":
            raise RefusedError("only a Daily takes a `day`")

        if mode == "daily":
            game = self._daily_game(day, player)
        elif fen is not None:
            game = Game(mode, number, dealing.shared_level(fen), self._clock())
        else:
            level, _ = self._deal(mode, number, (None, None))  # a game that is never played leaves no labels
            game = Game(mode, number, level, self._clock())
        if mode == "classic":
            game.campaign_id = self.classic.campaign_id
        if mode == "endless":
            game.deadline = game.started + scoring.FULL_CLOCK
        self._database.save(game, game.started)
        return game

    def act(self, game_id: str, action: Callable[[Game], T]) -> T:
        """Load a game and return `action(game)`. If a concurrent request saves the game first, reload it and retry."""
        for _ in range(_TRIES):
            game = self._database.load(game_id, self._clock())
            if game.mode == "classic" and game.campaign_id != self.classic.campaign_id:
                raise UnknownGameError("this game's levels are not the ones that the server plays now")
            if game.mode == "classic":  # its campaign may have been edited since
                number = self.classic.number_of(game.level.fen, game.number)
                game.number = number or min(game.number, len(self.classic.levels))
            try:
                # A level that was cleared in time can still be claimed, however late that request is.
                if not game.ending and self.seconds_left(game) == 0 and not rules.is_cleared(game.level.position):
                    self._end(game, "timed_out")
                return action(game)
            except StaleGameError:
                continue
        raise RefusedError("other requests keep changing this game")

    def seconds_left(self, game: Game) -> float | None:
        """Return the seconds on the clock, which are never below 0. None for a game with no clock."""
        return None if game.deadline is None else max(0.0, game.deadline - self._clock())

    def position(self, game: Game, level_id: str | None, moves: list[str]) -> rules.Grid:
        """Save `moves` as the player's moves so far on the current level, and return the board after them."""
        grid = _follow(game, level_id, moves)
        if game.mode == "daily" and rules.is_cleared(grid) and not game.level.is_judged:
            game.level.is_judged = True
            self._judge(game)
        self._database.save(game, self._clock())
        return grid

    def hint(self, game: Game, level_id: str | None, moves: list[str]) -> Solution:
        """Solve the position after `moves`. If that gives a hint, the player loses the level's bonus."""
        solution = _quickest(_follow(game, level_id, moves))
        game.level.hinted |= bool(solution.moves)
        self._database.save(game, self._clock())
        return solution

    def best_solution(self, game: Game) -> list[str]:
        """Return a shortest solution of a daily or shared puzzle. Raise `RefusedError` unless the game has ended."""
        if not (game.is_one_puzzle and game.ending):
            raise RefusedError("the solution is shown only for a Daily or a shared level that has ended")
        return _quickest(game.level.grid).moves

    def win(self, game: Game, level_id: str | None, moves: list[str]) -> Award:
        """Score a win and move on to the next level, if any. Raise `RefusedError` unless `moves` clear the board."""
        final = _follow(game, level_id, moves)
        if not rules.is_cleared(final):
            raise RefusedError("these moves leave black pieces on the board")
        won = game.level
        award = self._award(game)
        game.score += award.captures + award.bonus + award.finish_bonus
        game.wins += 1
        game.last_won = won.fen
        if game.deadline is not None:
            game.deadline += award.seconds

        labels = [Label(won.fen, True, "win")]
        if self._is_on_its_last_level(game):
            self._close(game, "won")
        else:
            landing = rules.squares_of(moves[-1])[1]
            game.carried = final[landing], SQUARE_NAMES[landing]
            game.number += 1
            level, sampled = self._deal(game.mode, game.number, game.carried)
            game.move_on(level)
            labels += sampled
        self._record(game, Result(won.fen, "hinted" if won.hinted else "won", moves), labels)
        return award

    def shuffle(self, game: Game, level_id: str | None) -> None:
        """Replace the current level of an Endless game with a new one that has the same starting piece and square."""
        _check_in_play(game, level_id)
        if game.mode != "endless":
            raise RefusedError("only Endless levels can be shuffled")
        result = Result(game.level.fen, "shuffled", [])
        level, labels = self._deal(game.mode, game.number, game.carried)
        game.move_on(level)
        self._record(game, result, labels)

    def give_up(self, game: Game) -> None:
        """End the game, keeping the points for this level's captures. A game that has ended stays as it is."""
        if not game.ending:
            self._end(game, "gave_up")

    def sign(self, game: Game, name: str) -> None:
        """Add a finished game's score to the leaderboard under `name`, or raise `RefusedError` if not allowed."""
        name = name.strip()
        if not _is_a_name(name):
            raise RefusedError(f"a name has 1 to {MAX_NAME_LENGTH} characters, visible and not control characters")
        if not game.ending:
            raise RefusedError("the game is still being played")
        if game.mode == "shared":
            raise RefusedError("shared levels have no leaderboard")
        if game.unranked:
            raise RefusedError(_UNRANKED[game.unranked])
        if not game.signed:
            game.signed = True
            self._database.save(game, self._clock(), name=name)
        elif (first_name := self._database.name_of(game)) not in (name, None):  # a request may be sent twice
            raise RefusedError(f"this game is already on the leaderboard, as “{first_name}”")

    def _award(self, game: Game) -> Award:
        level = game.level
        now = self._clock()
        captures = game.capture_points(level.position)
        if level.hinted:
            bonus = 0
        elif game.is_one_puzzle and level.fewest_moves:
            bonus = scoring.puzzle_points(len(level.moves), level.fewest_moves)
        else:
            bonus = scoring.solve_bonus(game.number, len(level.moves))

        finish_bonus = 0
        if game.mode == "classic" and game.wins + 1 >= len(self.classic.levels) == game.number:
            finish_bonus = scoring.finish_bonus(game.score + captures + bonus, now - game.started)
        seconds = 0.0
        if game.deadline is not None:
            seconds = min(scoring.seconds_back(level.grid), now + scoring.FULL_CLOCK - game.deadline)
        return Award(captures, bonus, finish_bonus, seconds)

    def _deal(self, mode: Mode, number: int, carried: Carried) -> tuple[Level, list[Label]]:
        if mode == "classic":
            level = self.classic.levels[number - 1]
            return Level(level.fen, fewest_moves=level.fewest_moves), []
        return dealing.endless_level(self._picker, number, carried)

    def _daily_game(self, day: date | None, player: str | None) -> Game:
        earliest, today, _ = self.calendar()
        day = day or today
        if not earliest <= day <= today:
            raise RefusedError(f"there is no Daily for {day}; they run from {earliest} to {today}")
        return Game("daily", 1, daily_level(day, self._database), self._clock(), day=str(day), player=player)

    def _is_on_its_last_level(self, game: Game) -> bool:
        return game.is_one_puzzle or (game.mode == "classic" and game.number == len(self.classic.levels))

    def _close(self, game: Game, outcome: Outcome) -> None:
        game.ending = outcome
        if game.mode == "daily" and not game.level.is_judged:
            self._judge(game)

    def _judge(self, game: Game) -> None:
        if game.day != str(self.today()):
            game.unranked = "late"
        elif game.player and not self._database.is_first_result(game):
            game.unranked = "replay"

    def _end(self, game: Game, outcome: Outcome) -> None:
        game.score += game.capture_points(game.level.position)
        self._close(game, outcome)
        self._record(game, Result(game.level.fen, outcome, []), [])  # leaving a level proves nothing about it

    def _record(self, game: Game, result: Result, labels: list[Label]) -> None:
        if game.mode == "shared":  # a player made the level, so it stays out of the outcomes and the labels
            self._database.save(game, self._clock())
        else:
            self._database.save(game, self._clock(), result, labels)


def check_up_to_date(game: Game, level_id: str | None, seen: list[str] | None, moves: list[str] | None = None) -> None:
    """Raise `RefusedError` if the client's state is stale, as when the game was continued in another tab.

    `seen` is the move list that the client last saw. A request that only resends the stored `moves` is allowed.
    """
    _check_in_play(game, level_id)
    if seen is not None and game.level.moves not in (seen, moves):
        raise RefusedError("this game has been played on in another tab")


def _quickest(grid: rules.Grid) -> Solution:
    return quickest_known(np.array([CELL_LETTERS.index(cell) for cell in grid], np.uint8), dealing.BUDGET)


def _follow(game: Game, level_id: str | None, moves: list[str]) -> rules.Grid:
    """Store the moves as the player's, and return the grid after them. An illegal move raises `LevelError`."""
    _check_in_play(game, level_id)
    grid = rules.replay(game.level.grid, moves)[-1]
    if moves != game.level.moves:
        game.level.moves = moves
        game.level.is_judged = False
    return grid


def _check_in_play(game: Game, level_id: str | None) -> None:
    if game.ending:
        raise RefusedError("time is up" if game.ending == "timed_out" else "this game is over")
    if level_id in game.spent_ids:
        raise RefusedError("that level has already been won or shuffled away")
    if level_id not in (None, game.level.id):
        raise RefusedError("that is not the levelId of the level in play; GET /games/{id} gives it")


def _is_a_name(name: str) -> bool:
    categories = {unicodedata.category(character) for character in set(name) - _BLANKS}
    is_visible = any(category[0] in "LNPS" for category in categories)  # a letter, number, punctuation or symbol
    return is_visible and len(name) <= MAX_NAME_LENGTH and not categories & {"Cc", "Cs", "Zl", "Zp"}
