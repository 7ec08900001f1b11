"""Reads Xiangqi games from PGN, tables or JSON. Every move is checked, and an invalid game is skipped and reported."""

import csv
import hashlib
import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain, islice, takewhile
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from ...data.io.decoding import WESTERN, Part, naming, parts_of
from ...data.io.formats import HEADER_SEARCH_LINES, delimiter_of
from ...data.io.json_rows import MAX_DOCUMENT_CHARACTERS, is_json, json_values
from ...errors import LevelError
from ...runtime.progress import progress_bar
from ..pgn import PgnGame, split_games
from .rules.game import START, move_name, parse_fen
from .rules.movegen import BLACK, MAX_MOVES, MIRRORED, RED, Board, Moves, replay_xiangqi_game
from .rules.notation import read_moves

_ENCODINGS = (*WESTERN, "cp950", "gb18030")
_SUFFIXES = (".pgn", ".tsv", ".csv", ".json", ".jsonl", ".zip")
_SAMPLE_LINES = 500
_PGN_LINE = re.compile(r'\s*(\[\w+ +"|\{|1\.)')
_RESULTS = {"1-0": RED, "0-1": BLACK, "1/2-1/2": 0, "*": None, "?": None, "": None}
_ARTICLE_RESULTS = {"2": "1-0", "1": "1/2-1/2", "0": "0-1"}
_START_BOARD = parse_fen(START)[0]


class Record(NamedTuple):
    """One recorded Xiangqi game: its moves from the standard starting position, and its result."""

    moves: Moves  # from the usual start
    result: int | None  # the winner, 0 for a draw, or None if it was not recorded

    def boards(self) -> Board:
        """Replay the game, and return the board before each move. An illegal move raises `LevelError`."""
        boards = np.tile(_START_BOARD, (len(self.moves) + 1, 1))
        legal = replay_xiangqi_game(self.moves, boards, np.empty(MAX_MOVES, np.int16))
        if legal < len(self.moves):
            raise LevelError(f"ply {legal + 1}: {move_name(self.moves[legal])} is not a legal move")
        return boards[:-1]

    def mirrored(self) -> "Record":
        """The same game, flipped left to right."""
        origins, targets = np.divmod(self.moves, 90)
        return self._replace(moves=(90 * MIRRORED[origins] + MIRRORED[targets]).astype(np.int16))

    def split(self) -> str:
        """Return "train", "validation" or "test" by hashing the first 30 moves, so near-duplicates stay together."""
        opening = " ".join(map(move_name, self.moves[:30].tolist()))
        return {0: "test", 1: "validation"}.get(int(hashlib.sha256(opening.encode()).hexdigest(), 16) % 20, "train")


_Unread: TypeAlias = tuple[str, Callable[[], Record]]  # where a game is, and how to read it


def read_records(path: Path) -> tuple[list[Record], list[tuple[str, str]]]:
    """Read the games in a file, folder or zip. Return the valid ones, and a (name, reason) for each skipped one."""
    records = []
    skipped = []
    with naming(path), progress_bar("reading", None, " games") as bar:
        for part in parts_of(path, _SUFFIXES):
            with naming(part.name):
                for where, read in _games_in(part):
                    try:
                        records.append(read())
                    except LevelError as error:
                        skipped.append((f"{part.name or path.name}, {where}", str(error)))
                    bar.update()
    return records, skipped


def _games_in(part: Part) -> Iterator[_Unread]:
    part.measure()
    encoding = part.encoding(_ENCODINGS, _chinese_text(part))
    opening = part.opening(encoding)
    lines = part.lines(encoding, MAX_DOCUMENT_CHARACTERS)
    if is_json(opening):
        values = (value for _, value in json_values(lines))
        games = chain.from_iterable(value if isinstance(value, list) else [value] for value in values)
        return ((f"game {number}", partial(_article_record, game)) for number, game in enumerate(games, start=1))
    head = list(islice(lines, HEADER_SEARCH_LINES))
    before_any_pgn = list(takewhile(lambda line: not _PGN_LINE.match(line), head))
    if any(_is_header(re.split(r"[\t,;|]", line)) for line in before_any_pgn):
        return _table_games(chain(head, lines), delimiter_of(before_any_pgn, _is_header) or "\t")
    return _pgn_games(chain(head, lines))


def _chinese_text(part: Part) -> bytes:
    """Return non-ASCII lines for detecting the file's encoding. PGN tags are removed, as they may end mid-character."""
    with part.unpacked() as stream:
        lines = (re.sub(rb'\[\w+ +".*?"\]', b"", line) for line in stream)
        return b"".join(islice((line for line in lines if not line.isascii()), _SAMPLE_LINES))


def _is_header(cells: Sequence[str]) -> bool:
    return "moves" in _names(cells)


def _names(cells: Sequence[str]) -> list[str]:
    return [cell.strip(' "\n').lower() for cell in cells]


def _table_games(lines: Iterator[str], delimiter: str) -> Iterator[_Unread]:
    header: list[str] = []
    for number, line in enumerate(lines, start=1):
        # Each line is a game, so a stray quote must not take in the next.
        unquoted = line.replace('"', "") if line.count('"') % 2 else line
        cells = next(csv.reader([unquoted], delimiter=delimiter, skipinitialspace=True))
        if _is_header(cells):
            header = _names(cells)
        elif header and "".join(cells).strip():
            row = dict(zip(header, cells, strict=False))
            yield f"line {number}", partial(_record, row.get("moves", "").split(), row.get("result", "").strip())


def _pgn_games(lines: Iterator[str]) -> Iterator[_Unread]:
    number = 0
    for number, game in enumerate(split_games(lines), start=1):
        yield f"game {number}", partial(_pgn_record, game)
    if not number:
        yield "game 1", partial(_record, [], "")


def _pgn_record(game: PgnGame) -> Record:
    _require_the_opening(game.tags.get("FEN"))
    return _record(*game.moves_and_result())


def _article_record(game: Any) -> Record:
    """Parse a game in the JSON format of Su Jianlin's article: `fen`, unspaced `iccs` moves, a result in `items`."""
    if not (isinstance(game, dict) and isinstance(game.get("iccs"), str)):
        raise LevelError('it has no "iccs" moves')
    _require_the_opening(str(game.get("fen") or ""))
    items = game.get("items")
    result = str(items.get("棋局结果")) if isinstance(items, dict) else ""
    return _record(re.findall(r"\S{1,4}", game["iccs"].replace("-", "")), _ARTICLE_RESULTS.get(result, "*"))


def _require_the_opening(fen: str | None) -> None:
    board, side = parse_fen(fen or START)
    if side != RED or (board != _START_BOARD).any():
        raise LevelError("it starts from a set position, not from the opening")


def _record(words: list[str], result: str) -> Record:
    if not words:
        raise LevelError("it has no moves")
    if result not in _RESULTS:
        raise LevelError(f"its result, {result[:20]!r}, is not 1-0, 0-1, 1/2-1/2 or *")
    faults = []
    for first_rank in (0, 1):  # ICCS counts ranks from 0, and some programs' algebraic notation from 1
        try:
            record = Record(np.array(read_moves(words, first_rank), np.int16), _RESULTS[result])
            record.boards()
            return record
        except LevelError as error:
            faults.append(error)
    raise max(faults, key=lambda fault: int(re.findall(r"\d+", str(fault))[0]))  # the reading that got further
