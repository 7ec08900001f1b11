"""The parts of a run's config, each with its own checks."""

import math
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PositiveFloat,
    StrictInt,
    field_validator,
    model_validator,
)

from ...data.io.decoding import MAX_LINES
from ...data.io.reader import Columns
from ...data.levels import MAX_DISPUTED_SHARE, LabelMode
from ...data.lookalikes import Method
from ...ensemble.predictions import TargetName
from ...ensemble.targets import TARGETS
from ...game.solver.api import Budget
from .building import TARGET, build, refuse_unknown

Count = Annotated[int, Field(ge=1)]
Seed = Annotated[int, Field(ge=0, lt=2**32)]
Share = Annotated[float, Field(ge=0, le=1)]
ProperShare = Annotated[float, Field(gt=0, lt=1)]
Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]+$")]

_LEVELS_A_MINUTE = 3000
_FEWEST_BUDGETED_LEVELS = 2000
_MOST_BUDGETED_LEVELS = 400_000


class Section(BaseModel):
    """A part of the config. It refuses a key that it does not know."""

    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _has_no_typo(cls, values: Any) -> Any:
        refuse_unknown(values if isinstance(values, dict) else (), cls.model_fields)
        return values


class DataSource(Section):
    """The `data` settings that every kind of run has: the file's path and the data seed."""

    path: str | None
    seed: Seed


class Data(DataSource):
    """The `data` settings of an Echo Chess run: where the levels come from, and how to read and label them."""

    levels: Annotated[int, Field(ge=1, lt=MAX_LINES)]  # they are read back like any other file
    labels: LabelMode | None
    fen_column: str | None
    label_column: str | None
    max_reject_share: Share
    max_disputed_share: Share = MAX_DISPUTED_SHARE
    fresh_levels: Annotated[int, Field(ge=0)] | None = None
    lookalikes: Method | Literal["none"] = "auto"
    extra_path: str | None = None
    target: TargetName = "solvability"
    player_column: str | None = None
    true_labels: tuple[str, ...] = ()
    false_labels: tuple[str, ...] = ()
    attempts_column: str | None = None
    levels_path: str | None = None
    id_column: str | None = None

    @field_validator("true_labels", "false_labels", mode="before")
    @classmethod
    def _are_words(cls, words: Any) -> Any:
        """Convert label words to a list of strings. Hydra may pass numbers, booleans or a single value."""
        return list(map(str, words if isinstance(words, list | tuple) else [words]))

    @property
    def columns(self) -> Columns:
        """The column names and label words with which to read the data files."""
        return Columns(
            fen=self.fen_column,
            label=self.label_column,
            true_labels=self.true_labels,
            false_labels=self.false_labels,
            player=self.player_column,
            attempts=self.attempts_column,
            levels_path=Path(self.levels_path).expanduser() if self.levels_path else None,
            level_id=self.id_column,
            must_be_a_log=TARGETS[self.target].learns_from_plays,
        )

    @property
    def adds_levels(self) -> bool:
        """Whether the run may add solver-labelled levels. It may not when a file's own labels are the ground truth."""
        return self.is_generated or TARGETS[self.target].solver_decides(self.labels or "correct")

    @property
    def has_lookalikes(self) -> bool:
        """Whether the run synthesises more levels by shuffling or editing the rows of the user's file."""
        return self.path is not None and self.lookalikes != "none" and self.adds_levels

    @property
    def can_stream(self) -> bool:
        """Whether the run can generate an unlimited stream of levels that resemble its data."""
        return self.is_generated or self.has_lookalikes

    @property
    def is_generated(self) -> bool:
        """Whether the run generates its levels instead of reading them from a file."""
        return self.path is None


class Solver(Section):
    """The `solver` settings: the search limits for each level, and an optional Dask cluster."""

    states: Count
    memory_mb: Count
    cluster: str | None

    @property
    def budget(self) -> Budget:
        """The solver's limits on states and memory for each level."""
        return Budget(self.states, self.memory_mb)


class Split(Section):
    """The `split` settings: how levels are divided into training, validation and test sets."""

    validation: ProperShare
    test: ProperShare
    folds: Annotated[int, Field(ge=2)] | None
    fold: Annotated[int, Field(ge=0)]
    group_by: str | None = None
    order_by: str | None = None
    order_format: str | None = None
    stratify: bool

    @property
    def test_share(self) -> float:
        """The share of the levels that are for testing, which is one fold if there are folds."""
        return 1 / self.folds if self.folds else self.test

    @model_validator(mode="after")
    def _is_possible(self) -> Self:
        if self.validation + self.test_share >= 1:
            raise ValueError("validation and test leave no rows for training")
        if self.fold >= (self.folds or 1):
            raise ValueError("fold counts from 0, and must be below split.folds")
        if self.order_by and self.folds:
            raise ValueError("order_by holds out the newest rows, so it can't go with folds")
        return self


class Augment(Section):
    """The `augment` settings: which levels to add to the training set, or drop from it."""

    symmetry: Literal["none", "mirror", "full"]
    synthetic_unsolvables: Share
    near_misses: Share
    mined_levels: Annotated[int, Field(ge=0)] | None
    mined_edits: Annotated[float, Field(ge=0)]
    drop_prefiltered: bool


class Threshold(Section):
    """The `threshold` settings: how decision thresholds are tuned. With no `max_fpr`, the run chooses one itself."""

    rule: Literal["post", "guaranteed"]
    max_fpr: ProperShare | None
    joint: bool = False
    confidence: ProperShare = 0.95
    calibration_share: ProperShare = 0.2

    @model_validator(mode="after")
    def _guarantees_something(self) -> Self:
        if self.rule == "guaranteed" and self.max_fpr is None:
            raise ValueError("a guarantee needs a number for threshold.max_fpr")
        return self


class Choices(Section):
    """The explicit list of values that a hyperparameter search may try for one parameter."""

    choices: Annotated[list[Any], Field(min_length=1)]


def _as_choices(values: Any) -> Any:
    """Parse a hyperparameter's search space: a list of two numbers is a range, and any other list becomes choices."""
    is_range = isinstance(values, list) and [type(value) in (int, float) for value in values] == [True, True]
    return {"choices": values} if isinstance(values, list) and not is_range else values


SearchRange = Annotated[tuple[StrictInt, StrictInt] | tuple[float, float] | Choices, BeforeValidator(_as_choices)]


class Member(BaseModel):
    """One model of the ensemble. Any other key is a hyperparameter, and is checked against the model's fields."""

    model_config = ConfigDict(frozen=True, extra="allow", serialize_by_alias=True)

    target: str = Field(alias="_target_")
    oversample: bool = False
    stream: bool | Literal["auto"] = False  # `auto` is true if the run can make levels like its data
    search: dict[str, SearchRange] = {}

    @property
    def spec(self) -> dict[str, Any]:
        """The dict to build the model from: its class path under `_target_`, and its hyperparameters."""
        return {TARGET: self.target, **(self.model_extra or {})}

    def build(self, **overrides: Any) -> Any:
        """Return a new, untrained model."""
        return build(self.spec, **overrides)

    @model_validator(mode="after")
    def _can_be_built(self) -> Self:
        self.build()
        for name, space in self.search.items():
            for value in space.choices if isinstance(space, Choices) else space:
                self.build(**{name: value})
            if not isinstance(space, Choices) and space[0] > space[1]:
                raise ValueError(f"search.{name} must be [low, high]")
        return self


class Search(Section):
    """The `search` settings: the number of hyperparameter search trials."""

    trials: Annotated[int, Field(ge=0)]


class TimeBudget(Section):
    """The `budget` settings: the run's time budget in minutes, and the share of it for training neural networks."""

    minutes: PositiveFloat | None = None
    network_share: Annotated[float, Field(gt=0, le=1)] = 1.0  # the rest is left for the other stages

    @property
    def network_minutes(self) -> float:
        """The total minutes allowed for training neural networks, or infinity if there is no time budget."""
        return self.minutes * self.network_share if self.minutes else math.inf

    @property
    def levels(self) -> int | None:
        """The number of levels that suits the time budget, used if `data.levels` is null. None with no budget."""
        if self.minutes is None:
            return None
        return min(max(round(_LEVELS_A_MINUTE * self.minutes), _FEWEST_BUDGETED_LEVELS), _MOST_BUDGETED_LEVELS)


class ReportSettings(Section):
    """The `report` settings: whether to draw plots, and whether to time the model against the solver."""

    solver_race: bool
    plots: bool = True


class Tracking(Section):
    """The `tracking` settings: the MLflow store, experiment and group that the run is logged to."""

    uri: str | None
    experiment: Annotated[str, Field(min_length=1)]
    group: str | None
    label: str | None = None  # added to the names of the MLflow runs


class CacheSettings(Section):
    """The `cache` settings: whether results are cached on disk between runs, where, and up to what size."""

    enabled: bool = True
    dir: str = ".cache/echochess"
    max_gb: PositiveFloat = 5
