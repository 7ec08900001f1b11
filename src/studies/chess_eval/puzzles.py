"""Puzzles in Lichess's format, in which the first move is the opponent's."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import chess

from ...data.sources import records
from ...ensemble.metrics import proportion
from ...errors import DataError
from ...progress import progress_bar, say
from .players import Player
from .records import parse_fen


class Puzzle(NamedTuple):
    fen: str
    moves: list[chess.Move]

    def is_solved_by(self, player: Player) -> bool:
        """Every move must be the listed one, except that any mate wins, as on Lichess."""
        board = chess.Board(self.fen)
        for ply, move in enumerate(self.moves):
            if ply % 2 and (choice := player(board)) != move:
                return board.gives_checkmate(choice)
            board.push(move)
        return True


def read_puzzles(path: Path) -> list[Puzzle]:
    """A table with the columns FEN and Moves. A bad row is named and left out."""

    def columns(cells: Sequence[str]) -> list[int]:
        names = [cell.strip().lower() for cell in cells]
        return [names.index(name) for name in ("fen", "moves") if name in names]

    puzzles: list[Puzzle] = []
    wanted: list[int] = []
    try:
        for number, cells in records(path, lambda cells: len(columns(cells)) == 2, lambda _: True):
            if len(wanted) < 2:
                wanted = columns(cells)
            elif any(cell.strip() for cell in cells):
                try:
                    puzzles.append(_puzzle(*(cells[at] if at < len(cells) else "" for at in wanted)))
                except ValueError as error:
                    say(f"Skipped line {number}: {error}")
    except DataError as error:
        raise DataError(f"{path}: {error}") from error
    if not puzzles:
        raise DataError(f"{path} has no puzzles; it needs the columns FEN and Moves")
    return puzzles


def solve_rate(puzzles: list[Puzzle], player: Player) -> dict[str, Any]:
    solved = 0
    with progress_bar("solving", len(puzzles), " puzzles") as bar:
        for puzzle in puzzles:
            solved += puzzle.is_solved_by(player)
            bar.update()
    return {"puzzles": len(puzzles), **proportion("solved", solved, len(puzzles))}


def _puzzle(fen: str, line: str) -> Puzzle:
    board = parse_fen(fen.strip())
    moves = [board.push_uci(move) for move in line.split()]
    if len(moves) < 2 or not all(moves):
        raise ValueError("it needs the opponent's move, then at least one answer")
    return Puzzle(fen.strip(), moves)
