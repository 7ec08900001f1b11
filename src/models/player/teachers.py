"""Two ways to label the player model's training positions: with the solver, or by the model's own self-play."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...data.lookalikes import Lookalikes
from ...game.board import Boards, Flags, piece_counts
from ...game.captures import Captures, after_captures, open_captures
from ...game.solver.api import Budget, solve_boards
from ...game.symmetry import board_ids
from ...puzzles.design.attempts import attempt
from ...puzzles.design.brief import Brief
from .lessons import Lesson
from .playing import Policy, is_cleared

_BUDGET = Budget(states=1000, pairing_search=False)  # a position that needs more is left out
_PLAIN_SHARE = 0.1  # the share that is kept of the positions where no capture loses
_LOST_SHARE = 0.08  # the share that is kept of the positions that a losing capture leads to
_EDITS_A_DESIGN = 7
_DAILY_KINDS = "P=5,N=4,B=4,R=4,Q=1.5,K=1.5"
_BRIEFS = (
    *(Brief(bits, unique=True) for bits in (7, 9, 11, 13)),
    Brief(9, unique=True, shape="5x5", kinds=_DAILY_KINDS),
    Brief(9, kinds=_DAILY_KINDS),
    *(Brief(bits, shape="4x4", kinds=_DAILY_KINDS, pieces=(7, 12), obstacles=(1, 6)) for bits in (4, 7)),
)
_SEARCH_TRIES = 6
_MOST_SEARCHED_PIECES = 18  # a fuller board would take most of the time
_MOST_HARD_PIECES = 14  # without a limit, the levels kept as hard would be just the ones with the most pieces
_SEARCHED_SHARE = 0.25  # replaces _PLAIN_SHARE in self-play, where a position takes longer to make


def tight_levels(count: int, seed: int) -> Boards:
    """Generate about `count` training levels that have few solutions, by designing some and randomly mutating them."""
    if not count:
        return np.empty((0, 64), np.uint8)
    each = -(-count // (len(_BRIEFS) * (1 + _EDITS_A_DESIGN)))
    designs = np.concatenate([attempt(brief, seed, 0, each, threads=1).boards for brief in _BRIEFS])
    return np.concatenate([designs, edits(designs, _EDITS_A_DESIGN * len(designs), seed)])


def edits(boards: Boards, count: int, seed: int) -> Boards:
    """Return `count` new levels, each made by applying one to three random edits to one of `boards`."""
    return Lookalikes(boards, edit_share=1.0).generate(count, seed) if len(boards) else boards


def solver_lesson(levels: Boards, random: np.random.Generator) -> Lesson:
    """Return training positions from a random solution of each level, with the captures labelled by the solver."""
    solvable, decided = _verdicts(levels)
    parts = [_lost(levels[decided & ~solvable])]
    boards = levels[solvable]
    while len(boards):
        captures = open_captures(boards)
        after = after_captures(boards, captures)
        winning, known = _verdicts(after)
        winning |= is_cleared(after)
        step = Lesson(boards, np.ones(len(boards), np.bool_), captures.of(known), winning[known])
        parts.append(_instructive(step, _PLAIN_SHARE, random))
        parts.append(_lost(after[known & ~winning & (random.random(len(after)) < _LOST_SHARE)]))
        onward = random.permutation(np.flatnonzero(winning & ~is_cleared(after)))
        _, one_a_board = np.unique(captures.rows[onward], return_index=True)
        boards = after[onward[one_a_board]]
    return Lesson.concatenate(parts)


def search_lesson(levels: Boards, policy: Policy, random: np.random.Generator) -> tuple[Lesson, Boards]:
    """Label training positions by self-play: play each level several times, and merge identical positions.

    A position or a capture counts as winning if any game leads from it to a win. Also return the hard levels, which
    were won in some games but no more than half. Mutations of those make the next training levels.
    """
    levels = levels[piece_counts(levels) <= _MOST_SEARCHED_PIECES]
    boards = np.repeat(levels, _SEARCH_TRIES, axis=0)
    random_states = random.integers(2**63, size=len(boards), dtype=np.uint64)
    turns = list(policy.turns(boards, random_states, np.arange(len(boards)) % _SEARCH_TRIES == 0))
    has_won = np.zeros(len(boards), np.bool_)
    parts = []
    winnable = boards[:0]
    for turn in reversed(turns):
        has_won[turn.games[is_cleared(turn.after)]] = True
        winning = is_cleared(turn.after) | np.isin(board_ids(turn.after), board_ids(winnable))
        step = _merged(turn.before, turn.moves, winning)
        winnable = step.boards[step.winnable]
        parts.append(_instructive(step, _SEARCHED_SHARE, random))
    parts.append(_lost(np.delete(levels, turns[0].games // _SEARCH_TRIES, axis=0)))  # levels with no first capture
    wins = has_won.reshape(len(levels), -1).sum(axis=1)
    is_hard = (wins > 0) & (2 * wins <= _SEARCH_TRIES) & (piece_counts(levels) <= _MOST_HARD_PIECES)
    return Lesson.concatenate(parts), levels[is_hard]


def _verdicts(boards: Boards) -> tuple[Flags, Flags]:
    solutions = solve_boards(boards, threads=1, budget=_BUDGET)
    return solutions.solvable, solutions.decided


def _lost(boards: Boards) -> Lesson:
    none = Captures(np.empty(0, np.int64), np.empty(0, np.uint16))
    return Lesson(boards, np.zeros(len(boards), np.bool_), none, np.empty(0, np.bool_))


def _merged(boards: Boards, moves: NDArray[Any], winning: Flags) -> Lesson:
    _, firsts, rows = np.unique(board_ids(boards), return_index=True, return_inverse=True)
    _, distinct = np.unique(rows * 64**2 + moves, return_index=True)
    winnable = np.bincount(rows, winning, len(firsts)) > 0
    return Lesson(boards[firsts], winnable, Captures(rows, moves).of(distinct), winning[distinct])


def _instructive(lesson: Lesson, plain_share: float, random: np.random.Generator) -> Lesson:
    return lesson.of(np.flatnonzero(lesson.has_a_trap | (random.random(len(lesson.boards)) < plain_share)))
