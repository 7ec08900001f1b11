"""A person against a model, in the terminal, in any game for two."""

from collections.abc import Callable
from typing import Any, Protocol, TypeVar

from ..errors import LevelError
from .match import TwoPlayerGame


class TerminalGame(TwoPlayerGame, Protocol):
    """A game that can be shown and typed."""

    def in_check(self) -> bool: ...
    def drawn(self, bottom_side: int) -> str: ...
    def name_of(self, move: Any) -> str: ...
    def read_move(self, text: str) -> Any: ...  # raises `LevelError` unless it is a legal one


G = TypeVar("G", bound=TerminalGame)


def play_in_terminal(game: G, model: Callable[[G], Any], human: int) -> None:
    """Until the game ends or the person leaves. `human` is their side."""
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
    """Asks until it gets a legal move. None if the person has left."""
    while True:
        try:
            text = input("Your move: ").strip()
            return None if text.lower() in ("quit", "exit", "resign") else game.read_move(text)
        except EOFError:
            return None
        except LevelError as error:
            print(f"{error}. One legal move is {game.name_of(game.legal_moves[0])}.")
