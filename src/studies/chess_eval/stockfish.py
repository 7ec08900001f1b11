"""Stockfish over UCI, as a labeller and as an opponent."""

import os
import shutil
from contextlib import AbstractContextManager
from pathlib import Path
from typing import NamedTuple

import chess
from chess.engine import INFO_SCORE, EngineError, EngineTerminatedError, Limit, PlayResult, PovScore, SimpleEngine

from ...errors import ConfigError, EchoChessError
from ...progress import say
from .positions import winning_chance

_TRIES = 3


class Label(NamedTuple):
    """The engine's winning chance for a position, and its best move."""

    chance: float  # White's
    move: chess.Move  # the null move once the game is over


def find_stockfish(path: str | None = None) -> str:
    """The program at `path`, or else on PATH or in /usr/games. Raises `ConfigError` if there is none."""
    folders = f"{os.environ.get('PATH', '')}{os.pathsep}/usr/games"
    if found := shutil.which(Path(path).expanduser() if path else "stockfish", path=folders):
        return str(found)
    missing = f"there is no program at {path}" if path else "Stockfish is not installed"
    raise ConfigError(f"{missing}; get it with `apt install stockfish` or `brew install stockfish`")


def chance_of(score: PovScore) -> float:
    """A mate is a certainty, however far off. Its count of moves must never pass for centipawns."""
    white = score.white()
    return float(white > chess.engine.Cp(0)) if white.is_mate() else float(winning_chance(white.score()))


class Stockfish(AbstractContextManager["Stockfish"]):
    """One engine process, which is restarted if it dies."""

    def __init__(self, path: str | None, limit: Limit, elo: int | None = None) -> None:
        self._path = find_stockfish(path)
        self._limit = limit
        # Clearing the hash is most of a shallow label's cost, so it is as small as it can be.
        self._options = {"Hash": 1} | ({} if elo is None else {"UCI_LimitStrength": True, "UCI_Elo": elo})
        self._engine = self._start()
        self.name = self._engine.id.get("name", "an unnamed engine")

    def __exit__(self, *_: object) -> None:
        self._engine.close()

    def label(self, board: chess.Board) -> Label:
        """Depends on the FEN alone: not on the moves before it, nor on what the engine saw last."""
        board = board.copy(stack=False)
        if outcome := board.outcome():
            return Label(0.5 if outcome.winner is None else float(outcome.winner), chess.Move.null())
        answer = self._ask(board)
        if answer.move is None or "score" not in answer.info:
            raise EchoChessError(f"{self.name} gave no move or no score for {board.fen()}")
        return Label(chance_of(answer.info["score"]), answer.move)

    def move(self, board: chess.Board) -> chess.Move:
        """The engine's choice within its limit. Unlike `label`, it knows the moves that came before."""
        if move := self._ask(board).move:
            return move
        raise EchoChessError(f"{self.name} gave no move for {board.fen()}")

    def _ask(self, board: chess.Board) -> PlayResult:
        for _ in range(_TRIES):
            try:
                return self._engine.play(board, self._limit, info=INFO_SCORE, game=object())  # a new game clears it
            except EngineTerminatedError:
                say(f"{self.name} died, and is being restarted.")
                self._engine.close()
                self._engine = self._start()
        raise EchoChessError(f"{self.name} died {_TRIES} times on {board.fen()}")

    def _start(self) -> SimpleEngine:
        try:
            engine = SimpleEngine.popen_uci(self._path)
        except (EngineError, TimeoutError) as error:
            raise ConfigError(f"{self._path} does not answer as a UCI engine ({str(error) or 'timed out'})") from error
        try:
            engine.configure(self._options)
        except EngineError as error:
            engine.close()
            raise ConfigError(f"{self._path}: {error}") from error
        return engine
