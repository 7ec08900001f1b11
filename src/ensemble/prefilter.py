"""The pre-filter: quick proofs that a level is unsolvable. It never rejects a solvable level.

Only its `solver` mode runs a search.
"""

from typing import Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..data.levels import Levels
from ..game.board import Boards, Flags, checked, named
from ..game.kernels.bits import NOTHING, Bitboard, bit, count, each, first
from ..game.kernels.graph import Edges, ancestors, descendants, match
from ..game.kernels.jit import helper, kernel
from ..game.kernels.narrowing import Scratch, link_relaxed, narrow, new_scratch
from ..game.kernels.position import Position, boxed_in, position_of
from ..game.solver.api import Budget, solve_boards
from ..runtime.parallel import map_chunks

Prefilter: TypeAlias = Literal["none", "post", "graph", "solver"]  # the last is for win rates

_REASONS = (
    "",
    "there is no black piece to capture",
    "White has no first move",
    "these pieces can never move, and there are too few white pieces to end on them all: {pieces}",
    "White has only bishops, and every black piece stands on the other colour",
    "White can't reach any piece for a first capture",
    "nothing can reach {pieces}",
    "there is no way between {pieces}, in either direction",
    "every piece that could take {pieces} is needed for another capture",
    "no order of captures can fit in {pieces}: other pieces are in the way or needed elsewhere",
    "every order of captures is cut short by pieces that are in the way",
    "the solver has tried every order of captures",
)
(_PASSES, _NO_BLACK, _NO_MOVE, _END_STATES, _WRONG_COLOUR, _NO_CAPTURE) = range(6)
(_UNREACHABLE, _NO_WAY_BETWEEN, _NO_CAPTOR, _NO_PLACE_IN_ORDER, _NO_ORDER, _SEARCHED) = range(6, 12)

_CHUNK_ROWS = 4096
_SEARCH_BUDGET = Budget(states=200_000)
_DARK_SQUARES = np.uint64(0xAA55AA55AA55AA55)


class Proofs(NamedTuple):
    """For each level, the code of the proof that it is unsolvable, or 0 if none was found."""

    codes: NDArray[np.uint8]
    pieces: NDArray[np.uint64]  # the ones that the proof is about

    @property
    def rejected(self) -> Flags:
        """A mask of the levels that are proved unsolvable."""
        return np.asarray(self.codes != _PASSES)

    def reasons(self, boards: Boards) -> list[str]:
        """Return for each level a sentence on why it is unsolvable, or "" if it was not rejected."""
        reasons = [""] * len(boards)
        rows = np.flatnonzero(self.codes)
        proved = zip(rows.tolist(), self.codes[rows].tolist(), self.pieces[rows].tolist(), strict=True)
        for row, code, pieces in proved:
            reasons[row] = _REASONS[code].format(pieces=named(boards[row], each(np.uint64(pieces))))
        return reasons


def prefilter(boards: Boards, mode: Prefilter, threads: int | None = None) -> Proofs:
    """Try to prove each level unsolvable. `mode="post"` uses the Echo Chess blog's four rules; "graph" adds more."""
    proofs = Proofs(np.zeros(len(boards), np.uint8), np.zeros(len(boards), np.uint64))

    def prove(rows: slice) -> None:
        chunk = checked(boards[rows])
        found = Proofs(proofs.codes[rows], proofs.pieces[rows])
        _prove_unsolvable(chunk, mode != "post", np.empty(64, np.uint64), new_scratch(), found)
        if mode == "solver" and len(left := np.flatnonzero(~found.rejected)):
            solutions = solve_boards(chunk[left], 1, budget=_SEARCH_BUDGET)
            found.codes[left[solutions.decided & ~solutions.solvable]] = _SEARCHED

    if mode != "none":
        map_chunks(prove, len(boards), _CHUNK_ROWS, threads)
    return proofs


def hard_negatives(levels: Levels, mode: Prefilter) -> Flags:
    """Return a mask of the hard negatives: the unsolvable levels that the pre-filter fails to reject."""
    is_hard = ~levels.labels
    is_hard[is_hard] = ~prefilter(levels.boards[is_hard], mode).rejected
    return is_hard


@kernel
def _prove_unsolvable(boards: Boards, by_graph: bool, edges: Edges, scratch: Scratch, proofs: Proofs) -> None:
    for row in range(len(boards)):
        level = position_of(boards[row])
        code, pieces = _post_proof(level)
        if by_graph and code == _PASSES:
            code, pieces = _graph_proof(level, edges, scratch)
        proofs.codes[row] = code
        proofs.pieces[row] = pieces


@helper
def _post_proof(level: Position) -> tuple[int, Bitboard]:
    """Try the Echo Chess blog post's four unsolvability rules, extended to any number of white pieces.

    Return the code of the rule that applies, or `_PASSES`, and the pieces involved.
    """
    if not level.black:
        return _NO_BLACK, NOTHING
    if boxed_in(level, level.white) == level.white:
        return _NO_MOVE, NOTHING
    end_states = boxed_in(level, level.black)
    if count(end_states) > count(level.white):
        return _END_STATES, end_states
    if not level.white & ~level.bishops:
        for colour in (_DARK_SQUARES, ~_DARK_SQUARES):
            if not level.white & colour and not level.black & ~colour:
                return _WRONG_COLOUR, NOTHING
    return _PASSES, NOTHING


@helper
def _graph_proof(level: Position, edges: Edges, scratch: Scratch) -> tuple[int, Bitboard]:
    link_relaxed(level, edges)
    reached = descendants(edges, level.white, level.black)
    if not reached:
        return _NO_CAPTURE, NOTHING
    if reached != level.black:
        return _UNREACHABLE, level.black & ~reached
    unchecked = level.black if count(level.white) == 1 else NOTHING
    while unchecked:
        piece = bit(first(unchecked))
        after = descendants(edges, piece, level.black)
        before = ancestors(edges, piece, level.black)
        for other in each(level.black & ~after & ~before):
            return _NO_WAY_BETWEEN, piece | bit(other)
        unchecked &= ~(piece | after & before)  # pieces on a cycle with it have the same ways
    for square in each(level.white | level.black):
        scratch.matching.victim[square] = 0  # clear the last level's matching, which would change the reason
    left_over = match(edges, level.white | level.black, level.black, scratch.matching)
    if left_over:
        return _NO_CAPTOR, left_over
    lost = narrow(level, level.white, edges, scratch)
    if lost & level.black:
        return _NO_PLACE_IN_ORDER, lost & level.black
    return _NO_ORDER if lost else _PASSES, NOTHING
