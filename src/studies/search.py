"""Alpha-beta search for any game for two. Mates and draws come from the rules, never from the evaluation.

A value is for the side to move: its winning chance less a half, or about 1 for a mate, more if it is sooner.
"""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

MATE = 1.0
MATE_STEP = 0.001
MOST_PLIES = 30
LOGITS_A_CENTIPAWN = 0.00368208  # between a winning chance and the score that engines give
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
    """A game in progress, with a model that judges it."""

    def play(self, move: Any) -> None: ...
    def undo(self) -> object: ...
    def in_check(self) -> bool: ...

    def ruling(self) -> int | None:
        """1, 0 or -1 if the rules give the side to move a win, a draw or a loss.

        A position that has come up before ends the game, since whoever wanted it once can ask again.
        """

    def options(self) -> list[Option]:
        """Every legal move, the most promising first, evaluated in one batch. A mate is worth a half."""

    def captures(self) -> list[Option]:
        """Those that don't plainly give more than they take, the biggest first."""


class Choice(NamedTuple):
    """A move, and its value for the side that makes it."""

    move: Any
    value: float
    reply: Any = None  # the one that the search expects


class _StoppedError(Exception):
    """Unwinds a search."""


class Search:
    """Finds the best of `moves`, or of all legal moves. `must_stop` is asked at every node.

    A `selective` search gives a move a ply less for each doubling of its rank, unless it then looks best.
    That reaches about twice as deep in the same time, but may miss a sacrifice.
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
        """With 0 plies, the best position after one move. Else alpha-beta, which a check extends by a ply."""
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
        """Yields each depth that it finishes, until it must stop or has found a mate. `best` is always usable.

        A depth that is cut short is yielded too if it changed `best`, which so never changes after the last one.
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
        """The value of a move that has this many more promising ones before it."""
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
        """The value for the side that must answer `last`."""
        if plies > 0 or (plies > -_CAPTURE_PLIES and self._tree.in_check()):
            best = -MATE
            options = last.replies or self._counted(self._tree.options())
            if self.nodes < _KEPT_POSITIONS:
                last.replies = options
        else:
            best = -last.value  # it may leave things as they stand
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
    """By a selective search that takes `seconds`, if they are given, or else by a full one of `plies`."""
    if seconds is None:
        return Search(tree).choose(plies).move
    deadline = time.monotonic() + seconds
    search = Search(tree, selective=True, must_stop=lambda: time.monotonic() > deadline)
    for _ in search.deepen():
        pass
    return search.best.move
