"""Benchmarks the model against the exact solver, in speed and in mistakes."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

from ...bundle.predictor import score_levels
from ...bundle.scoring import Scorer
from ...data.levels import Levels
from ...ensemble.prefilter import Prefilter
from ...ensemble.voting import Voting
from ...game.board import Boards, Flags
from ...game.solver.api import Budget, solve_boards
from ...game.variants.rule_set import RuleSet

_BUDGETS = (10, 30, 100, 1000, 10_000, 100_000, 1_000_000)


def race_the_solver(
    levels: Levels, scorer: Scorer, mode: Prefilter, voting: Voting, rules: RuleSet
) -> list[dict[str, Any]]:
    """Return the time and mistakes of the model, and of the solver at several search budgets, all on one core.

    The solver rejects any level that it doesn't solve within its budget.
    """

    def model(boards: Boards) -> Flags:
        proofs, scores = score_levels(boards, scorer, mode, threads=1, even_if_rejected=False)
        return voting.decide(scores, proofs.rejected).accepted

    def solver(states: int, boards: Boards) -> Flags:
        return solve_boards(boards, threads=1, budget=Budget(states), rules=rules).solvable

    def timed(method: str, accept: Callable[[Boards], Flags]) -> dict[str, Any]:
        accept(levels.boards[:8])  # loads the kernels
        started = time.perf_counter()
        accepted = accept(levels.boards)
        return {
            "method": method,
            "microseconds": (time.perf_counter() - started) / len(levels) * 1e6,
            "missed": int((levels.labels & ~accepted).sum()),
            "false_positives": int((accepted & ~levels.labels).sum()),
        }

    solvers = [timed(f"the solver, with {states:,} states", partial(solver, states)) for states in _BUDGETS]
    return [timed("the model", model), *solvers]
