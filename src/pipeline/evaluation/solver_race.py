"""The model against the solver, at equal time for each level."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

from ...bundle.scoring import Scorer
from ...data.levels import Levels
from ...ensemble.metrics import rates
from ...ensemble.prefilter import Prefilter, prefilter
from ...ensemble.voting import Voting
from ...game.board import Boards, Flags
from ...game.solver.api import Budget, solve_boards

_BUDGETS = (10, 30, 100, 1000, 10_000, 100_000, 1_000_000)


def race_the_solver(levels: Levels, scorer: Scorer, voting: Voting, rules: Prefilter) -> dict[str, Any]:
    """Both run on one core. The solver accepts only what it solves within its budget, so its FPR is 0."""

    def model(boards: Boards) -> Flags:
        proofs = prefilter(boards, rules, threads=1)
        scores = scorer.scores(boards, threads=1, unsolvable=proofs.rejected)
        return voting.decide(scores, proofs.rejected).accepted

    def solver(states: int, boards: Boards) -> Flags:
        return solve_boards(boards, threads=1, budget=Budget(states)).solvable

    def timed(accept: Callable[[Boards], Flags]) -> dict[str, Any]:
        accept(levels.boards[:8])  # loads the kernels
        started = time.perf_counter()
        accepted = accept(levels.boards)
        return {"microseconds": (time.perf_counter() - started) / len(levels) * 1e6, **rates(accepted, levels.labels)}

    ours = timed(model)
    budgets = [{"states": states, **timed(partial(solver, states))} for states in _BUDGETS]
    in_time = [budget for budget in budgets if budget["microseconds"] <= ours["microseconds"]]
    return {"model": ours, "solver": budgets, "solver_at_equal_time": in_time[-1] if in_time else None}
