"""Lets a person play any two-player game against a model in the terminal."""

from collections.abc import Callable
from typing import Any, Protocol, TypeVar

from ..errors import LevelError
from .match import TwoPlayerGame


class TerminalGame(TwoPlayerGame, Protocol):
    """The interface for terminal play: a game that can draw its board as text and parse typed moves."""

    def in_check(self) -> bool: ...
    def drawn(self, bottom_side: int) -> str: ...
    def name_of(self, move: Any) -> str: ...
    def read_move(self, text: str) -> Any: ...  # raises `LevelError` unless it is a legal one


G = TypeVar("G", bound=TerminalGame)


def play_in_terminal(game: G, model: Callable[[G], Any], human: int) -> None:
    """Run a game between a person and a model until it ends or the person quits. `human` is their side, 1 or -1."""
    while (result := game.result()) is None:
        if game.side != human:
            move = model(game)
            print(f"The model plays {game.name_of(move)}.")
        else:
            print(f"\n{game.drawn(human)}" + ("\nCheck!" if game.in_check() else ""))
            if (move := _asked_move(game)) is None:
                return
        game.play(move)
    endings = {0: "A draw.", human: "You win.", -human: "The model wins."}
    print(f"\n{game.drawn(human)}\n{endings[result]}")


def _asked_move(game: TerminalGame) -> Any:
    """Prompt until the person types a legal move, and return it. Return None if they quit."""
    while True:
        try:
            text = input("Your move: ").strip()
            return None if text.lower() in ("quit", "exit", "resign") else game.read_move(text)
        except EOFError:
            return None
        except LevelError as error:
            print(f"{error}. One legal move is {game.name_of(game.legal_moves[0])}.")
