"""Xiangqi positions and games: FEN, ICCS moves such as `h2e2`, and how a game ends."""

import re
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....errors import LevelError
from ....game.kernels.jit import kernel
from .movegen import (
    BLACK,
    GENERAL,
    MAX_MOVES,
    RED,
    Board,
    Moves,
    is_in_check,
    list_xiangqi_moves,
    make,
    write_legal_moves,
)

START = "rnbakabnr/9/1c5c1/p1p1p1p1p/9/9/P1P1P1P1P/1C5C1/9/RNBAKABNR w - - 0 1"
MAX_PLIES = 400
REPETITIONS = 3
WORTH = np.array([0, 1, 2, 2, 4, 4.5, 9, 0])  # of each kind, in pawns
_LEAD_FOR_A_WIN = 9  # a chariot up, a side expects a result of tanh(1)

LETTERS = ".PABNCRKkrcnbap"  # indexed by a cell, which is negative for Black
_ARMY = {"P": 5, "K": 1}  # and two of every other kind
_SQUARES = [f"{file}{rank}" for rank in range(10) for file in "abcdefghi"]
_MOVES = {origin + target: 90 * a + b for a, origin in enumerate(_SQUARES) for b, target in enumerate(_SQUARES)}


def parse_move(text: str) -> int:
    """Convert ICCS text such as `h2e2` or `H2-E2` to a move number, or raise `LevelError`. Legality is not checked."""
    try:
        return _MOVES[text.lower().replace("-", "")]
    except KeyError:
        raise LevelError(f"{text[:20]!r} is not a move such as h2e2") from None


def move_name(move: int) -> str:
    """Return the move in ICCS coordinate notation, such as `h2e2`."""
    return _SQUARES[move // 90] + _SQUARES[move % 90]


def parse_fen(fen: str) -> tuple[Board, int]:
    """Parse a Xiangqi FEN into the board and the side to move. An invalid position raises `LevelError`."""
    placement, turn, *_ = [*fen.split(), "w", "w"]
    placement = placement.translate(str.maketrans("HEhe", "NBnb"))  # other letters for the horse and the elephant
    ranks = re.sub(r"\d", lambda run: "." * int(run[0]), placement).split("/")
    cells = "".join(reversed(ranks))
    if [len(rank) for rank in ranks] != [9] * 10 or not set(cells) <= set(LETTERS) or turn not in ("w", "r", "b"):
        raise LevelError("a Xiangqi FEN has ten ranks of nine squares, and then w or b")
    if any(cells.count(letter) > _ARMY.get(letter.upper(), 2) for letter in LETTERS[1:]):
        raise LevelError("this FEN has more pieces of a kind than a game starts with")
    board = np.array([(LETTERS.index(cell) + GENERAL) % len(LETTERS) - GENERAL for cell in cells], np.int8)
    if GENERAL not in board.reshape(10, 9)[:3, 3:6] or -GENERAL not in board.reshape(10, 9)[7:, 3:6]:
        raise LevelError("each general must stand in its palace")
    side = BLACK if turn == "b" else RED
    if is_in_check(board, -side):
        raise LevelError("the side that has just moved is in check")
    return board, side


def material_values(boards: Board, sides: NDArray[np.int8]) -> NDArray[np.float64]:
    """Evaluate each board by material alone, as an expected result from -1 to 1 for the side to move."""
    reds_lead = (np.sign(boards) * WORTH[abs(boards)]).sum(axis=1)
    return np.asarray(np.tanh(sides * reds_lead / _LEAD_FOR_A_WIN))


class Choices(NamedTuple):
    """The legal moves of many positions, one list after another."""

    moves: Moves
    owners: NDArray[np.int64]  # the position of each move
    starts: NDArray[np.int64]  # where each position's moves begin


def choices_in(boards: Board, sides: NDArray[np.int8]) -> Choices:
    """Return the legal moves of every board in an [n, 90] batch. `sides` gives each board's side to move."""
    moves = np.empty(MAX_MOVES * len(boards), np.int16)
    ends = np.empty(len(boards), np.int64)
    list_xiangqi_moves(np.array(boards), sides, moves, ends)  # on a copy, because it tries moves out in place
    counts = np.diff(ends, prepend=0)
    return Choices(moves[: counts.sum()].copy(), np.repeat(np.arange(len(boards)), counts), ends - counts)


@kernel
def _write_xiangqi_moves(board: Board, side: int, moves: Moves) -> int:
    return write_legal_moves(board, side, moves)


def _after(boards: Board, moves: Moves) -> Board:
    """Makes one move on each board, in place."""
    rows = np.arange(len(boards))
    (origins, targets) = np.divmod(moves, 90)
    boards[rows, targets] = boards[rows, origins]
    boards[rows, origins] = 0
    return boards


def _is_stuck(boards: Board, side: int) -> NDArray[np.bool_]:
    owners = choices_in(boards, np.full(len(boards), side, np.int8)).owners
    return np.asarray(np.bincount(owners, minlength=len(boards)) == 0)


class _Position(NamedTuple):
    """What a game remembers of each position that it has been in."""

    board: bytes
    is_check: bool
    legal_moves: list[int]


class Game:
    """A Xiangqi game. Being mated, being stalemated or giving perpetual check loses; other repetitions draw.

    Reaching the move limit is also a draw.
    """

    def __init__(self, fen: str = START) -> None:
        self.start = fen
        self.board, self.side = parse_fen(fen)
        self.moves: list[int] = []
        self._history: list[_Position] = []
        self._arrive()

    def _arrive(self) -> None:
        moves = np.empty(MAX_MOVES, np.int16)
        count = _write_xiangqi_moves(self.board, self.side, moves)
        self.legal_moves: list[int] = moves[:count].tolist()
        self._history.append(_Position(self.board.tobytes(), is_in_check(self.board, self.side), self.legal_moves))

    def play(self, move: int) -> None:
        """Make a move, or raise `LevelError` if it is illegal."""
        if move not in self.legal_moves:
            raise LevelError(f"{move_name(move)} is not legal here")
        make(self.board, move)
        self.side = -self.side
        self.moves.append(move)
        self._arrive()

    def undo(self) -> None:
        """Take back the last move."""
        self.moves.pop()
        self._history.pop()
        self.side = -self.side
        self.board[:] = np.frombuffer(self._history[-1].board, np.int8)
        self.legal_moves = self._history[-1].legal_moves

    def boards(self) -> Board:
        """Return every position of the game so far, including the current one, with shape [ply, 90]."""
        return np.frombuffer(b"".join(position.board for position in self._history), np.int8).reshape(-1, 90)

    def result(self) -> int | None:
        """The winner, 0 for a draw, or None while the game goes on."""
        ruling = self.ruling(REPETITIONS)
        return 0 if ruling is None and len(self.moves) >= MAX_PLIES else ruling

    def ruling(self, repetitions: int) -> int | None:
        """Return the winner, 0 for a draw, or None if play goes on. Unlike `result`, this ignores the move limit.

        The game ends once a position has occurred `repetitions` times. If just one side gave check on every move of
        that cycle, it loses. The rule against perpetual chasing is not applied.
        """
        if not self.legal_moves:
            return -self.side
        plies = self._plies_at(self._history[-1].board, len(self.moves))
        if len(plies) < repetitions:
            return None
        cycle = self._history[plies[-repetitions] + 1 :]
        mover_checked = all(position.is_check for position in cycle[::2])
        other_checked = all(position.is_check for position in cycle[1::2])
        return self.side * (other_checked - mover_checked)

    def _plies_at(self, board: bytes, ply: int) -> list[int]:
        """Return the plies at which this board occurred in the game with the same side to move as at `ply`."""
        return [at for at in range(ply % 2, len(self._history), 2) if self._history[at].board == board]

    def outcomes(self) -> tuple[NDArray[np.bool_], NDArray[np.bool_], NDArray[np.bool_]]:
        """For each legal move: whether it wins at once, lets the reply win, or returns to an earlier position."""
        boards = _after(np.tile(self.board, (len(self.legal_moves), 1)), np.array(self.legal_moves))
        replies = choices_in(boards, np.full(len(boards), -self.side, np.int8))
        is_fatal = _is_stuck(_after(boards[replies.owners], replies.moves), self.side)
        loses = np.bincount(replies.owners[is_fatal], minlength=len(boards)) > 0
        repeats = np.array([bool(self._plies_at(board.tobytes(), len(self.moves) + 1)) for board in boards])
        return _is_stuck(boards, -self.side), loses, repeats

    def in_check(self) -> bool:
        """Return whether the side to move is in check."""
        return self._history[-1].is_check

    def name_of(self, move: int) -> str:
        """Return the move in ICCS coordinate notation, such as `h2e2`."""
        return move_name(move)

    def read_move(self, text: str) -> int:
        """Parse a typed move such as `h2e2`. Raise `LevelError` if it is malformed or illegal."""
        if (move := parse_move(text)) not in self.legal_moves:
            raise LevelError(f"{move_name(move)} is not legal here")
        return move

    def drawn(self, bottom_side: int) -> str:
        """Return the board as text. Red is always at the bottom, so `bottom_side` is ignored."""
        return str(self)

    def _ranks(self) -> list[str]:
        return ["".join(LETTERS[cell] for cell in rank) for rank in self.board.reshape(10, 9)[::-1]]

    def fen(self) -> str:
        """Return the current position as FEN. The halfmove clock is always 0; moves count from this game's start."""
        placement = re.sub(r"\.+", lambda run: str(len(run[0])), "/".join(self._ranks()))
        return f"{placement} {'w' if self.side == RED else 'b'} - - 0 {len(self.moves) // 2 + 1}"

    def __str__(self) -> str:
        lines = [f"{9 - row}  {' '.join(rank)}" for row, rank in enumerate(self._ranks())]
        return "\n".join([*lines[:5], "   ~ ~ ~ ~ ~ ~ ~ ~ ~", *lines[5:], "   a b c d e f g h i"])
