"""The engine's side of the Universal Chess Interface. It thinks on a thread, so that it can be told to stop."""

import math
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from itertools import pairwise, takewhile

import chess

from ... import __version__
from ...errors import LevelError
from .positions import Evaluate, centipawns
from .records import parse_fen
from .search import MATE, MATE_STEP, Choice, OutOfTimeError, Search
from .tactics import SLOTS

MAX_PLIES = 8
_MOVES_TO_PLAN_FOR = 30
_ODD_BUT_PLAYABLE = chess.STATUS_TOO_MUCH_MATERIAL | chess.STATUS_IMPOSSIBLE_CHECK


class UciEngine:
    """Answers on standard output. `plies` is the depth for a `go` that names none."""

    def __init__(self, evaluate: Evaluate, plies: int) -> None:
        self._evaluate = evaluate
        self._plies = min(plies, MAX_PLIES)
        self._board: chess.Board | None = chess.Board()
        self._thinker: threading.Thread | None = None
        self._stop = threading.Event()
        self._is_open_ended = False
        Search(evaluate).choose(chess.Board())  # loads the kernels before a clock is running

    def serve(self, lines: Iterable[str]) -> None:
        """Obey commands until `quit` or the end of the input. A bad one gets an `info string` in reply."""
        try:
            for words in map(str.split, lines):
                if words[:1] == ["quit"]:
                    self._stop.set()
                    break
                try:
                    self._obey(words)
                except ValueError as error:
                    _send(f"info string error: {error}")
            self._finish()
        finally:
            self._stop.set()

    def _obey(self, words: list[str]) -> None:
        """The protocol says to ignore what one doesn't know."""
        match words:
            case ["uci"]:
                _send(f"id name echochess {__version__}\nid author the echochess project")
                _send(f"option name Search type spin default {self._plies} min 0 max {MAX_PLIES}\nuciok")
            case ["isready"]:
                _send("readyok")
            case ["setoption", "name", name, "value", value] if name.lower() == "search":
                self._plies = min(max(int(value), 0), MAX_PLIES)
            case ["ucinewgame"]:
                self._board = chess.Board()
            case ["position", *rest]:
                self._board = None  # if this one is bad, don't answer for the last
                self._board = _position(rest)
            case ["go", *rest]:
                self._finish()
                self._go(rest)
            case ["stop" | "ponderhit"]:
                self._stop.set()

    def _finish(self) -> None:
        if self._thinker:
            if self._is_open_ended:
                self._stop.set()
            self._thinker.join()

    def _go(self, words: list[str]) -> None:
        board = self._board
        if board is None or not any(board.legal_moves):
            _send("bestmove 0000")
            return
        limits = {name: int(value) for name, value in pairwise(words) if value.removeprefix("-").isdecimal()}
        named = words[words.index("searchmoves") :] if "searchmoves" in words else []
        moves = [move for move in board.legal_moves if move.uci() in named]
        self._is_open_ended = "infinite" in words or "ponder" in words
        if "infinite" in words:
            usual = MAX_PLIES
        elif "mate" in limits:
            usual = 2 * limits["mate"] - 1
        else:
            usual = self._plies
        plies = min(limits.get("depth", usual), MAX_PLIES)
        self._stop.clear()
        deadline = time.monotonic() + _seconds(limits, board.turn)
        self._thinker = threading.Thread(target=self._think, args=(board, moves, plies, deadline))
        self._thinker.start()

    def _think(self, board: chess.Board, moves: list[chess.Move], plies: int, deadline: float) -> None:
        """Deepens a ply at a time. The successors' scores need no search, so there is always an answer."""
        search = Search(self._evaluate, lambda: self._stop.is_set() or time.monotonic() > deadline)
        with suppress(OutOfTimeError):
            for depth in range(max(plies, 0) + 1):
                choice = search.choose(board, depth, moves)
                _send(f"info depth {max(depth, 1)} score {_score(choice)} pv {choice.move}")
        if self._is_open_ended:
            self._stop.wait()
        _send(f"bestmove {choice.move}")


def _position(words: list[str]) -> chess.Board:
    setup = list(takewhile(lambda word: word != "moves", words))
    board = chess.Board() if setup == ["startpos"] else parse_fen(" ".join(setup[1:]), _ODD_BUT_PLAYABLE)
    if max(board.occupied_co[colour].bit_count() for colour in chess.COLORS) > SLOTS:
        raise LevelError(f"a side has more than {SLOTS} pieces")
    for move in words[len(setup) + 1 :]:
        board.push_uci(move)
    return board


def _seconds(limits: dict[str, int], turn: chess.Color) -> float:
    side = "w" if turn == chess.WHITE else "b"
    left = limits.get(f"{side}time", math.inf)
    share = left / max(limits.get("movestogo", _MOVES_TO_PLAN_FOR), 1) + limits.get(f"{side}inc", 0) / 2
    return min(limits.get("movetime", math.inf), share, left / 2) / 1000


def _score(choice: Choice) -> str:
    if abs(choice.value) <= 0.5:
        return f"cp {centipawns(choice.value + 0.5)}"
    moves = (round((MATE - abs(choice.value)) / MATE_STEP) + 1) // 2
    return f"mate {moves if choice.value > 0 else -moves}"


def _send(text: str) -> None:
    print(f"{text}\n", end="", flush=True)  # one write, so that the two threads' lines can't mix
