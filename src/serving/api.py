"""The level service's routes: predict, solve, next, design and inspect."""

import secrets
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from typing import Annotated, Any, TypeVar

import anyio
import numpy as np
from fastapi import APIRouter, Query
from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

from ..bundle.explanation import explain_level
from ..bundle.predictor import Bundle
from ..data.designing import Designer
from ..errors import ConfigError
from ..game.design.brief import Brief, Shape, Span
from ..game.fen import parse_fen
from ..game.rating import rate
from ..game.rules import grid_of, replay
from ..game.solver.api import Budget, solve_boards, solve_many
from ..game.solver.verdict import Status
from . import limits
from .limits import check_limit
from .picker import Band, LevelPicker

T = TypeVar("T")


class Schema(BaseModel):
    """JSON keys are in camel case, like the CSV columns."""

    model_config = ConfigDict(alias_generator=to_camel, populate_by_name=True, extra="forbid")


class Batch(Schema):
    """Levels, each written as a compoundFEN."""

    # Any length constraint makes pydantic refuse text that isn't valid Unicode, which no reply could hold.
    fens: list[Annotated[str, Field(max_length=limits.MAX_BODY_BYTES)]] = Field(
        description=f"At most {limits.MAX_BATCH_LEVELS:,} compoundFENs"
    )


class SolveRequest(Batch):
    """Levels to solve. With `shortest`, each solution has the fewest moves possible."""

    shortest: bool = False
    states: int | None = Field(None, ge=1, description="The budget for each level; by default, all that is allowed")


class Prediction(Schema):
    """The model's verdict on one level, which is not a proof. A malformed level has a null `score`."""

    compound_fen: str
    solvable: bool
    score: float | None
    votes: int
    reason: str
    probability: float | None = Field(None, description="The calibrated chance, if the bundle has a calibration")


class Solved(Schema):
    """The solver's verdict on one level. `moves` is empty unless it is solvable; `error` says why it is invalid."""

    compound_fen: str
    status: Status
    moves: list[str]
    error: str


class NextLevel(Schema):
    """A level that is certain to be solvable, with the moves of one solution."""

    compound_fen: str
    difficulty: float = Field(description="−log2 of the chance that random captures clear the board")
    band: Band
    moves: list[str]


class DesignRequest(Schema):
    """Levels of `bits` to `bits + 1`. The ranges are [fewest, most]; by default a level looks like the post's."""

    bits: float = Field(examples=[8])
    unique: bool = Field(False, description="Exactly one order of captures wins")
    count: int = Field(1, ge=1)
    seed: int | None = Field(None, ge=0, description="By default, a new one each time")
    shape: Shape = "full"
    piece: str | None = Field(None, examples=["N"])
    square: str | None = Field(None, examples=["c3"])
    kinds: str = Field("NBRQK", max_length=12)
    pieces: Span | None = Field(None, examples=[[8, 14]])
    obstacles: Span | None = Field(None, examples=[[3, 14]])


class Designed(Schema):
    """A designed level with its exact measures, and a solution with the fewest moves."""

    compound_fen: str
    difficulty: float
    solutions: int
    moves: list[str]
    careful_bits: float


class InspectRequest(Schema):
    """One level, written as a compoundFEN."""

    fen: str


class Influence(Schema):
    """A feature, piece or obstacle that moved a member's score."""

    feature: str
    change: float = Field(description="What it added to the member's score")


class Vote(Schema):
    """One member's verdict: solvable if its score is above its threshold. The largest influence comes first."""

    member: str
    score: float
    threshold: float
    solvable: bool
    influences: list[Influence]


class Inspection(Schema):
    """The model's and the solver's view of one level. `difficulty` is in bits, or null with no solution."""

    prediction: Prediction
    votes: list[Vote]
    status: Status
    shortest: bool = Field(description="Whether no solution has fewer moves")
    difficulty: float | None
    moves: list[str]
    grids: list[str] = Field(description="64 letters from a1 to h8, before the first move and after each")
    exact: bool | None = Field(description="False if `difficulty` is an estimate")
    careful_bits: float | None = Field(description="Exact, or else null")
    solutions: int | None = Field(description="How many orders of captures win: exact, or else null")


class Searches:
    """Runs solver work on a few threads of its own, so that hard levels can't hold up other requests."""

    def __init__(self) -> None:
        self._limiter = anyio.CapacityLimiter(limits.SOLVER_THREADS)

    async def run(self, work: Callable[..., T], *arguments: Any) -> T:
        """Wait for a free solver thread, and call `work` on it."""
        return await anyio.to_thread.run_sync(partial(work, *arguments), limiter=self._limiter)


def service_routes(bundle: Bundle, picker: LevelPicker) -> APIRouter:
    """`picker` serves the /next requests that bring no seed of their own."""
    router = APIRouter(tags=["levels"])
    searches = Searches()

    @router.post("/predict")
    def predict(request: Batch) -> list[Prediction]:
        """The model's verdict on each level, in order."""
        check_limit("the batch size", len(request.fens), limits.MAX_BATCH_LEVELS)
        return _predictions(bundle, request.fens)

    @router.post("/solve")
    async def solve(request: SolveRequest) -> list[Solved]:
        """The exact verdict on each level, in order; `unknown` where its budget runs out."""
        count = max(len(request.fens), 1)
        check_limit("the batch size", count, limits.MAX_BATCH_LEVELS)
        states = request.states or min(limits.MAX_LEVEL_STATES, limits.MAX_REQUEST_STATES // count)
        check_limit("the budget of states for a level", states, limits.MAX_LEVEL_STATES, 422)
        check_limit("the budget of states for the whole batch", states * count, limits.MAX_REQUEST_STATES, 422)
        return await searches.run(_solve, request.fens, request.shortest, Budget(states))

    @router.get("/next")
    def next_levels(
        piece: str | None = None,
        square: str | None = None,
        difficulty: Annotated[Band | float | None, Query(description="A band, or a number of bits")] = None,
        bits: Annotated[float | None, Query(description="The same as a number for `difficulty`")] = None,
        count: Annotated[int, Query(ge=1)] = 1,
        seed: Annotated[int | None, Query(ge=0)] = None,
    ) -> list[NextLevel]:
        """Certified levels that start with `piece` (such as N) on `square` (such as c3)."""
        check_limit("the count of levels", count, limits.MAX_NEXT_LEVELS, 422)
        source = picker if seed is None else LevelPicker(bundle, seed=seed)
        if difficulty is not None and bits is not None:
            raise ConfigError("give difficulty or bits, not both")
        picks = [source.pick(piece, square, difficulty if bits is None else bits) for _ in range(count)]
        return [
            NextLevel(compound_fen=fen, difficulty=rating, band=picker.band_of(rating), moves=moves)
            for fen, rating, moves, _ in picks
            if rating is not None
        ]

    @router.post("/design")
    async def design(request: DesignRequest) -> list[Designed]:
        """Levels made to order. If none is found, the refusal says how near the search got."""
        check_limit("the count of levels", request.count, limits.MAX_NEXT_LEVELS, 422)
        return await searches.run(_design, request)

    @router.post("/inspect")
    async def inspect(request: InspectRequest) -> Inspection:
        """Everything that the model and the solver have to say about one level."""
        return await searches.run(inspect_level, bundle, request.fen)

    return router


def _predictions(bundle: Bundle, fens: list[str]) -> list[Prediction]:
    table = bundle.predict(fens, threads=1)
    cells = table.astype(object).where(table.notna(), None)
    return [Prediction.model_validate(row) for row in cells.to_dict("records")]


def _solve(fens: list[str], shortest: bool, budget: Budget) -> list[Solved]:
    solutions = solve_many(fens, threads=1, shortest=shortest, budget=budget)
    return [Solved(compound_fen=fen, **solution._asdict()) for fen, solution in zip(fens, solutions, strict=True)]


def _design(request: DesignRequest) -> list[Designed]:
    brief = Brief(**request.model_dump(exclude={"count", "seed"}))
    seed = secrets.randbits(63) if request.seed is None else request.seed
    return [
        Designed(compound_fen=fen, difficulty=bits, solutions=ways, moves=moves, careful_bits=careful_bits)
        for fen, bits, ways, moves, careful_bits in Designer(threads=1).levels(brief, request.count, seed)
    ]


def inspect_level(bundle: Bundle, fen: str) -> Inspection:
    """The solution is a shortest one if the budget allows. A malformed level raises `LevelError`."""
    boards = parse_fen(fen)[np.newaxis]
    budget = Budget(limits.MAX_LEVEL_STATES)
    solutions = solve_boards(boards, budget=budget)
    shortest = solve_boards(boards, shortest=True, budget=budget)[0]
    is_shortest = shortest.status == Status.SOLVABLE
    moves = (shortest if is_shortest else solutions[0]).moves
    (rating,) = rate(boards, solutions)
    return Inspection(
        prediction=_predictions(bundle, [fen])[0],
        votes=[Vote.model_validate(asdict(vote)) for vote in explain_level(bundle, fen).votes],
        status=solutions[0].status,
        shortest=is_shortest,
        difficulty=rating.bits,
        moves=moves,
        grids=replay(grid_of(boards[0]), moves),
        exact=rating.exact,
        careful_bits=rating.careful_bits,
        solutions=rating.solutions,
    )
