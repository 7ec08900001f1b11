"""The config's schema. It is checked once, on entry; the values themselves live in conf/."""

import dataclasses
from collections.abc import Iterable
from pkgutil import resolve_name
from typing import Annotated, Any, Literal, Self, TypeVar, get_type_hints

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PositiveFloat,
    TypeAdapter,
    ValidationError,
    field_validator,
    model_validator,
)

from ..data.resampling import Resampler
from ..ensemble.prefilter import Prefilter
from ..ensemble.voting import Rule
from ..errors import ConfigError, hint
from ..features.sets import FEATURE_SETS
from ..game.generator import Generator
from ..game.solver.api import Budget

Count = Annotated[int, Field(ge=1)]
Seed = Annotated[int, Field(ge=0, lt=2**32)]
Share = Annotated[float, Field(ge=0, le=1)]
ProperShare = Annotated[float, Field(gt=0, lt=1)]
Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]+$")]


def _refuse_unknown(keys: Iterable[str], known: Iterable[str]) -> None:
    known = list(known)
    for key in keys:
        if key not in known:
            raise ValueError(f"unknown key {key!r}. {hint(str(key), known)}")


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _has_no_typo(cls, values: Any) -> Any:
        _refuse_unknown(values if isinstance(values, dict) else (), cls.model_fields)
        return values


class Data(Section):
    path: str | None
    levels: Count
    seed: Seed
    labels: Literal["correct", "given", "audit", "solver"] | None
    fen_column: str | None
    label_column: str | None
    max_reject_share: Share
    max_disputed_share: Share = 0.2
    fresh_levels: Annotated[int, Field(ge=0)] | None = None


class Solver(Section):
    states: Count
    memory_mb: Count
    cluster: str | None

    @property
    def budget(self) -> Budget:
        return Budget(self.states, self.memory_mb)


class Split(Section):
    validation: ProperShare
    test: ProperShare
    folds: Annotated[int, Field(ge=2)] | None
    fold: Annotated[int, Field(ge=0)]

    @property
    def test_share(self) -> float:
        return 1 / self.folds if self.folds else self.test

    @model_validator(mode="after")
    def _is_possible(self) -> Self:
        if self.validation + self.test_share >= 1:
            raise ValueError("validation and test leave no rows for training")
        if self.fold >= (self.folds or 1):
            raise ValueError("fold counts from 0, and must be below split.folds")
        return self


class Augment(Section):
    symmetry: Literal["none", "mirror", "full"]
    solution_positions: Share
    synthetic_unsolvables: Share
    near_misses: Share
    mined_levels: Annotated[int, Field(ge=0)] | None


class Threshold(Section):
    rule: Literal["post", "guaranteed"]
    max_fpr: ProperShare | None
    confidence: ProperShare = 0.95
    calibration_share: ProperShare = 0.2

    @model_validator(mode="after")
    def _guarantees_something(self) -> Self:
        if self.rule == "guaranteed" and self.max_fpr is None:
            raise ValueError("a guarantee needs a number for threshold.max_fpr")
        return self


class Choices(Section):
    choices: Annotated[list[Any], Field(min_length=1)]


def _as_choices(values: Any) -> Any:
    """A list that isn't two numbers can't be a range."""
    is_range = isinstance(values, list) and [type(value) in (int, float) for value in values] == [True, True]
    return {"choices": values} if isinstance(values, list) and not is_range else values


SearchRange = Annotated[tuple[int, int] | tuple[float, float] | Choices, BeforeValidator(_as_choices)]


class Member(BaseModel):
    """Any other key is a hyperparameter, and is checked against the model's own fields."""

    model_config = ConfigDict(frozen=True, extra="allow", serialize_by_alias=True)

    target: str = Field(alias="_target_")
    oversample: bool = False
    search: dict[str, SearchRange] = {}

    def build(self, **overrides: Any) -> Any:
        return TypeAdapter(resolve_name(self.target)).validate_python((self.model_extra or {}) | overrides)

    @model_validator(mode="after")
    def _can_be_built(self) -> Self:
        try:
            parameters = [field.name for field in dataclasses.fields(resolve_name(self.target))]
        except (ImportError, AttributeError, TypeError) as error:
            raise ValueError(f"_target_ {self.target!r} is not a model class ({error})") from error
        _refuse_unknown([*(self.model_extra or ()), *self.search], parameters)
        self.build()
        for name, space in self.search.items():
            for value in space.choices if isinstance(space, Choices) else space:
                self.build(**{name: value})
            if not isinstance(space, Choices) and space[0] > space[1]:
                raise ValueError(f"search.{name} must be [low, high]")
        return self


class Search(Section):
    trials: Annotated[int, Field(ge=0)]


class Report(Section):
    solver_race: bool


class Tracking(Section):
    uri: str | None
    experiment: Annotated[str, Field(min_length=1)]
    group: str | None
    label: str | None = None  # added to the names of the MLflow runs


class RunSettings(Section):
    """What every run has, whatever it trains."""

    name: Annotated[str, Field(min_length=1, max_length=100)]
    seed: Seed
    output_dir: str | None
    threads: Count | None
    device: Annotated[str, Field(pattern=r"^(auto|cpu|(cuda|mps|xpu)(:\d+)?)$")]
    data: Data
    tracking: Tracking
    overrides: tuple[str, ...] = ()  # as the user typed them


class TimeBudget(Section):
    minutes: PositiveFloat


class StudyConfig(RunSettings):
    budget: TimeBudget
    study: dict[str, Any]  # `_target_` names a dataclass, and the other keys are its fields

    def build(self) -> Any:
        fields = {key: value for key, value in self.study.items() if key != "_target_"}
        # With a colon, a missing extra is reported as that. With dots, it would pass for a missing attribute.
        target = resolve_name(":".join(self.study["_target_"].rsplit(".", 1)))
        _refuse_unknown(fields, target.__dataclass_fields__)
        return TypeAdapter(target).validate_python(fields)

    @model_validator(mode="after")
    def _can_be_built(self) -> Self:
        self.build()
        return self


class Config(RunSettings):
    generator: Generator
    solver: Solver
    split: Split
    augment: Augment
    features: str
    resampler: Resampler
    members: Annotated[dict[Name, Member], Field(min_length=1)]
    search: Search
    prefilter: Prefilter
    threshold: Threshold
    voting: Rule
    report: Report

    @field_validator("generator", mode="before")
    @classmethod
    def _generator_has_no_typo(cls, values: Any) -> Any:
        _refuse_unknown(values if isinstance(values, dict) else (), Generator.__dataclass_fields__)
        return values

    @field_validator("features")
    @classmethod
    def _is_a_feature_set(cls, name: str) -> str:
        names = {features.name for features in FEATURE_SETS}
        if name not in names:
            raise ValueError(f"unknown feature set {name!r}. {hint(name, names)}")
        return name

    @model_validator(mode="after")
    def _resampler_suits_members(self) -> Self:
        for name, member in self.members.items():
            if member.oversample and member.build().needs_real_boards and self.resampler not in ("none", "random"):
                raise ValueError(f"{name} learns from boards, which {self.resampler} can't make; use resampler=random")
        return self

    @classmethod
    def part(cls, values: dict[str, Any]) -> Self:
        """Some keys of a config that has passed the check, read back from JSON."""
        types = get_type_hints(cls)
        return cls.model_construct(**{key: TypeAdapter(types[key]).validate_python(values[key]) for key in values})

    def only(self, keys: Iterable[str]) -> Self:
        """A copy without the other keys, so that a stage can't use a setting that it hasn't declared."""
        return self.model_construct(**{key: getattr(self, key) for key in keys})


S = TypeVar("S", bound=RunSettings)


def check_config(values: Any, schema: type[S]) -> S:
    try:
        return schema.model_validate(values)
    except ValidationError as error:
        raise ConfigError("\n".join(map(_explain, error.errors()))) from error


def _explain(fault: Any) -> str:
    place = ".".join(map(str, fault["loc"])) or "config"
    if fault["type"] == "value_error":
        return f"{place}: {fault['ctx']['error']}"
    return f"{place}: {fault['msg']}" + ("" if fault["type"] == "missing" else f", not {fault['input']!r}")
