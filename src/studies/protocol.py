"""Runs a model as an engine for a GUI, speaking UCI for chess or UCCI for Xiangqi.

The search runs on a thread, so that `stop` can interrupt it. The model is loaded late, so the handshake is immediate.
"""

import math
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, partial
from itertools import pairwise, takewhile
from typing import Any, Literal, Protocol, TypeAlias

from .. import __version__
from .search import LOGITS_A_CENTIPAWN, MATE, MATE_STEP, MOST_PLIES, Choice, Search, Tree

MAX_PLIES = 8  # of a full search
_MOVES_TO_PLAN_FOR = 30
_UCCI_MATE = 10_000


class EngineTree(Tree, Protocol):
    """A searchable game that also gives the side to move, the legal moves and their names, as a UCI engine needs."""

    @property
    def side(self) -> int: ...
    @property
    def legal_moves(self) -> Sequence[Any]: ...
    def name_of(self, move: Any) -> str: ...


SetUp: TypeAlias = Callable[[str | None, Sequence[str]], EngineTree]  # from a FEN, or None for the start, and moves


class Engine:
    """A UCI or UCCI engine that reads a GUI's commands and answers on standard output.

    `plies` is the search depth for a `go` command with no limit. `load` loads the model when it is first needed.
    """

    def __init__(self, protocol: Literal["uci", "ucci"], load: Callable[[], SetUp], plies: int) -> None:
        self._protocol = protocol
        self._load = load
        self._plies = min(plies, MAX_PLIES)
        self._switches = {"useclock": True, "usemillisec": True}
        self._position: tuple[str | None, list[str]] | None = (None, [])
        self._banned: list[str] = []
        self._thinker: threading.Thread | None = None
        self._stop = threading.Event()
        self._may_answer = threading.Event()  # not while it ponders or analyses
        self._seconds = math.inf
        self._deadline = math.inf

    @cached_property
    def _set_up(self) -> SetUp:
        set_up = self._load()
        Search(set_up(None, [])).choose(1)  # loads the kernels before a clock is running
        return set_up

    def serve(self, lines: Iterable[str]) -> None:
        """Obey commands until `quit` or the end of the input. A bad one gets an `info string` in reply."""
        try:
            for words in map(str.split, lines):
                if words[:1] == ["quit"]:
                    self._halt()
                    break
                try:
                    self._obey(words)
                except ValueError as error:
                    _send(f"info string error: {error}")
            self._finish()
        finally:
            self._halt()
        if self._protocol == "ucci":
            _send("bye")

    def _obey(self, words: list[str]) -> None:
        """Carry out one UCI or UCCI command. Unknown commands are ignored, as both protocols require."""
        match words:
            case [self._protocol]:
                self._greet()
            case ["isready"]:
                self._set_up(None, [])  # the first call loads the model
                _send("readyok")
            case ["setoption", "name", name, "value", value] | ["setoption", name, value]:
                if name.lower() == "search":
                    self._plies = min(max(int(value), 0), MAX_PLIES)
                self._switches[name.lower()] = value.lower() in ("true", "on")
            case ["ucinewgame"]:
                self._position = (None, [])
            case ["position", *rest]:
                self._take_position(rest)
            case ["banmoves", *moves]:
                self._banned = moves
            case ["go", *rest]:
                self._finish()
                self._go(rest)
            case ["stop"]:
                if self._protocol == "ucci" and not (self._thinker and self._thinker.is_alive()):
                    _send("nobestmove")
                self._halt()
            case ["ponderhit", *_]:
                self._deadline = time.monotonic() + self._seconds
                self._may_answer.set()

    def _greet(self) -> None:
        option = "option name" if self._protocol == "uci" else "option"
        _send(f"id name echochess {__version__}\nid author the echochess project")
        _send(f"{option} Search type spin default {self._plies} min 0 max {MAX_PLIES}")
        _send(f"{option} UseClock type check default true\n{option} Ponder type check default false")
        if self._protocol == "ucci":
            _send("option usemillisec type check default true")
        _send(f"{self._protocol}ok")

    def _take_position(self, words: list[str]) -> None:
        self._position = None  # if this one is bad, don't answer for the last
        self._banned = []
        start = list(takewhile(lambda word: word != "moves", words))
        fen = None if start == ["startpos"] else " ".join(start[1:])
        moves = words[len(start) + 1 :]
        self._set_up(fen, moves)
        self._position = (fen, moves)

    def _halt(self) -> None:
        self._stop.set()
        self._may_answer.set()

    def _finish(self) -> None:
        if self._thinker:
            if not self._may_answer.is_set():
                self._halt()
            self._thinker.join()

    def _go(self, words: list[str]) -> None:
        self._thinker = None
        self._stop.clear()
        self._may_answer.clear()
        if "infinite" not in words and "ponder" not in words:
            self._may_answer.set()
        self._thinker = threading.Thread(target=self._task_for(words))
        self._thinker.start()

    def _task_for(self, words: list[str]) -> Callable[[], None]:
        """Parse a `go` command's arguments, start its clock, and return the function for the search thread to run."""
        if self._position is None:
            return self._give_no_move
        tree = self._set_up(*self._position)
        moves = [move for move in tree.legal_moves if tree.name_of(move) not in self._banned]
        if not moves:
            return self._give_no_move
        named = words[words.index("searchmoves") :] if "searchmoves" in words else []
        moves = [move for move in moves if tree.name_of(move) in named] or moves
        limits = {name: int(value) for name, value in pairwise(words) if value.removeprefix("-").isdecimal()}
        self._seconds = self._seconds_for(limits, tree.side)
        self._deadline = math.inf if "ponder" in words else time.monotonic() + self._seconds

        is_timed = self._seconds < math.inf and self._switches["useclock"]
        if "depth" in limits:
            plies = limits["depth"]
        elif "mate" in limits:
            plies = 2 * limits["mate"] - 1
        elif is_timed and len(moves) == 1:
            plies = 1
        elif is_timed or "nodes" in limits or "infinite" in words:
            plies = None
        else:
            plies = self._plies
        return partial(self._think, tree, moves, plies, limits.get("nodes", math.inf))

    def _give_no_move(self) -> None:
        self._may_answer.wait()
        _send("bestmove 0000" if self._protocol == "uci" else "nobestmove")

    def _seconds_for(self, limits: dict[str, int], side: int) -> float:
        """Return how many seconds to spend on this move, given the clock limits of a `go` command."""
        colour = "w" if side == 1 else "b"
        left = limits.get(f"{colour}time", limits.get("time", math.inf))
        increment = limits.get(f"{colour}inc", limits.get("increment", 0))
        share = left / max(limits.get("movestogo", _MOVES_TO_PLAN_FOR), 1) + increment / 2
        unit = 0.001 if self._switches["usemillisec"] else 1
        return min(limits.get("movetime", math.inf) / 1000, share * unit, left / 2 * unit)

    def _think(self, tree: EngineTree, moves: list[Any], plies: int | None, nodes: float) -> None:
        """Search and print the best move. The depth is `plies`; with None, a selective search runs to a limit."""

        def must_stop() -> bool:
            return self._stop.is_set() or time.monotonic() > self._deadline or search.nodes >= nodes

        search = Search(tree, moves, selective=plies is None, must_stop=must_stop)
        for depth in search.deepen(MOST_PLIES if plies is None else min(plies, MAX_PLIES)):
            score = self._score(search.best)
            _send(f"info depth {max(depth, 1)} score {score} nodes {search.nodes} pv {tree.name_of(search.best.move)}")
        self._may_answer.wait()
        ponder = "" if search.best.reply is None else f" ponder {tree.name_of(search.best.reply)}"
        _send(f"bestmove {tree.name_of(search.best.move)}{ponder}")

    def _score(self, choice: Choice) -> str:
        if abs(choice.value) <= 0.5:
            chance = min(max(choice.value + 0.5, 1e-6), 1 - 1e-6)
            centipawns = round(math.log(chance / (1 - chance)) / LOGITS_A_CENTIPAWN)
            return f"cp {centipawns}" if self._protocol == "uci" else str(centipawns)
        plies = round((MATE - abs(choice.value)) / MATE_STEP)
        sign = 1 if choice.value > 0 else -1
        return f"mate {sign * ((plies + 1) // 2)}" if self._protocol == "uci" else str(sign * (_UCCI_MATE - plies))


def _send(text: str) -> None:
    print(f"{text}\n", end="", flush=True)  # one write, so that the two threads' lines can't mix
