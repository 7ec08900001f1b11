"""The request and response schemas of the level API."""

from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field
from pydantic.alias_generators import to_camel

from ..bundle.explanation import MemberVote
from ..game.records import level_text
from ..game.solver.verdict import Status
from ..puzzles.design.brief import Span
from . import limits
from .picker import Band

_EXAMPLE = "XXXXXXXX/X1xxxxxX/XxqpbkrX/XxNpxpxX/XxkxxxxX/Xxx3nX/X1xbnrxX/XXXXXXXX"

# Any length constraint makes pydantic refuse text that isn't valid Unicode, which no reply could hold.
Level = Annotated[
    str,
    Field(max_length=limits.MAX_BODY_BYTES),
    BeforeValidator(level_text, json_schema_input_type=str | dict[str, Any]),
]


class Schema(BaseModel):
    """The base class of the API's schemas. JSON keys are in camel case, and unknown keys are rejected."""

    model_config = ConfigDict(alias_generator=to_camel, populate_by_name=True, extra="forbid")


class Health(Schema):
    """The health check's response: the server's version and the model that it has loaded."""

    status: str = "ok"
    bundle: str | None = Field(description="The bundle's name, or null if there is no model")
    created: str | None = Field(description="When the bundle was made")
    version: str = Field(description="Of echochess")
    bundle_id: str | None = Field(description="A hash that tells bundles of one name apart")
    rules: str = Field(default="standard", description="The rules that the answers are for, which are the bundle's")


class Batch(Schema):
    """A batch of levels. Each is a compoundFEN string, or an object with the keys `fen`, `obstacles` and `width`."""

    fens: list[Level] = Field(description=f"At most {limits.MAX_BATCH_LEVELS:,} levels", examples=[[_EXAMPLE]])


class SolveRequest(Batch):
    """Levels to solve. With `shortest`, each solution has the fewest moves possible."""

    shortest: bool = False
    states: int | None = Field(
        None, ge=1, description="The budget for each level; by default, all that is allowed", examples=[100_000]
    )


class Prediction(Schema):
    """The model's verdict on one level, which is not a proof. A malformed level has a null `score`."""

    compound_fen: str
    solvable: bool
    score: float | None = None
    votes: int = 0
    reason: str
    probability: float | None = Field(None, description="The calibrated chance, if the bundle has a calibration")
    win_rate: float | None = Field(
        None, description="Only from a win-rate bundle", exclude_if=lambda rate: rate is None
    )


class Solved(Schema):
    """The solver's verdict on one level. `moves` is empty unless it is solvable; `error` says why it is invalid."""

    compound_fen: str
    status: Status
    moves: list[str]
    error: str


class NextLevel(Schema):
    """A level that is certain to be solvable, with the moves of one solution."""

    compound_fen: str
    difficulty: float | None = Field(description="−log2 of the chance that random captures clear the board, if known")
    band: Band | None
    moves: list[str]


class DesignRequest(Schema):
    """A request to design levels with a difficulty from `bits` to `mostBits`.

    Each range is [minimum, maximum]. By default, the levels resemble those in the original blog post.
    """

    # Left to itself, /docs would fill in every field, with values that suit only one size and difficulty.
    model_config = ConfigDict(json_schema_extra={"examples": [{"bits": 2, "shape": "full", "count": 1}]})

    bits: float
    unique: bool = Field(False, description="There is exactly one solution")
    count: int = Field(1, ge=1)
    seed: int | None = Field(None, ge=0, description="By default, a new one each time")
    shape: str = Field("full", max_length=12, description="quad, rectangle, full, frame, or files by ranks such as 4x4")
    piece: str | None = Field(None, examples=["N"])
    square: str | None = Field(None, examples=["c3"])
    kinds: str = Field("NBRQK", max_length=100, description="Letters, or weights such as P=3,N=1")
    pieces: Span | None = None
    obstacles: Span | None = None
    most_bits: float | None = Field(None, description="The bits stay under this; by default, one more")
    moves: Span | None = Field(None, description="The length of the shortest solution")
    uses: str | None = Field(None, description="Every solution captures as this piece", examples=["N"])
    white_pieces: int = Field(1, description="2 or 3 makes squads, in which every piece is needed")
    tidy: bool = Field(False, description="No piece or wall is needless, and no walk is long")
    apart: int = Field(1, description="Any two levels differ in at least this many squares")


class Designed(Schema):
    """A designed level with its exact measures, and a solution with the fewest moves."""

    compound_fen: str
    difficulty: float
    solutions: int
    moves: list[str]
    careful_bits: float


class InspectRequest(Schema):
    """A request to analyse one level: a compoundFEN, a link, a row of a level file, or a record of the live game."""

    fen: str | dict[str, Any] = Field(examples=[_EXAMPLE])


class Inspection(Schema):
    """The analysis of one level by the model and the solver. `difficulty` is in bits, or null if it is unknown."""

    prediction: Prediction | None = Field(description="Null if the server has no model")
    votes: list[MemberVote]
    status: Status
    shortest: bool = Field(description="Whether no solution has fewer moves")
    difficulty: float | None
    moves: list[str]
    grids: list[str] = Field(description="64 letters from a1 to h8, before the first move and after each")
    exact: bool | None = Field(description="False if `difficulty` is sampled, to within half a bit")
    careful_bits: float | None = Field(description="Exact, or else null")
    solutions: int | None = Field(description="How many solutions there are: exact, or else null")
    prefiltered: bool = Field(description="Whether the pre-filter has a proof, which overrules the votes")
    reason: str = Field(description="Why it can't be won and how to mend it, or what in it is needless")
    squares: list[str] = Field(description="Those that the reason is about")
    fix: str | None = Field(description="For an unsolvable level, a solvable one that differs in one square")
