"""Makes synthetic levels by changing a few squares of existing ones."""

from dataclasses import dataclass

import numpy as np

from ..game.board import BOUNDARY, OBSTACLE, SPECIAL, Boards, Flags, is_black, is_squad, is_white
from ..game.solver.api import Budget, solve_boards
from ..game.variants.rule_set import STANDARD, RuleSet
from .labelling import budget_to_train
from .levels import Levels

_NEAR_MISS_TRIES = 12
_RANKS, _FILES = np.divmod(np.arange(64), 8)
_ADJACENT = np.maximum(abs(_RANKS[:, None] - _RANKS), abs(_FILES[:, None] - _FILES)) == 1


def _pick_square(allowed: Flags, random: np.random.Generator) -> np.ndarray:
    """Return one of each board's allowed squares, chosen uniformly at random."""
    return np.asarray((random.random(allowed.shape, np.float32) + allowed).argmax(axis=1))


@dataclass(frozen=True, repr=False, eq=False)
class _FromRows:
    """The base of the level sources that make each level by changing a random one of `rows`."""

    rows: Levels
    rules: RuleSet = STANDARD

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.rows.digest()})"

    @property
    def squad_share(self) -> float:
        """The fraction of the generated levels that have several white pieces."""
        return float(is_squad(self.rows.boards).mean())

    def _sample(self, levels: int, random: np.random.Generator) -> Levels:
        return self.rows[random.integers(len(self.rows), size=levels)]


class WalledIn(_FromRows):
    """Makes levels by surrounding one black piece of a solvable level with obstacles. Most become unsolvable."""

    def generate(self, levels: int, seed: int, start: int = 0) -> Boards:
        """Sample `levels` rows, and return the solvable ones with one black piece surrounded by obstacles."""
        random = np.random.default_rng([seed, start])
        sample = self._sample(levels, random)
        boards = sample.boards[sample.labels]
        around = _ADJACENT[_pick_square(is_black(boards), random)]
        boards[around & _is_redrawable(boards)] = OBSTACLE
        return boards


class NearMisses(_FromRows):
    """Makes levels by changing one square of a row, so that a solvable one becomes unsolvable or the reverse."""

    def generate(self, levels: int, seed: int, start: int = 0) -> Boards:
        """Sample `levels` rows, and return a one-square edit of each that flips its label, if 12 tries find one."""
        random = np.random.default_rng([seed, start])
        _, twins = near_misses(self._sample(levels, random), budget_to_train(self.squad_share), random, self.rules)
        return twins.boards


def _is_redrawable(cells: Boards) -> Flags:
    """Return which cells an edit may add or remove: all but white pieces, special squares and the boundary."""
    return np.asarray(~is_white(cells) & (cells != BOUNDARY) & (cells != SPECIAL))


def redrawable_cells(boards: Boards) -> Boards:
    """Return the kinds of cell in `boards` that may replace a square: black pieces, obstacles and empty squares."""
    cells = np.unique(boards)
    return cells[_is_redrawable(cells)]


def one_square_changed(boards: Boards, cells: Boards, random: np.random.Generator) -> Boards:
    """Return a copy of each board with one random square set to a random one of `cells`, which may be its old value."""
    changed = boards.copy()
    squares = _pick_square(_is_redrawable(changed), random)
    changed[np.arange(len(changed)), squares] = random.choice(cells, len(changed))
    return changed


def near_misses(
    levels: Levels, budget: Budget, random: np.random.Generator, rules: RuleSet = STANDARD
) -> tuple[Levels, Levels]:
    """Search for a twin of each level, which differs in one square and has the opposite verdict.

    Return the levels for which a twin was found, and their twins in the same order.
    """
    solutions = solve_boards(levels.boards, budget=budget, rules=rules)
    originals = Levels(levels.boards, solutions.solvable)[solutions.decided]
    cells = redrawable_cells(levels.boards)
    twins = originals.boards.copy()
    found = np.zeros(len(originals), np.bool_)
    for _ in range(_NEAR_MISS_TRIES if len(cells) else 0):
        rows = np.flatnonzero(~found)
        changed = one_square_changed(originals.boards[rows], cells, random)
        playable = is_black(changed).any(axis=1) & is_white(changed).any(axis=1)
        rows = rows[playable]
        changed = changed[playable]
        solutions = solve_boards(changed, budget=budget, rules=rules)
        flipped = solutions.decided & (solutions.solvable != originals.labels[rows])
        twins[rows[flipped]] = changed[flipped]
        found[rows[flipped]] = True
    return originals[found], Levels(twins, ~originals.labels)[found]
