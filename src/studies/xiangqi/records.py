"""Game records from PGN or TSV. Every move is replayed, and a bad game is skipped whole, with its name and cause."""

import gzip
import hashlib
import re
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...data.sources import HEADER_SEARCH_LINES
from ...errors import DataError, LevelError
from ...progress import progress_bar
from ..pgn import PgnGame, split_games
from .game import START, Game, move_name, parse_fen, parse_move
from .movegen import BLACK, MAX_MOVES, RED, Board, Moves, replay_xiangqi_game
from .notation import CHINESE_MOVE, resolve

MAX_FILE_BYTES = 2**30

_RESULTS = {"1-0": RED, "0-1": BLACK, "1/2-1/2": 0}
_SUFFIXES = (".pgn", ".tsv", ".pgn.gz", ".tsv.gz")
_START_BOARD = parse_fen(START)[0]


class Record(NamedTuple):
    moves: Moves  # from the usual start
    result: int  # the winner, or 0

    def boards(self) -> Board:
        """The position before each move."""
        boards = np.tile(_START_BOARD, (len(self.moves) + 1, 1))
        legal = replay_xiangqi_game(self.moves, boards, np.empty(MAX_MOVES, np.int16))
        if legal < len(self.moves):
            raise LevelError(f"ply {legal + 1}: {move_name(self.moves[legal])} is not a legal move")
        return boards[:-1]

    def split(self) -> str:
        """Games that share their first 30 moves share a split, because near-duplicates abound."""
        opening = " ".join(map(move_name, self.moves[:30].tolist()))
        return {0: "test", 1: "validation"}.get(int(hashlib.sha256(opening.encode()).hexdigest(), 16) % 20, "train")


def read_records(path: Path) -> tuple[list[Record], list[tuple[str, str]]]:
    """The good games in a file or folder, and the name and fault of each other one."""
    files = (
        sorted(file for file in path.rglob("*") if file.name.lower().endswith(_SUFFIXES)) if path.is_dir() else [path]
    )
    if not files:
        raise DataError(f"{path} has no .pgn or .tsv files")
    records = []
    skipped = []
    with progress_bar("reading", None, " games") as bar:
        for file in files:
            for where, read in _games_in(_text_of(file)):
                try:
                    records.append(read())
                except LevelError as error:
                    skipped.append((f"{file.relative_to(path if path.is_dir() else path.parent)}, {where}", str(error)))
                bar.update()
    return records, skipped


def _text_of(path: Path) -> str:
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise DataError(f"{path} can't be read: {getattr(error, 'strerror', None) or error}") from error
    if len(content) > MAX_FILE_BYTES:
        raise DataError(f"{path} is larger than the limit of {MAX_FILE_BYTES // 2**20:,} MB unpacked; split it")
    try:
        text = content.decode("utf-16" if content[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
    except UnicodeDecodeError:  # Big5 and GBK share most byte pairs, so take the reading in which moves appear
        readings = (content.decode(encoding, "replace") for encoding in ("cp950", "gb18030"))
        text = max(readings, key=lambda reading: len(CHINESE_MOVE.findall(reading)))
    return re.sub(r"\r\n?", "\n", text) + "\n"


def _games_in(text: str) -> Iterator[tuple[str, Callable[[], Record]]]:
    lines = text.split("\n")
    for at, mark in product(range(min(len(lines), HEADER_SEARCH_LINES)), "\t,;"):
        header = [cell.strip(' "').lower() for cell in lines[at].split(mark)]
        if {"result", "moves"} <= set(header):
            for number, line in enumerate(lines[at + 1 :], start=at + 2):
                if line.strip(f" {mark}"):
                    row = dict(zip(header, (cell.strip(' "') for cell in line.split(mark)), strict=False))
                    yield f"line {number}", partial(_record, row.get("moves", "").split(), row.get("result", ""))
            return
    for number, game in enumerate(list(split_games(lines)) or [PgnGame({}, "")], start=1):
        yield f"game {number}", partial(_pgn_record, game)


def _pgn_record(game: PgnGame) -> Record:
    board, side = parse_fen(game.tags.get("FEN") or START)
    if side != RED or (board != _START_BOARD).any():
        raise LevelError("it starts from a set position, not from the opening")
    return _record(*game.moves_and_result())


def _record(tokens: list[str], result: str) -> Record:
    if not tokens:
        raise LevelError("it has no moves")
    moves: list[int] = []
    game = None if all(map(str.isascii, tokens)) else Game()  # only Chinese notation needs the position
    for ply, token in enumerate(tokens, start=1):
        try:
            moves.append(resolve(game, token) if game and not token.isascii() else parse_move(token))
            if game:
                game.play(moves[-1])
        except LevelError as error:
            raise LevelError(f"ply {ply}: {error}") from None
    if result not in _RESULTS:
        raise LevelError(f"its result, {result[:20]!r}, is not 1-0, 0-1 or 1/2-1/2")
    record = Record(np.array(moves, np.int16), _RESULTS[result])
    record.boards()
    return record
