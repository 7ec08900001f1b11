"""A user's positions, from PGN or from one FEN a line. A bad game or line is skipped whole, and named."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import count
from pathlib import Path
from typing import IO

import chess
import chess.pgn

from ...data.sources import opened_text
from ...errors import DataError, LevelError


def parse_fen(fen: str) -> chess.Board:
    """Takes EPD too. Stockfish crashes on impossible positions, so they are refused here."""
    try:
        board = chess.Board(fen) if ";" not in fen else chess.Board.from_epd(fen)[0]
    except ValueError as error:
        raise LevelError(f"not a FEN: {error}") from error
    return _possible(board)


def read_games(path: Path, skipped: list[tuple[str, str]]) -> Iterator[tuple[str, ...]]:
    """Each game's FENs, read only as they are wanted. A line of a FEN list counts as a game."""
    try:
        with opened_text(path) as text:
            start = text.read(4096).lstrip()
            text.seek(0)
            is_pgn = ".pgn" in path.name.lower() or start.startswith(("[", "1."))
            for where, read in _pgn_games(text) if is_pgn else _fen_lines(text):
                try:
                    yield read()
                except LevelError as error:
                    skipped.append((where, str(error)))
    except DataError as error:
        raise DataError(f"{path}: {error}") from error


def _fen_lines(text: IO[str]) -> Iterator[tuple[str, Callable[[], tuple[str, ...]]]]:
    for number, line in enumerate(text, start=1):
        if line.strip() and not line.startswith("#"):
            yield f"line {number}", partial(lambda fen: (parse_fen(fen).fen(),), line.strip())


class _QuietBuilder(chess.pgn.GameBuilder[chess.pgn.Game]):
    def handle_error(self, error: Exception) -> None:
        self.game.errors.append(error)

    def begin_variation(self) -> chess.pgn.SkipType:  # type: ignore[override]
        return chess.pgn.SKIP

    def end_variation(self) -> None:
        pass


def _pgn_games(text: IO[str]) -> Iterator[tuple[str, Callable[[], tuple[str, ...]]]]:
    for number in count(1):
        if (game := chess.pgn.read_game(text, Visitor=_QuietBuilder)) is None:  # type: ignore[call-overload]
            return
        yield f"game {number}", partial(_fens_of, game)


def _fens_of(game: chess.pgn.Game) -> tuple[str, ...]:
    if game.errors:
        raise LevelError(str(game.errors[0]))
    board = game.board()
    if board.uci_variant != "chess" or board.chess960:
        raise LevelError("not standard chess")
    if not game.variations and "FEN" not in game.headers:
        raise LevelError("it has no moves")
    fens = [_possible(board).fen()]
    for move in game.mainline_moves():
        board.push(move)
        fens.append(_possible(board).fen())
    return tuple(fens)


def _possible(board: chess.Board) -> chess.Board:
    if faults := board.status():
        raise LevelError(f"an impossible position ({str(faults.name).lower().replace('_', ' ').replace('|', ', ')})")
    return board
