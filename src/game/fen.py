"""Reads and writes compoundFEN, the level notation: chess FEN, plus `x` for an obstacle and `X` for off-board.

Under other rules than the standard ones, a level may also have `o`, a special square.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..errors import LevelError
from .board import ALL_LETTERS, BLACK, EMPTY, OBSTACLE, SPECIAL, WHITE, Board, Boards, Flags, checked, is_white
from .kernels.jit import helper, kernel
from .variants.rule_set import STANDARD, RuleSet

TAIL = " w - - 0 1"

# Castling and en passant mean nothing here. Editors turn hyphens into dashes.
_ANY_TAIL = re.compile(r"(w( ([-–—]|[KQkq]{1,4}) ([-–—]|[a-h][36])( \d+( \d+)?)?)?)?")
# Title-casing a FEN can give another valid level. Either of these two signs suggests that it was title-cased.
_TITLE_CASED_BOUNDARY = "Xxxxxxxx"
_TOO_MANY_CAPITALS = 5
_INVALID = "(invalid: "
_TAIL_BYTES = np.frombuffer(TAIL.encode(), np.uint8)
_LETTER_BYTES = np.frombuffer(ALL_LETTERS.encode(), np.uint8)
_CELL_OF_BYTE = np.array([max(ALL_LETTERS.find(chr(byte)), EMPTY) for byte in range(256)], np.uint8)
_SLASH, _ZERO, _NEWLINE, _CAPITAL_A, _SMALL_A = b"/0\nAa"
_LONGEST_LINE = 64 + 7 + len(TAIL) + 1


class ParsedLevels(NamedTuple):
    boards: Boards  # of the valid rows only
    valid: Flags  # for every row
    errors: dict[int, str]  # why each other row is not a level


def parse_fen(fen: str, rules: RuleSet = STANDARD) -> Board:
    """Parse one compoundFEN into a board. Malformed text raises a `LevelError` that names the cause."""
    if not isinstance(fen, str) or not fen.strip():
        raise LevelError("the level is blank" if isinstance(fen, str) else "the level is not text")
    if fen.strip().lower() == "undefined":
        raise LevelError("the level is undefined")
    if _INVALID in fen:
        raise LevelError(fen.partition(_INVALID)[2].removesuffix(")"))
    placement, *tail = fen.split()
    ranks = placement.split("/")
    if len(ranks) != 8:
        raise LevelError(f"expected 8 ranks separated by '/', found {len(ranks)}")
    cells = [cell for rank, text in enumerate(reversed(ranks), start=1) for cell in _parse_rank(text, rank)]
    board = np.array(cells, np.uint8)
    white_pieces = is_white(board).sum()
    if fen.istitle() and (tail or _TITLE_CASED_BOUNDARY in ranks or white_pieces >= _TOO_MANY_CAPITALS):
        raise LevelError(
            "each run of letters has one capital, at its start; was the text title-cased? "
            f"If the level is as it should be, end it with {TAIL.strip()!r}"
        )
    if not white_pieces:
        raise LevelError("no white piece" + ("; was the text lower-cased?" if fen[1:].islower() else ""))
    if fen.isupper() and (white_pieces > 1 or tail):
        raise LevelError("no black piece, and every letter is a capital; was the text upper-cased?")
    if not _ANY_TAIL.fullmatch(" ".join(tail)):
        raise LevelError(f"expected {TAIL.strip()!r} or nothing after the ranks, found {' '.join(tail)[:20]!r}")
    _check_special_squares(cells.count(SPECIAL), rules)
    return board


def _check_special_squares(found: int, rules: RuleSet) -> None:
    fewest, most = rules.special_squares
    if found and not most:
        advice = (
            "set the class's special_squares" if rules.own_module else "name rules that give it one, such as portals"
        )
        raise LevelError(f"'o' is a special square, which has no meaning under rules={rules.name}; {advice}")
    if found and not fewest <= found <= most:
        allowed = str(most) if fewest == most else f"{fewest} to {most}"
        raise LevelError(f"under rules={rules.name} a level has {allowed} 'o' squares or none, and this has {found}")


def marked_invalid(fen: str, cause: str) -> str:
    """Append "(invalid: cause)" to a FEN, so that `parse_fen` rejects it with that cause, even after it is saved."""
    return f"{fen} {_INVALID}{cause})".lstrip()


def _parse_rank(text: str, rank: int) -> list[int]:
    cells: list[int] = []
    for letter in text:
        if letter in "123456789":
            cells += [EMPTY] * int(letter)
        elif letter in ALL_LETTERS[1:]:
            cells.append(ALL_LETTERS.index(letter))
        else:
            raise LevelError(f"unknown letter {letter!r} in rank {rank}")
    if len(cells) != 8:
        raise LevelError(f"rank {rank} has {len(cells)} squares, not 8")
    return cells


def parse_fens(fens: Sequence[str], rules: RuleSet = STANDARD) -> ParsedLevels:
    """Parse many compoundFENs. Return the valid boards, a mask of the valid rows, and an error for each other row."""
    texts = [fen if isinstance(fen, str) else "" for fen in fens]
    text = np.frombuffer("".join(texts).encode("ascii", "replace"), np.uint8)  # one byte a character
    boards = np.zeros((len(texts), 64), np.uint8)
    valid = np.zeros(len(texts), np.bool_)
    lengths = np.fromiter(map(len, texts), np.int64, len(texts))
    parse_levels(text, lengths, *rules.special_squares, boards, valid)
    errors = {}
    for row in np.flatnonzero(~valid).tolist():
        try:
            boards[row] = parse_fen(fens[row], rules)
            valid[row] = True
        except LevelError as error:
            errors[row] = str(error)
    return ParsedLevels(boards[valid] if errors else boards, valid, errors)


@kernel
def parse_levels(
    text: NDArray[np.uint8],
    lengths: NDArray[np.int64],
    fewest_special: int,
    most_special: int,
    boards: Boards,
    valid: Flags,
) -> None:
    """Parse the concatenated levels in `text` into the zeroed `boards`. Only the standard spelling is accepted."""
    start = 0
    for row in range(len(lengths)):
        valid[row] = _parse_tidy(text[start : start + lengths[row]], fewest_special, most_special, boards[row])
        start += lengths[row]


@helper
def _parse_tidy(text: NDArray[np.uint8], fewest_special: int, most_special: int, board: Board) -> bool:
    at = 0
    special = 0
    white = False
    black = False
    is_title_cased = True
    for rank in range(7, -1, -1):
        file = 0
        while file < 8 and at < len(text):
            cell = _CELL_OF_BYTE[text[at]]
            if cell != EMPTY:
                board[8 * rank + file] = cell
                white |= WHITE <= cell < BLACK
                black |= BLACK <= cell < OBSTACLE
                special += cell == SPECIAL
                is_title_cased &= (text[at] < _SMALL_A) == (at == 0 or text[at - 1] < _CAPITAL_A)
                file += 1
            elif _ZERO < text[at] <= _ZERO + 8:
                file += int(text[at]) - _ZERO
            else:
                return False
            at += 1
        if file != 8 or (rank > 0 and (at == len(text) or text[at] != _SLASH)):
            return False
        at += rank > 0
    if special and not fewest_special <= special <= most_special:
        return False
    if len(text) - at not in (0, len(_TAIL_BYTES)):
        return False
    for offset in range(len(text) - at):
        if text[at + offset] != _TAIL_BYTES[offset]:
            return False
    return white and black and not (is_title_cased and at == len(text))


def to_fens(boards: Boards) -> list[str]:
    text = np.empty(len(boards) * _LONGEST_LINE, np.uint8)
    return text[: _write_levels(checked(boards, may_be_special=True), text)].tobytes().decode().splitlines()


def to_fen(board: Board) -> str:
    return to_fens(board[np.newaxis])[0]


def to_standard_fen(board: Board) -> str:
    """Return the board as ordinary FEN, in which obstacles and boundary become empty squares."""
    return to_fen(np.where(board >= OBSTACLE, np.uint8(EMPTY), board))


@kernel
def _write_levels(boards: Boards, text: NDArray[np.uint8]) -> int:
    at = 0
    for row in range(len(boards)):
        for rank in range(7, -1, -1):
            for file in range(8):
                cell = boards[row, 8 * rank + file]
                if cell == EMPTY and file > 0 and boards[row, 8 * rank + file - 1] == EMPTY:
                    text[at - 1] += 1
                else:
                    text[at] = _ZERO + 1 if cell == EMPTY else _LETTER_BYTES[cell]
                    at += 1
            text[at] = _SLASH
            at += rank > 0
        for offset in range(len(_TAIL_BYTES)):
            text[at + offset] = _TAIL_BYTES[offset]
        at += len(_TAIL_BYTES) + 1
        text[at - 1] = _NEWLINE
    return at
