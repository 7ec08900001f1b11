"""The level service's routes: predict, solve, next, design and inspect."""

import secrets
from functools import partial
from typing import Annotated

import numpy as np
from fastapi import APIRouter, Query, Request
from pydantic import WithJsonSchema

from ..bundle.explanation import explain_level
from ..bundle.predictor import Bundle
from ..ensemble.prefilter import prefilter
from ..errors import ConfigError, hint
from ..game.fen import parse_fen
from ..game.rules import grid_of, replay
from ..game.solver.api import Budget, Solution, solve_many
from ..game.variants.rule_set import RuleSet
from ..puzzles.design.batches import Designer
from ..puzzles.design.brief import Brief
from ..puzzles.review import review
from ..runtime.parallel import checkpoint
from . import limits
from .limits import check_limit
from .pasted import pasted_level
from .picker import Band, LevelPicker
from .queueing import WorkQueue
from .schemas import (
    Batch,
    Designed,
    DesignRequest,
    Inspection,
    InspectRequest,
    NextLevel,
    Prediction,
    Solved,
    SolveRequest,
)

_NEXT_PARAMETERS = {"piece", "square", "difficulty", "count", "seed"}
_AS_TEXT = WithJsonSchema({"type": "string"})  # or /docs would offer a menu of the bands, and take no number


def prediction_routes(bundle: Bundle | None, judging: WorkQueue) -> APIRouter:
    """Build the route that needs only the model."""
    router = APIRouter(tags=["levels"])

    @router.post("/predict")
    async def predict(request: Batch, client: Request) -> list[Prediction]:
        """Predict with the model whether each level is solvable. The results are in the order of the request."""
        if bundle is None:
            raise ConfigError("this server has no model; start it with --bundle, or ask /solve")
        check_limit("the batch size", len(request.fens), limits.MAX_BATCH_LEVELS)
        return await judging.run(client, partial(_predictions, bundle, request.fens))

    return router


def level_routes(bundle: Bundle | None, picker: LevelPicker, judging: WorkQueue) -> APIRouter:
    """Build the routes that solve and make levels. `picker` serves the /next requests that have no seed."""
    router = APIRouter(tags=["levels"])
    making = WorkQueue()
    rules = picker.rules

    @router.post("/solve")
    async def solve(request: SolveRequest, client: Request) -> list[Solved]:
        """Solve each level exactly, in order. A level's status is `unknown` if the search runs out of budget."""
        if not rules.has_built_in_search:
            raise ConfigError(f"a bundle holds no search for rules={rules.name}; ask /predict")
        count = max(len(request.fens), 1)
        check_limit("the batch size", count, limits.MAX_BATCH_LEVELS)
        states = request.states or min(limits.MAX_LEVEL_STATES, limits.MAX_REQUEST_STATES // count)
        check_limit("the budget of states for a level", states, limits.MAX_LEVEL_STATES, 422)
        check_limit("the budget of states for the whole batch", states * count, limits.MAX_REQUEST_STATES, 422)
        return await judging.run(client, partial(_solve, request.fens, request.shortest, Budget(states), rules))

    @router.get("/next")
    async def next_levels(
        client: Request,
        piece: str | None = None,
        square: str | None = None,
        difficulty: Annotated[
            Band | float | None, _AS_TEXT, Query(description="easy, medium, hard, or a number of bits")
        ] = None,
        count: Annotated[int, Query(ge=1)] = 1,
        seed: Annotated[int | None, Query(ge=0)] = None,
    ) -> list[NextLevel]:
        """Return levels that are proven solvable, and start with `piece` (such as N) on `square` (such as c3)."""
        for name in client.query_params.keys() - _NEXT_PARAMETERS:  # a typo must not be silently ignored
            raise ConfigError(f"unknown parameter {name!r}. {hint(name, _NEXT_PARAMETERS)}")
        check_limit("the count of levels", count, limits.MAX_NEXT_LEVELS, 422)
        source = picker if seed is None else LevelPicker(bundle, picker.strategy, seed, picker.generator)
        return await making.run(client, partial(_next_levels, source, piece, square, difficulty, count))

    @router.post("/design")
    async def design(request: DesignRequest, client: Request) -> list[Designed]:
        """Design levels that meet the given constraints. If none is found, the error says how close the search got."""
        rules.require_standard("/design")
        check_limit("the count of levels", request.count, limits.MAX_NEXT_LEVELS, 422)
        return await making.run(client, partial(_design, request))

    @router.post("/inspect")
    async def inspect(request: InspectRequest, client: Request) -> Inspection:
        """Analyse one level: the model's prediction, the solver's verdict, the difficulty and any design flaws."""
        rules.require_standard("/inspect")
        return await judging.run(client, lambda: inspect_level(bundle, pasted_level(request.fen)))

    return router


def _predictions(bundle: Bundle, fens: list[str]) -> list[Prediction]:
    table = bundle.predict(fens, threads=1)
    cells = table.astype(object).where(table.notna(), None)
    return [Prediction.model_validate(row) for row in cells.to_dict("records")]


def _solve(fens: list[str], shortest: bool, budget: Budget, rules: RuleSet) -> list[Solved]:
    """Solve levels in small groups, so that other requests get a turn between one group and the next."""
    group = max(limits.MAX_LEVEL_STATES // budget.states, 1)
    solutions: list[Solution] = []
    for start in range(0, len(fens), group):
        checkpoint()
        solutions += solve_many(fens[start : start + group], threads=1, shortest=shortest, budget=budget, rules=rules)
    return [Solved(compound_fen=fen, **solution._asdict()) for fen, solution in zip(fens, solutions, strict=True)]


def _next_levels(
    picker: LevelPicker, piece: str | None, square: str | None, difficulty: Band | float | None, count: int
) -> list[NextLevel]:
    picks = [picker.pick(piece, square, difficulty) for _ in range(count)]
    return [
        NextLevel(compound_fen=fen, difficulty=bits, band=picker.band_of(bits), moves=moves)
        for fen, bits, moves, _ in picks
    ]


def _design(request: DesignRequest) -> list[Designed]:
    brief = Brief(**request.model_dump(exclude={"count", "seed", "apart"}))
    seed = secrets.randbits(63) if request.seed is None else request.seed
    levels = Designer(threads=1).levels(brief, request.count, seed, request.apart)
    return [
        Designed(compound_fen=fen, difficulty=bits, solutions=ways, moves=moves, careful_bits=careful_bits)
        for fen, bits, ways, moves, careful_bits in levels
    ]


def inspect_level(bundle: Bundle | None, fen: str) -> Inspection:
    """Analyse a level with the solver, and with the model if there is one. A malformed level raises `LevelError`."""
    boards = parse_fen(fen)[np.newaxis]
    found = review(fen, most_solutions=1, budget=Budget(limits.MAX_LEVEL_STATES))
    moves = next(iter(found.solutions), [])
    return Inspection(
        prediction=_predictions(bundle, [fen])[0] if bundle else None,
        votes=explain_level(bundle, fen).votes if bundle else [],
        status=found.status,
        shortest=found.fewest_moves is not None,
        difficulty=found.rating.bits,
        moves=moves,
        grids=replay(grid_of(boards[0]), moves),
        exact=found.rating.exact,
        careful_bits=found.rating.careful_bits,
        solutions=found.rating.solutions,
        prefiltered=bool(prefilter(boards, bundle.manifest.prefilter if bundle else "none").rejected[0]),
        reason=found.reason,
        squares=found.squares,
        fix=found.fix,
    )
