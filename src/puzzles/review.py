"""Reviews a level: says why it can't be won and how to mend it, or which of its pieces and walls are needless.

It needs no model. The solver, the pre-filter's proofs and the exact measures do all the work.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import numpy as np

from ..ensemble.prefilter import prefilter
from ..errors import LevelError
from ..game import rules
from ..game.board import (
    BLACK,
    BOUNDARY,
    EMPTY,
    KIND_NAMES,
    OBSTACLE,
    SQUARE_NAMES,
    Board,
    Boards,
    is_black,
    is_white,
    kind_of,
    named,
)
from ..game.captures import after_captures, chess_moves, open_captures
from ..game.difficulty.exact import EXACT_STATES, measure
from ..game.difficulty.rating import Rating, rate
from ..game.fen import parse_fen, to_fen
from ..game.kernels.bits import each
from ..game.records import level_text
from ..game.solver.api import DEFAULT_BUDGET, Budget, solve_boards
from ..game.solver.verdict import Status
from ..game.symmetry import first_occurrences
from ..runtime.parallel import checkpoint
from .design.distance import is_needless

MOST_SOLUTIONS = 10

_STATES_A_POSITION = 500  # `_furthest` keeps one position for each this many states of the budget
_BITS_A_PIECE = 1.0  # the penalty, in bits, for a fix that adds or removes a piece

_SQUARE = "[a-h][1-8]"
_LINK = r"\s*(?:[-=]>|-?x|to|[-–—→>×:])\s*"
_ROUTE = re.compile(
    rf"""
    \b(?:\d+[.)]\s*)?                    # a move's number
    [pnbrqk]?{_SQUARE}                   # the first square, perhaps after the piece's letter
    (?: {_SQUARE}                        # c2c3
      | (?:{_LINK}{_SQUARE})+            # c2-c3, or one piece's moves in a row: c2-c3-d3
      | [ ]+{_SQUARE}(?=[ ]*(?:[,;\n]|$))  # c2 c3, where it is plain that the move ends there
    )\b[+#!]*
    """,
    re.VERBOSE,
)
_BETWEEN_MOVES = re.compile(r"""[\s,;.|/'"\[\]]*""")  # a table's cell may hold a list


@dataclass(frozen=True)
class Review:
    """The result of reviewing a level: its verdict, and either a suggested fix or its solutions and needless pieces."""

    fen: str
    status: Status
    reason: str  # the finding, in a player's words
    squares: list[str] = field(default_factory=list)  # the squares that `reason` refers to
    fix: str | None = None  # for an unsolvable level: a solvable one that differs in one square
    rating: Rating = field(default_factory=Rating)
    fewest_moves: int | None = None
    solutions: list[list[str]] = field(default_factory=list)  # the first is a shortest one, if that is known
    needless: list[str] | None = None  # squares; None if the level is too large to tell
    shortcut: list[str] = field(default_factory=list)  # a win in fewer moves than the intended one


def review(
    level: str | Mapping[str, Any],
    intended: str | Sequence[str] | None = None,
    *,
    most_solutions: int = MOST_SOLUTIONS,
    budget: Budget = DEFAULT_BUDGET,
) -> Review:
    """Solve a level, and report why it can't be won or what in it is needless. A malformed one raises `LevelError`.

    Args:
        level: A compoundFEN, a record of the live game, or a link from the level maker.
        intended: The author's solution, such as "c2c3 c3d3".
        most_solutions: How many solutions to list.
        budget: What each step may spend: the verdict, the fix, the measures and the needless squares.

    >>> found = review("XXXXXXXX/XXXXXXXX/XXXXXXXX/XXXXXXXX/XXXXXXXX/XXXXXXXX/xxxXXXXX/RxqXXXXX")
    >>> found.squares, found.fix.split()[0][-9:]
    (['a1'], '/R1qXXXXX')
    """
    board = parse_fen(level_text(level))
    verdict = solve_boards(board[np.newaxis], budget=budget)[0]
    checkpoint()
    if verdict.status == Status.UNKNOWN:
        return Review(to_fen(board), verdict.status, "It is too large to solve within the budget.")
    if verdict.status == Status.SOLVABLE:
        return _of_solvable(board, verdict.moves, intended, most_solutions, budget)
    reason, squares = _why_unsolvable(board, budget)
    fixed = _best_fix(board, budget)
    advice = "No change of one square was found to mend it." if fixed is None else _describe_fix(board, fixed)
    fix = None if fixed is None else to_fen(fixed)
    return Review(to_fen(board), verdict.status, f"{reason[0].upper()}{reason[1:]}. {advice}", squares, fix)


def _why_unsolvable(board: Board, budget: Budget) -> tuple[str, list[str]]:
    proofs = prefilter(board[np.newaxis], "graph")
    (reason,) = proofs.reasons(board[np.newaxis])
    if proofs.pieces[0] or not is_black(board).any():
        return reason, [SQUARE_NAMES[square] for square in each(proofs.pieces[0])]

    furthest, is_exhaustive = _furthest(board, budget)
    pieces, left = is_black(board).sum(), np.flatnonzero(is_black(furthest))
    if len(left) == pieces and is_exhaustive:
        stuck = np.flatnonzero(is_white(board))
        return f"{named(board, stuck)} can't get to any black piece", [SQUARE_NAMES[square] for square in stuck]
    play = "The best play" if is_exhaustive else "No order of captures wins. The best play that was found"
    reason = f"{play} takes {pieces - len(left)} of the {pieces} black pieces, and leaves {named(board, left)}"
    return reason, [SQUARE_NAMES[square] for square in left]


def _furthest(board: Board, budget: Budget) -> tuple[Board, bool]:
    """Play as many captures as possible. Return the position reached, and whether that is provably the maximum."""
    most_positions = max(budget.states // _STATES_A_POSITION, 1)
    positions = board[np.newaxis]
    is_exhaustive = is_white(board).sum() == 1  # a squad has more ways than `open_captures` knows
    while len((captures := open_captures(positions)).rows):
        checkpoint()
        positions = after_captures(positions, captures)
        positions = positions[first_occurrences(positions)]
        is_exhaustive &= len(positions) <= most_positions
        positions = positions[:: -(-len(positions) // most_positions)]
    return positions[0], bool(is_exhaustive)


def _best_fix(board: Board, budget: Budget) -> Board | None:
    """Return the best solvable level that differs from this one in one square, or None if none is found.

    The best is the hardest. Adding or removing a piece counts as a loss of one bit.
    """
    for candidates in _edits(board):
        candidates = candidates[~prefilter(candidates, "graph", threads=1).rejected]
        share = Budget(max(budget.states // max(len(candidates), 1), 1), budget.memory_mb, pairing_search=False)
        candidates = candidates[solve_boards(candidates, 1, budget=share).solvable]
        checkpoint()
        if len(candidates):
            measures = measure(candidates, min(budget.states // len(candidates), EXACT_STATES) // 4, threads=1)
            pieces_changed = abs(is_black(candidates).sum(axis=1) - is_black(board).sum())
            worth = np.nan_to_num(measures.bits) - _BITS_A_PIECE * pieces_changed  # unmeasured counts as 0 bits
            return np.array(candidates[np.lexsort((measures.solutions, -worth.round(6)))[0]])
    return None


def _edits(board: Board) -> Iterator[Boards]:
    """Yield all boards that differ from this one in one square, in two batches.

    The first batch keeps the board's outline and the number of white pieces. The second has all the other edits.
    """
    squares, cells = (each.ravel() for each in np.mgrid[:64, :BOUNDARY])
    edits = np.tile(board, (len(squares), 1))
    edits[np.arange(len(edits)), squares] = cells
    is_a_level = (cells != board[squares]) & is_white(edits).any(axis=1)
    is_modest = (board[squares] != BOUNDARY) & (is_white(edits).sum(axis=1) == is_white(board).sum())
    yield edits[is_a_level & is_modest]
    yield edits[is_a_level & ~is_modest]


def _describe_fix(board: Board, fixed: Board) -> str:
    (square,) = np.flatnonzero(board != fixed).tolist()
    if board[square] in (EMPTY, BOUNDARY):
        action = f"put {_thing(fixed[square])} on {SQUARE_NAMES[square]}"
    elif fixed[square] == EMPTY:
        action = f"take away {named(board, [square])}"
    else:
        action = f"make {named(board, [square])} {_thing(fixed[square])}"
    return f"To mend it, {action}."


def _thing(cell: int) -> str:
    if cell in (EMPTY, OBSTACLE):
        return "an empty square" if cell == EMPTY else "a wall"
    return f"a {'black' if cell >= BLACK else 'white'} {KIND_NAMES[kind_of(cell)]}"


def _of_solvable(
    board: Board, any_win: list[str], intended: str | Sequence[str] | None, most_solutions: int, budget: Budget
) -> Review:
    shortest = solve_boards(board[np.newaxis], shortest=True, budget=budget)[0].moves
    checkpoint()
    (rating,) = rate(board[np.newaxis], np.ones(1, np.bool_), min(budget.states, EXACT_STATES))
    needless = _needless(board, rating, budget)
    quickest = shortest or any_win
    solutions = {_victims(board, moves): moves for moves in [*_solutions(board, most_solutions, budget), quickest]}
    listed = [quickest, *(moves for moves in solutions.values() if moves is not quickest)][:most_solutions]
    remark, shortcut = _against_the_intended(board, intended, quickest, list(solutions))

    length = f"{len(quickest)} move{'s' * (len(quickest) > 1)}"
    sentences = [f"It can be won in {length}{', and no fewer' if shortest else ''}.", remark]
    sentences += _describe_needless(board, needless)
    names = None if needless is None else [SQUARE_NAMES[square] for square in needless]
    reason = " ".join(filter(None, sentences))
    fewest = len(shortest) or None
    return Review(to_fen(board), Status.SOLVABLE, reason, names or [], None, rating, fewest, listed, names, shortcut)


def _needless(board: Board, rating: Rating, budget: Budget) -> list[int] | None:
    """Return the squares whose piece or wall is needless, or None if the level is too large to tell.

    Each is removed alone, so two that can stand in for each other are both listed.
    """
    if rating.bits is None or rating.solutions is None:
        return None
    squares = np.flatnonzero(is_black(board) | (board == OBSTACLE) | (is_white(board) & (is_white(board).sum() > 1)))
    without = np.tile(board, (len(squares), 1))
    without[np.arange(len(squares)), squares] = EMPTY
    checkpoint()
    bits, _, ways, _ = measure(without, min(budget.states // len(squares), EXACT_STATES), threads=1)
    chances = zip(squares.tolist(), 2.0**-bits, ways, strict=True)
    return [at for at, chance, count in chances if is_needless(2.0**-rating.bits, rating.solutions, chance, count)]


def _describe_needless(board: Board, squares: list[int] | None) -> Iterator[str]:
    if squares is None:
        yield "It is too large to tell what in it is needless."
    for subject, is_of_the_kind in (("White", is_white(board)), ("It", is_black(board)), ("It", board == OBSTACLE)):
        if things := [square for square in squares or () if is_of_the_kind[square]]:
            yield f"{subject} can do without {'any one of ' * (len(things) > 1)}{named(board, things)}."


def _solutions(board: Board, most: int, budget: Budget) -> list[list[str]]:
    """Return up to `most` solutions. They are built one capture at a time, and dead ends are dropped on the way."""
    positions = board[np.newaxis]
    plans: list[tuple[int, ...]] = [()]
    pieces = int(is_black(board).sum())
    for left in reversed(range(pieces)):
        captures = open_captures(positions)
        positions = after_captures(positions, captures)
        share = Budget(
            max(budget.states // (pieces * max(len(positions), 1)), 1), budget.memory_mb, pairing_search=False
        )
        can_win = solve_boards(positions, 1, budget=share).solvable if left else np.ones(len(positions), np.bool_)
        longer = [(*plans[row], move) for row, move in zip(*(each.tolist() for each in captures), strict=True)]
        # A squad's pieces may take their turns in any order, which makes no other solution.
        kept = list({frozenset(longer[row]): row for row in np.flatnonzero(can_win)}.values())[:most]
        positions, plans = positions[kept], [longer[row] for row in kept]
        checkpoint()
    return [chess_moves(board, np.array(plan, np.uint16)) for plan in plans]


def _victims(board: Board, moves: list[str]) -> frozenset[tuple[str, str]]:
    """Return a solution's captures as pairs of squares: where the captor began or last captured, and its victim.

    Two move lists with the same pairs count as the same solution.
    """
    homes = {name: name for name in SQUARE_NAMES}
    pairs = set()
    for grid, move in zip(rules.replay(rules.grid_of(board), moves), moves, strict=False):
        origin, target = move[:2], move[2:]
        taken = grid[rules.squares_of(move)[1]]
        if taken in rules.BLACK_PIECES:
            pairs.add((homes[origin], target))
            homes[target] = target
        elif taken == ".":
            homes[target] = homes[origin]
    return frozenset(pairs)


def _read_moves(text: str) -> list[str] | None:
    """Return the moves that an author typed, or None if any part of the text is not understood."""
    if not all(map(_BETWEEN_MOVES.fullmatch, _ROUTE.split(text))):
        return None
    steps = [step for route in _ROUTE.findall(text) for step in pairwise(re.findall(_SQUARE, route))]
    if any(origin == target for origin, target in steps):
        return None
    return [origin + target for origin, target in steps]


def _against_the_intended(
    board: Board, intended: str | Sequence[str] | None, quickest: list[str], known: list[frozenset[tuple[str, str]]]
) -> tuple[str, list[str]]:
    """Compare the author's intended solution with `quickest`. Return a remark, and any shorter solution."""
    text = (intended if isinstance(intended, str) else " ".join(intended or ())).strip()
    if not text:
        return "", []
    moves = _read_moves(text.lower())
    if not moves:
        return "The intended solution can't be read; write its moves like c2c3 c3d3.", []
    try:
        last = rules.replay(rules.grid_of(board), moves)[-1]
    except LevelError as error:
        return f"The intended solution doesn't win: {error}.", []
    if not rules.is_cleared(last):
        return "The intended solution doesn't win: it leaves black pieces.", []
    if len(quickest) < len(moves):
        kind = "the same captures" if _victims(board, quickest) == _victims(board, moves) else "other captures"
        return f"That is a shortcut, by {kind}: the intended solution takes {len(moves)}.", quickest
    others = ", but there are other solutions" if set(known) - {_victims(board, moves)} else ""
    return f"No shortcut beats the intended solution{others}.", []
