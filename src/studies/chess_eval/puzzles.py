"""Puzzles in Lichess's format, in which the first move is the opponent's."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import chess

from ...data.io.decoding import naming, parts_of
from ...data.io.formats import TABLE_SUFFIXES, records
from ...ensemble.intervals import proportion
from ...errors import DataError
from ...runtime.progress import progress_bar, say
from .players import Player
from .records import parse_fen


class Puzzle(NamedTuple):
    """A chess puzzle: a starting position and its solution, which begins with the opponent's move."""

    fen: str
    moves: list[chess.Move]

    def is_solved_by(self, player: Player) -> bool:
        """Return whether the player finds every move of the solution. As on Lichess, any other checkmate counts too."""
        board = chess.Board(self.fen)
        for ply, move in enumerate(self.moves):
            if ply % 2 and (choice := player(board)) != move:
                return board.gives_checkmate(choice)
            board.push(move)
        return True


def read_puzzles(path: Path, limit: int | None = None) -> Iterator[Puzzle]:
    """Yield up to `limit` puzzles from a table with FEN and Moves columns. Bad rows are reported and skipped."""
    count = 0
    with naming(path):
        for number, fen, moves in _rows(path):
            try:
                puzzle = _puzzle(fen, moves)
            except ValueError as error:
                say(f"Skipped line {number}: {error}")
                continue
            yield puzzle
            count += 1
            if count == limit:
                return
    if not count:
        raise DataError(f"{path} has no puzzles; it needs the columns FEN and Moves")


def solve_rate(puzzles: Iterable[Puzzle], player: Player) -> dict[str, Any]:
    """Return the number of puzzles, and the share that the player solves with its confidence interval."""
    count = solved = 0
    with progress_bar("solving", None, " puzzles") as bar:
        for puzzle in puzzles:
            count += 1
            solved += puzzle.is_solved_by(player)
            bar.update()
    return {"puzzles": count, **proportion("solved", solved, count)}


def _rows(path: Path) -> Iterator[tuple[int, str, str]]:
    for part in parts_of(path, TABLE_SUFFIXES):
        columns = None
        for number, cells in records(part, lambda cells: bool(_named_columns(cells)), lambda _: True, streamed=True):
            if named := _named_columns(cells):
                columns = named
                continue
            columns = columns or _columns_by_content(cells)
            if columns and any(cell.strip() for cell in cells):
                fen, moves = (cells[at] if at < len(cells) else "" for at in columns)
                yield number, fen, moves


def _named_columns(cells: Sequence[str]) -> tuple[int, int] | None:
    names = [cell.strip().lower() for cell in cells]
    return (names.index("fen"), names.index("moves")) if "fen" in names and "moves" in names else None


def _columns_by_content(cells: Sequence[str]) -> tuple[int, int] | None:
    """Find the FEN and moves columns in a table with no header: the first FEN-like cell and the next one, or None."""
    return next(((at, at + 1) for at, cell in enumerate(cells[:-1]) if cell.count("/") == 7), None)


def _puzzle(fen: str, line: str) -> Puzzle:
    board = parse_fen(fen.strip())
    moves = [board.push_uci(move) for move in line.split()]
    if len(moves) < 2 or not all(moves):
        raise ValueError("it needs the opponent's move, then at least one answer")
    return Puzzle(fen.strip(), moves)
