"""The implementation of the `show` command: reads levels, prints them as text and draws them."""

import os

import numpy as np

from ..data.io.reader import Columns
from ..game.board import Board, Boards
from ..game.difficulty.exact import EXACT_STATES
from ..game.difficulty.rating import Rating, rate
from ..game.fen import parse_fen, parse_fens, to_standard_fen
from ..game.records import unlinked
from ..game.render import drawing
from ..game.render.picture import Picture, tiled
from ..game.solver.api import Solution, quickest_known, solve_boards
from ..runtime.progress import say
from .tables import Faults, read


def names_a_file(words: list[str]) -> bool:
    """Return whether the arguments name a file rather than levels. Both can have slashes; a level has no dot."""
    words = list(map(unlinked, words))
    return len(words) == 1 and (os.path.isfile(words[0]) or "." in words[0] or "/" not in words[0])  # noqa: PTH113


def typed_levels(words: list[str]) -> Boards:
    """Parse levels or links from the command line. The shell splits a FEN at its spaces, so its words are rejoined."""
    fens: list[str] = []
    for word in map(unlinked, words):
        if "/" in word or not fens:
            fens.append(word)
        else:
            fens[-1] += f" {word}"
    return np.array([parse_fen(fen) for fen in fens])


def first_of_file(file: str, fen_column: str | None, limit: int) -> Boards:
    """Return the first `limit` valid levels of a file, and report its invalid rows."""
    faults = Faults(file)
    kept: list[Board] = []
    total = 0
    for rows in faults.counting(read(file, Columns(fen_column))):
        boards, _, errors = parse_fens(rows.fens)
        for row, cause in errors.items():
            faults.add(rows.lines[row], cause)
        kept += list(boards[: limit - len(kept)])
        total += len(boards)
    if total > limit:
        say(f"Showing the first {limit} of {total:,} levels; --limit shows more.")
    return np.array(kept)


def show_one(board: Board, with_solution: bool) -> Picture:
    """Print a level, and return its picture."""
    print(f"{drawing.board_text(board)}\n\nStandard FEN: {to_standard_fen(board)}")
    if not with_solution:
        return drawing.board_picture(board)
    found = quickest_known(board)
    print(f"{found.status.capitalize()}{': ' if found.moves else ''}{' '.join(found.moves)}")
    return drawing.board_picture(board, found.moves)


def show_many(boards: Boards, with_solutions: bool, as_text: bool) -> Picture:
    """Return one picture of all the levels, each captioned with its difficulty. With `as_text`, also print them."""
    ratings = rate(boards, solve_boards(boards).solvable, EXACT_STATES)
    pictures = []
    for number, (board, rating) in enumerate(zip(boards, ratings, strict=True), start=1):
        found = quickest_known(board)
        first_line, second_line = _caption(found, rating)
        caption = [f"{number}.  {first_line}", second_line]
        moves = found.moves if with_solutions else []
        pictures.append(drawing.board_picture(board, moves, caption))
        if as_text:
            print(*filter(None, [*caption, drawing.board_text(board), " ".join(moves)]), sep="\n", end="\n\n")
    return tiled(pictures)


def _caption(found: Solution, rating: Rating) -> tuple[str, str]:
    if rating.bits is None:
        return found.status, _counted(len(found.moves), "move") if found.moves else ""
    bits = f"{rating.bits:.2f} bits" if rating.exact else f"about {rating.bits:.1f} bits"
    if rating.careful_bits is not None:
        bits += f", {rating.careful_bits:.2f} careful"
    length = _counted(len(found.moves), "move")
    return bits, length if rating.solutions is None else f"{_counted(rating.solutions, 'solution')}, {length}"


def _counted(number: int, noun: str) -> str:
    amount = f"{number:,}" if number < 10**7 else f"{number:.0e}"
    return f"{amount} {noun}{'' if number == 1 else 's'}"
