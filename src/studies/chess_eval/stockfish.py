"""Stockfish over UCI, as a labeller and as an opponent."""

import math
import re
from contextlib import AbstractContextManager
from pathlib import Path
from typing import NamedTuple

import chess
from chess.engine import Limit

from ...errors import ConfigError, EchoChessError
from ...runtime.progress import say
from ..engines import EngineDiedError, EngineProcess, find_program
from .inputs.positions import winning_chance

_TRIES = 3
_SCORE = re.compile(r" score (cp|mate) (-?\d+)")
_NAME = re.compile(r"^id name (.+)", re.MULTILINE)
_ELO_RANGE = re.compile(r"option name UCI_Elo .* min (\d+) max (\d+)")


class Label(NamedTuple):
    """The engine's winning chance for a position, and its best move."""

    fen: str
    chance: float  # White's
    move: chess.Move  # the null move once the game is over


def find_stockfish(path: str | None = None) -> str:
    """Return Stockfish's location: `path` if given, or else from PATH or /usr/games. Raise `ConfigError` if missing."""
    if found := find_program(Path(path).expanduser() if path else "stockfish"):
        return found
    missing = f"there is no program at {path}" if path else "Stockfish is not installed"
    raise ConfigError(f"{missing}; get it with `apt install stockfish` or `brew install stockfish`")


def chance_of(unit: str, amount: int) -> float:
    """Convert a UCI score (`unit` is "cp" or "mate") to the winning chance of the side to move. A mate gives 0 or 1."""
    return float(amount > 0) if unit == "mate" else float(winning_chance(amount))


class Stockfish(AbstractContextManager["Stockfish"]):
    """One engine process, which is restarted if it dies. `limit` is a depth, or a time for each move."""

    def __init__(self, path: str | None, limit: Limit, elo: int | None = None) -> None:
        self._path = find_stockfish(path)
        self._go = f"go movetime {math.ceil(1000 * limit.time)}" if limit.time else f"go depth {limit.depth}"
        self._elo = elo
        self._start()

    def __exit__(self, *_: object) -> None:
        self._engine.close()

    def forget(self) -> None:
        """Clear the engine's hash table, so that the same positions in the same order get the same labels.

        That takes as long as a shallow search, so it is for the start of a game, not for each position.
        """
        self._ask("ucinewgame\nisready", "readyok")

    def label(self, board: chess.Board) -> Label:
        """Return Stockfish's winning chance and best move for the position, ignoring the moves that led to it."""
        fen = board.fen()
        if board.is_insufficient_material() or not any(board.generate_legal_moves()):
            return Label(fen, float(not board.turn) if board.is_checkmate() else 0.5, chess.Move.null())
        answer = self._ask(f"position fen {fen}\n{self._go}", "bestmove")
        scores = (found for line in reversed(answer) if (found := _SCORE.search(line)))
        if not (score := next(scores, None)):
            raise EchoChessError(f"{self.name} gave no score for {fen}")
        chance = chance_of(score[1], int(score[2]))
        return Label(fen, chance if board.turn == chess.WHITE else 1 - chance, self._best_move(answer, board))

    def move(self, board: chess.Board) -> chess.Move:
        """Return the move that Stockfish plays. Unlike `label`, this sends the engine the game's move history too."""
        moves = " ".join(map(str, board.move_stack))
        answer = self._ask(f"ucinewgame\nposition fen {board.root().fen()} moves {moves}\n{self._go}", "bestmove")
        return self._best_move(answer, board)

    def _best_move(self, answer: list[str], board: chess.Board) -> chess.Move:
        try:
            return chess.Move.from_uci(answer[-1].split()[1])
        except (IndexError, ValueError):
            raise EchoChessError(f"{self.name} gave no move for {board.fen()}") from None

    def _ask(self, commands: str, last_answer: str) -> list[str]:
        for _ in range(_TRIES):
            try:
                return self._engine.ask(commands, last_answer)
            except EngineDiedError:
                say(f"{self.name} died, and is being restarted.")
                self._engine.close()
                self._start()
        raise EchoChessError(f"{self.name} died {_TRIES} times on: {' '.join(commands.split())}")

    def _start(self) -> None:
        self._engine = EngineProcess(self._path, "uci")
        greeting = "".join(self._engine.greeting)
        named = _NAME.search(greeting)
        self.name = named[1].strip() if named else "an unnamed engine"
        options: dict[str, object] = {"Hash": 1}  # the smallest is the quickest to clear
        if self._elo is not None:
            self._check_elo(self._elo, greeting)
            options |= {"UCI_LimitStrength": "true", "UCI_Elo": self._elo}
        settings = "".join(f"setoption name {name} value {value}\n" for name, value in options.items())
        self._engine.ask(f"{settings}isready", "readyok")

    def _check_elo(self, elo: int, greeting: str) -> None:
        """Raise `ConfigError` if the engine doesn't support this Elo, which it would otherwise silently ignore."""
        offered = _ELO_RANGE.search(greeting)
        if offered and int(offered[1]) <= elo <= int(offered[2]):
            return
        self._engine.close()
        limits = f"takes a UCI_Elo of at least {offered[1]} and at most {offered[2]}" if offered else "has no UCI_Elo"
        raise ConfigError(f"{self.name} {limits}")
