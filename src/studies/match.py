"""Runs a match between two players, in any two-player game."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol, TypeVar

import numpy as np

from ..ensemble.intervals import interval
from ..runtime.progress import progress_bar

OPENING_PLIES = 4


class TwoPlayerGame(Protocol):
    """The game interface that a match needs. `result` returns the winning side, 0 for a draw, or None if unfinished."""

    @property
    def side(self) -> int: ...  # 1 for the side that starts, and -1 for the other
    @property
    def legal_moves(self) -> Sequence[Any]: ...
    def play(self, move: Any) -> None: ...
    def result(self) -> int | None: ...


G = TypeVar("G", bound=TwoPlayerGame)


def play_match(
    new_game: Callable[[], G], player: Callable[[G], Any], opponent: Callable[[G], Any], games: int, seed: int
) -> dict[str, Any]:
    """Play a match, and return `player`'s wins, draws, losses and mean score, in which a draw counts as a half.

    Games start from random openings, and each opening is played once with each colour.
    """
    results = []
    with progress_bar("playing", games, " games") as bar:
        for number in range(games):
            game = new_game()
            side = -1 if number % 2 else 1
            opening = np.random.default_rng([seed, number // 2])
            for _ in range(OPENING_PLIES):
                if game.result() is None:
                    moves = game.legal_moves
                    game.play(moves[int(opening.integers(len(moves)))])
            while (result := game.result()) is None:
                mover = player if game.side == side else opponent
                game.play(mover(game))
            results.append(result * side)
            bar.update()
    wins = results.count(1)
    draws = results.count(0)
    losses = results.count(-1)
    # Counting draws as halves of a win makes the interval a little too wide, never too narrow.
    low = interval(wins + draws // 2, games)[0]
    high = interval(wins + (draws + 1) // 2, games)[1]
    return {
        "wins": wins,
        "draws": draws,
        "losses": losses,
        "score": (wins + draws / 2) / games,
        "score_interval": [low, high],
    }
