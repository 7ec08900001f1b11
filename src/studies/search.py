"""Alpha-beta search for any two-player game. Mates and draws come from the rules, never from the evaluation.

Values are from the side to move's point of view: its winning chance minus 0.5, or about 1 if it can force mate.
A sooner mate scores slightly higher.
"""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

MATE = 1.0
MATE_STEP = 0.001
MOST_PLIES = 30
LOGITS_A_CENTIPAWN = 0.00368208  # converts an engine's score to the logit of a winning chance
_CAPTURE_PLIES = 8  # how far past the last ply captures and checks are played out
_KEPT_POSITIONS = 500_000  # later ones are evaluated again at each visit, so that memory stays bounded
_HAIR = 1e-6


@dataclass(slots=True)
class Option:
    """A move, with the value of the position after it for the side that makes it."""

    move: Any
    value: float
    doubt: float = 0.0  # how much better than the policy's favourite it must look, for the search to play it
    replies: "list[Option] | None" = None
    captures: "list[Option] | None" = None


class Tree(Protocol):
    """The interface that the search needs: a game whose moves can be played, undone and evaluated."""

    def play(self, move: Any) -> None: ...
    def undo(self) -> object: ...
    def in_check(self) -> bool: ...

    def ruling(self) -> int | None:
        """Return 1, 0 or -1 if the side to move has won, drawn or lost by the rules, or None if play goes on.

        A single repetition counts as the end of the game, since a player who repeated once can do so again.
        """

    def options(self) -> list[Option]:
        """Return every legal move with its evaluation, most promising first. A mating move has the value 0.5."""

    def captures(self) -> list[Option]:
        """Return the evaluated captures that don't clearly lose material, most valuable victim first."""


class Choice(NamedTuple):
    """A move, and its value for the side that makes it."""

    move: Any
    value: float
    reply: Any = None  # the one that the search expects


class _StoppedError(Exception):
    """Raised inside the search to abort it when `must_stop` returns true."""


class Search:
    """An alpha-beta search for the best of `moves`, or of all legal moves. It aborts when `must_stop` returns true.

    A `selective` search uses late move reductions: one ply less each time a move's rank in the ordering doubles, with
    a full re-search if it then looks best. That reaches about twice as deep in the same time, but may miss a sacrifice.
    """

    def __init__(
        self,
        tree: Tree,
        moves: Sequence[Any] | None = None,
        selective: bool = False,
        must_stop: Callable[[], bool] = lambda: False,
    ) -> None:
        self._tree = tree
        self._selective = selective
        self._must_stop = must_stop
        self._options = [option for option in tree.options() if not moves or option.move in moves]
        self.nodes = len(self._options)  # positions evaluated
        for option in self._options:
            tree.play(option.move)
            if (ruling := tree.ruling()) is not None:
                option.value = -ruling * (MATE - MATE_STEP)
            tree.undo()
        best = max(self._options, key=lambda option: option.value)
        self.best = Choice(best.move, best.value)  # so far

    def choose(self, plies: int) -> Choice:
        """Return the best move from a search of depth `plies`, extended on checks. Depth 0 just evaluates each move."""
        if plies <= 0 or self.best.value == MATE - MATE_STEP:
            return self.best
        options = self._options
        bar = -2 * MATE  # the best value yet, less its move's doubt
        for rank, option in enumerate(list(options)):
            alpha = bar if _is_mate(bar) else bar + option.doubt
            value = self._ranked(option, rank, plies, 0, alpha, MATE)
            if value > alpha:
                bar = value if _is_mate(value) else value - option.doubt
                self.best = Choice(option.move, value, option.replies[0].move if option.replies else None)
                options.insert(0, options.pop(rank))
        return self.best

    def deepen(self, plies: int = MOST_PLIES) -> Iterator[int]:
        """Run iterative deepening, yielding each finished depth, until stopped or a mate is found.

        `self.best` always holds the best move so far. An interrupted depth is yielded too if it changed `self.best`.
        """
        yield 0
        for depth in range(1, plies + 1):
            if self.best.value >= MATE - depth * MATE_STEP:
                return
            before = self.best
            try:
                self.choose(depth)
            except _StoppedError:
                if self.best != before:
                    yield depth
                return
            yield depth

    def _ranked(self, option: Option, rank: int, plies: int, ply: int, alpha: float, beta: float) -> float:
        """Search one move and return its value. A selective search first tries it at a depth reduced by its `rank`."""
        is_facing_mate = alpha < 0 and _is_mate(alpha)  # then every defence gets its full depth
        if self._selective and rank and plies > 0 and not is_facing_mate:
            fewer = plies - rank.bit_length()
            glance = self._after(option, fewer, ply, alpha, alpha + _HAIR) if fewer > 0 else option.value
            if glance <= alpha:
                return glance
        return self._after(option, plies, ply, alpha, beta)

    def _after(self, option: Option, plies: int, ply: int, alpha: float, beta: float) -> float:
        if self._must_stop():
            raise _StoppedError
        self._tree.play(option.move)
        try:
            if (ruling := self._tree.ruling()) is not None:
                return -ruling * (MATE - (ply + 1) * MATE_STEP)
            is_extended = plies > 0 and ply < 2 * plies and self._tree.in_check()  # the second test ends runs of checks
            return -self._alpha_beta(option, plies if is_extended else plies - 1, ply + 1, -beta, -alpha)
        finally:
            self._tree.undo()

    def _alpha_beta(self, last: Option, plies: int, ply: int, alpha: float, beta: float) -> float:
        """Return the alpha-beta value of the position after the move `last`, for the side to move."""
        if plies > 0 or (plies > -_CAPTURE_PLIES and self._tree.in_check()):
            best = -MATE
            options = last.replies or self._counted(self._tree.options())
            if self.nodes < _KEPT_POSITIONS:
                last.replies = options
        else:
            best = -last.value  # stand pat: the side to move need not capture
            if best >= beta or plies <= -_CAPTURE_PLIES:
                return best
            options = self._counted(self._tree.captures()) if last.captures is None else last.captures
            if self.nodes < _KEPT_POSITIONS:
                last.captures = options
        for rank, option in enumerate(list(options)):
            value = self._ranked(option, rank, plies, ply, max(alpha, best), beta)
            if value > max(alpha, best):
                options.insert(0, options.pop(rank))  # the next depth tries it first
            best = max(best, value)
            if best >= beta:
                break
        return best

    def _counted(self, options: list[Option]) -> list[Option]:
        self.nodes += len(options)
        return options


def _is_mate(value: float) -> bool:
    return abs(value) > 0.75


def best_move(tree: Tree, plies: int = 0, seconds: float | None = None) -> Any:
    """Return the best move, from a selective search lasting `seconds` if given, or else a full one of depth `plies`."""
    if seconds is None:
        return Search(tree).choose(plies).move
    deadline = time.monotonic() + seconds
    search = Search(tree, selective=True, must_stop=lambda: time.monotonic() > deadline)
    for _ in search.deepen():
        pass
    return search.best.move
