"""Reads a user's chess positions from PGN or from a list of FENs. An invalid game or line is skipped and reported."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import chess

from ...data.io.decoding import Part, naming, parts_of
from ...errors import LevelError
from ..pgn import PgnGame, split_games

_STANDARD = ("", "standard", "chess", "normal", "from position")
_NULL_MOVES = ("--", "Z0", "0000", "@@@@")
_PGN_LINE = re.compile(r"^\s*(\[|1\.|1 [a-hN])", re.MULTILINE)


def parse_fen(text: str, harmless: chess.Status = chess.STATUS_VALID) -> chess.Board:
    """Parse a FEN or EPD string into a board, or raise `LevelError`.

    Impossible positions crash Stockfish, so they are rejected unless all their faults are among the `harmless` flags.
    """
    fields = text.partition(";")[0].split()
    try:
        board = chess.Board(" ".join(fields if "".join(fields[4:]).isdecimal() else fields[:4]))
    except ValueError as error:
        raise LevelError(f"not a FEN: {str(error)[:150]}") from error
    board.castling_rights = board.clean_castling_rights()  # position editors leave stale ones
    if board.status() & chess.STATUS_INVALID_EP_SQUARE:
        board.ep_square = None
    if faults := board.status() & ~harmless:
        raise LevelError(f"an impossible position ({str(faults.name).lower().replace('_', ' ').replace('|', ', ')})")
    return board


def read_games(path: Path, skipped: list[tuple[str, str]]) -> Iterator[tuple[str, ...]]:
    """Yield each game's positions as FENs, adding bad games to `skipped`. Each line of a FEN list is one game."""
    with naming(path):
        for part in parts_of(path, (".pgn", ".fen", ".epd", ".zip")):
            for where, read in _games_in(part, ".pgn" in f"{path.name}/{part.name}".lower()):
                try:
                    yield read()
                except LevelError as error:
                    skipped.append((f"{part.name}, {where}" if part.name else where, str(error)))


def _games_in(part: Part, is_named_pgn: bool) -> Iterator[tuple[str, Callable[[], tuple[str, ...]]]]:
    part.measure()
    encoding = part.encoding()
    is_pgn = is_named_pgn or _PGN_LINE.search(part.opening(encoding))
    text = part.lines(encoding)
    if is_pgn:
        for number, game in enumerate(split_games(text), start=1):
            yield f"game {number}", partial(_fens_of, game)
        return
    for number, line in enumerate(text, start=1):
        if line.strip() and not line.startswith("#"):
            yield f"line {number}", partial(lambda fen: (parse_fen(fen).fen(),), line.strip('"\ufeff \n'))


def _fens_of(game: PgnGame) -> tuple[str, ...]:
    if game.tags.get("Variant", "").lower() not in _STANDARD:
        raise LevelError("not standard chess")
    board = parse_fen(game.tags.get("FEN") or chess.STARTING_FEN)
    moves = [word for word in game.moves_and_result()[0] if word != "e.p."]
    fens = [board.fen()]
    if not moves and "FEN" not in game.tags:
        raise LevelError("it has no moves")
    for ply, word in enumerate(moves, start=1):
        if word in _NULL_MOVES:
            raise LevelError(f"ply {ply}: {word} is a null move, which no real game has")
        if not (move := parse_move(board, word)):
            raise LevelError(f"ply {ply}: {word[:20]!r} is not a legal move")
        board.push(move)
        fens.append(board.fen())
    return tuple(fens)


def parse_move(board: chess.Board, text: str) -> chess.Move:
    """Parse a move in SAN or UCI notation. Return the null move, which is falsy, if it is illegal or ambiguous."""
    for parse, form in ((board.parse_san, text), (board.parse_uci, text.lower())):
        try:
            return parse(form)
        except ValueError:
            continue
    return chess.Move.null()
