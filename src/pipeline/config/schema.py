"""The config's schema. It is checked once, on entry; the values themselves live in conf/."""

import math
from dataclasses import replace
from typing import Annotated, Any, Literal, Self, TypeVar, get_type_hints

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PositiveFloat,
    StrictInt,
    TypeAdapter,
    ValidationError,
    field_validator,
    model_validator,
)

from ...data.corrections import MAX_DISPUTED_SHARE, LabelMode
from ...data.io.decoding import MAX_LINES
from ...data.lookalikes import Method
from ...data.resampling import Resampler
from ...ensemble.prefilter import Prefilter
from ...ensemble.voting import Rule
from ...errors import ConfigError
from ...features.sets import find_features
from ...game.generator import DEFAULT_PRESET, Generator
from ...game.presets import makes_the_same, preset
from ...game.solver.api import Budget
from ...models.base import Model
from ...models.clock import FitRecord
from .targets import TARGET, build, refuse_unknown

Count = Annotated[int, Field(ge=1)]
Seed = Annotated[int, Field(ge=0, lt=2**32)]
Share = Annotated[float, Field(ge=0, le=1)]
ProperShare = Annotated[float, Field(gt=0, lt=1)]
Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]+$")]

REPEAT_KEYS = ("seed", "split.fold")  # runs that differ only in these are repeats of one recipe

_OPERATIONAL_KEYS = ("output_dir", "tracking", "overrides", "cache", "threads", "workers", "memory_gb", "replay")
_NARROWED_SECTIONS = {"data", "budget"}  # of which a study's schema has only some keys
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
    """The keys under `data`, as far as every run has them."""

    path: str | None
    seed: Seed


class Data(DataSource):
    """The keys under `data`."""

    levels: Annotated[int, Field(ge=1, lt=MAX_LINES)]  # they are read back like any other file
    labels: LabelMode | None
    fen_column: str | None
    label_column: str | None
    max_reject_share: Share
    max_disputed_share: Share = MAX_DISPUTED_SHARE
    fresh_levels: Annotated[int, Field(ge=0)] | None = None
    lookalikes: Method | Literal["none"] = "auto"

    @property
    def has_lookalikes(self) -> bool:
        """Whether the run makes more levels from the rows of a file."""
        return self.path is not None and self.lookalikes != "none"

    @property
    def can_stream(self) -> bool:
        """Whether the run can make any number of levels like its data."""
        return self.is_generated or self.has_lookalikes

    @property
    def is_generated(self) -> bool:
        """Whether the run makes its own levels."""
        return self.path is None


class Solver(Section):
    """The keys under `solver`."""

    states: Count
    memory_mb: Count
    cluster: str | None

    @property
    def budget(self) -> Budget:
        """The budget for each level's search."""
        return Budget(self.states, self.memory_mb)


class Split(Section):
    """The keys under `split`."""

    validation: ProperShare
    test: ProperShare
    folds: Annotated[int, Field(ge=2)] | None
    fold: Annotated[int, Field(ge=0)]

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
        return self


class Augment(Section):
    """The keys under `augment`."""

    symmetry: Literal["none", "mirror", "full"]
    synthetic_unsolvables: Share
    near_misses: Share
    mined_levels: Annotated[int, Field(ge=0)] | None
    mined_edits: Annotated[float, Field(ge=0)] = 0
    drop_prefiltered: bool = False


class Threshold(Section):
    """The keys under `threshold`. With no `max_fpr`, the run chooses its cap."""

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
    """The values that a search may try."""

    choices: Annotated[list[Any], Field(min_length=1)]


def _as_choices(values: Any) -> Any:
    """A list that isn't two numbers can't be a range."""
    is_range = isinstance(values, list) and [type(value) in (int, float) for value in values] == [True, True]
    return {"choices": values} if isinstance(values, list) and not is_range else values


SearchRange = Annotated[tuple[StrictInt, StrictInt] | tuple[float, float] | Choices, BeforeValidator(_as_choices)]


class Member(BaseModel):
    """Any other key is a hyperparameter, and is checked against the model's own fields."""

    model_config = ConfigDict(frozen=True, extra="allow", serialize_by_alias=True)

    target: str = Field(alias="_target_")
    oversample: bool = False
    stream: bool | Literal["auto", "hard"] = False  # `auto` is true if the run can make levels like its data
    search: dict[str, SearchRange] = {}

    @property
    def spec(self) -> dict[str, Any]:
        """`_target_` and the hyperparameters."""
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
    """The keys under `search`."""

    trials: Annotated[int, Field(ge=0)]


class TimeBudget(Section):
    """The keys under `budget`."""

    minutes: PositiveFloat | None = None
    network_share: Annotated[float, Field(gt=0, le=1)] = 1.0  # the rest is left for the other stages

    @property
    def network_minutes(self) -> float:
        """The minutes in which all the networks train."""
        return self.minutes * self.network_share if self.minutes else math.inf

    @property
    def levels(self) -> int | None:
        """How many levels the minutes allow for, which is what `data.levels=null` takes."""
        if self.minutes is None:
            return None
        return min(max(round(_LEVELS_A_MINUTE * self.minutes), _FEWEST_BUDGETED_LEVELS), _MOST_BUDGETED_LEVELS)


class ReportSettings(Section):
    """The keys under `report`."""

    solver_race: bool
    plots: bool = True


class Tracking(Section):
    """The keys under `tracking`."""

    uri: str | None
    experiment: Annotated[str, Field(min_length=1)]
    group: str | None
    label: str | None = None  # added to the names of the MLflow runs


class CacheSettings(Section):
    """The keys under `cache`."""

    enabled: bool = True
    dir: str = ".cache/echochess"
    max_gb: PositiveFloat = 5


class RunSettings(Section):
    """What every run has, whatever it trains."""

    name: Annotated[str, Field(min_length=1, max_length=100)]
    seed: Seed
    output_dir: str | None
    threads: Count | None
    device: Annotated[str, Field(pattern=r"^(auto|cpu|(cuda|mps|xpu)(:\d+)?)$")]
    data: DataSource
    tracking: Tracking
    cache: CacheSettings = CacheSettings()
    overrides: tuple[str, ...] = ()  # as the user typed them

    def deciding_settings(self) -> dict[str, Any]:
        """Return the settings that decide the result, by their dotted keys."""
        settings = flat(self.model_dump(mode="json"))
        return {key: value for key, value in settings.items() if decides_the_result(key)}

    @classmethod
    def has_key(cls, key: str) -> bool:
        """Return whether a dotted key is one of this schema's."""
        section, _, rest = key.partition(".")
        if section in _NARROWED_SECTIONS and rest:
            return rest in get_type_hints(cls)[section].model_fields
        return section in cls.model_fields

    @classmethod
    def own_keys(cls, values: dict[str, Any]) -> dict[str, Any]:
        """Return the values, less the keys that this schema doesn't have."""
        own = {key: value for key, value in values.items() if cls.has_key(key)}
        for section in own.keys() & _NARROWED_SECTIONS:
            own[section] = {key: value for key, value in own[section].items() if cls.has_key(f"{section}.{key}")}
        return own


class Config(RunSettings):
    """An Echo Chess run."""

    data: Data
    workers: Count | None = None
    memory_gb: PositiveFloat | None = None
    generator: Generator
    solver: Solver
    split: Split
    augment: Augment
    features: str
    resampler: Resampler
    members: Annotated[dict[Name, Member], Field(min_length=1)]
    search: Search
    budget: TimeBudget = TimeBudget()
    prefilter: Prefilter
    threshold: Threshold
    voting: Rule
    report: ReportSettings
    replay: dict[str, FitRecord] = {}  # by member; `reproduce` takes it from the bundle

    @model_validator(mode="before")
    @classmethod
    def _sizes_the_data_by_the_budget(cls, values: Any) -> Any:
        """Fresh and mined levels follow `data.levels`, so this makes every stage's time follow the budget."""
        data = values.get("data")
        if not isinstance(data, dict) or data.get("levels") is not None:
            return values
        levels = TimeBudget.model_validate(values.get("budget", {})).levels
        if levels is None:
            raise ValueError("data.levels=null is sized by budget.minutes, so one of the two needs a number")
        return values | {"data": data | {"levels": levels}}

    @field_validator("generator", mode="before")
    @classmethod
    def _generator_has_no_typo(cls, values: Any) -> Any:
        refuse_unknown(values if isinstance(values, dict) else (), Generator.__dataclass_fields__)
        return values

    @field_validator("generator")
    @classmethod
    def _changes_replace_the_default_mix(cls, generator: Generator) -> Generator:
        """Most parts of the mix have their own keys, so `generator.shapes=4x4` would else change only a few levels."""
        default = preset(DEFAULT_PRESET)
        is_changed = generator.mix == default.mix and not makes_the_same(generator, default)
        return replace(generator, mix={}) if is_changed else generator

    @field_validator("features")
    @classmethod
    def _is_a_feature_set(cls, name: str) -> str:
        features = find_features(name)
        if features.source:  # so that a mistake in it shows before any long stage
            features.table(Generator().generate(2, seed=0))
        return name

    @model_validator(mode="after")
    def _members_are_models(self) -> Self:
        for name, member in self.members.items():
            if not isinstance(member.build(), Model):
                raise ValueError(f"members.{name}: {member.target} is not a subclass of Model")
            if member.oversample and member.build().needs_real_boards and self.resampler not in ("none", "random"):
                raise ValueError(f"{name} learns from boards, which {self.resampler} can't make; use resampler=random")
            if member.stream and not member.build().is_network:
                raise ValueError(f"members.{name}: only a network can train on a stream")
        return self

    @classmethod
    def part(cls, values: dict[str, Any]) -> Self:
        """Some keys of a config that has passed the check, read back from JSON."""
        types = get_type_hints(cls)
        return cls.model_construct(**{key: TypeAdapter(types[key]).validate_python(values[key]) for key in values})


S = TypeVar("S", bound=RunSettings)


def decides_the_result(key: str) -> bool:
    """Return whether a dotted key says what to train, and not just where or how fast."""
    return key.partition(".")[0] not in _OPERATIONAL_KEYS


def flat(tree: Any, prefix: str = "") -> dict[str, Any]:
    """Flatten nested keys by joining them with dots."""
    leaves: dict[str, Any] = {}
    for key, value in tree.items():
        leaves |= flat(value, f"{prefix}{key}.") if isinstance(value, dict) else {f"{prefix}{key}": value}
    return leaves


def check_config(values: Any, schema: type[S]) -> S:
    """Check values against a schema, or raise `ConfigError` with a line for each fault."""
    try:
        return schema.model_validate(values)
    except ValidationError as error:
        raise ConfigError("\n".join(map(_explain, error.errors()))) from error


def _explain(fault: Any) -> str:
    place = ".".join(map(str, fault["loc"])) or "config"
    if fault["type"] == "value_error":
        return f"{place}: {fault['ctx']['error']}"
    return f"{place}: {fault['msg']}" + ("" if fault["type"] == "missing" else f", not {fault['input']!r}")
