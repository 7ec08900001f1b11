"""The config's schema. It is checked once, on entry; the values themselves live in conf/."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Self, TypeVar, get_type_hints

from pydantic import Field, PositiveFloat, ValidationError, ValidationInfo, field_validator, model_validator

from ...data.labelling import Labeller
from ...data.resampling import Resampler
from ...data.shards import NO_STORE, ShardStore
from ...ensemble.prefilter import Prefilter
from ...ensemble.voting import Rule
from ...errors import ConfigError
from ...features.sets import find_features
from ...features.views import PLAY
from ...game.generator import DEFAULT_PRESET, Generator
from ...game.presets import makes_the_same, preset
from ...game.variants.rule_set import UNKNOWN, RuleSet, find_rules
from ...models.base import Model
from ...models.clock import FitRecord
from .building import refuse_unknown, targets_in
from .sections import (
    Augment,
    CacheSettings,
    Count,
    Data,
    DataSource,
    Member,
    Name,
    ReportSettings,
    Search,
    Section,
    Seed,
    Solver,
    Split,
    Threshold,
    TimeBudget,
    Tracking,
)

REPEAT_KEYS = ("seed", "split.fold")  # runs that differ only in these are repeats of one recipe

_OPERATIONAL_KEYS = ("output_dir", "tracking", "overrides", "cache", "threads", "workers", "memory_gb", "replay")
_NARROWED_SECTIONS = {"data", "budget"}  # of which a study's schema has only some keys

FILE_KEYS = ("path", "extra_path", "levels_path")  # the `data` settings that name a file


class RunSettings(Section):
    """The settings that every run has, whether it trains an Echo Chess model or a study's."""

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
        """Return the settings that affect the trained model, by dotted key. Output paths and the like are left out."""
        settings = flat(self.model_dump(mode="json"))
        return {key: value for key, value in settings.items() if decides_the_result(key)}

    def level_files(self) -> list[Path]:
        """Return the user's files that the run reads."""
        settings = self.deciding_settings()
        paths = (settings.get(f"data.{key}") for key in FILE_KEYS)
        return [Path(path).expanduser() for path in paths if path]

    def named_modules(self) -> list[str]:
        """Return the Python modules that the config refers to, for model classes or feature sets."""
        return [module for module, _ in targets_in(self.model_dump())]

    @classmethod
    def has_key(cls, key: str) -> bool:
        """Return whether this schema has a setting with this dotted key, such as "data.seed"."""
        section, _, rest = key.partition(".")
        if section in _NARROWED_SECTIONS and rest:
            return rest in get_type_hints(cls)[section].model_fields
        return section in cls.model_fields

    @classmethod
    def own_keys(cls, values: dict[str, Any]) -> dict[str, Any]:
        """Return a copy of `values` without the keys that this schema doesn't have."""
        own = {key: value for key, value in values.items() if cls.has_key(key)}
        for section in own.keys() & _NARROWED_SECTIONS:
            own[section] = {key: value for key, value in own[section].items() if cls.has_key(f"{section}.{key}")}
        return own


class Config(RunSettings):
    """The full config of an Echo Chess training run."""

    data: Data
    rules: str = "standard"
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
    replay: dict[str, FitRecord] = Field(default_factory=dict)  # by member; `reproduce` takes it from the bundle

    @property
    def rule_set(self) -> RuleSet:
        """The rules that `rules` names."""
        return find_rules(self.rules)

    def labeller(self, shards: ShardStore = NO_STORE) -> Labeller:
        """Return a labeller with this run's rules, search budget and cluster."""
        return Labeller(self.solver.budget, cluster=self.solver.cluster, shards=shards, rules=self.rule_set)

    @model_validator(mode="before")
    @classmethod
    def _sizes_the_data_by_the_budget(cls, values: Any) -> Any:
        """If `data.levels` is null, derive it from `budget.minutes`. The numbers of added levels then scale with it."""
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
        """Clear the default `generator.mix` if the user has changed any other generator setting.

        Most parts of the mix have their own settings, so `generator.shapes=4x4` would otherwise affect few levels.
        """
        default = preset(DEFAULT_PRESET)
        is_changed = generator.mix == default.mix and not makes_the_same(generator, default)
        return replace(generator, mix={}) if is_changed else generator

    @field_validator("generator")
    @classmethod
    def _generator_follows_the_rules(cls, generator: Generator, info: ValidationInfo) -> Generator:
        return generator.under(find_rules(info.data["rules"]))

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

    @model_validator(mode="after")
    def _suits_its_rules(self) -> Self:
        rules = self.rule_set
        if self.data.target == "win_rate":
            rules.require_standard("a win-rate model")
        for name, member in self.members.items():
            if member.build().view == PLAY:
                rules.require_standard("the player")
            if member.stream is True:
                rules.require_standard(f"members.{name}.stream")
        if self.prefilter != "none":
            rules.require_standard(f"prefilter={self.prefilter}")
        if self.features == "measures":
            rules.require_standard("features=measures")
        if rules == UNKNOWN and (self.data.is_generated or self.data.labels != "given" or self.report.solver_race):
            raise ValueError(
                "rules=unknown can't search, so it learns from a file's labels as they are. "
                "Set data.path=FILE, and leave data.labels and report.solver_race alone"
            )
        return self

    @model_validator(mode="after")
    def _suits_its_target(self) -> Self:
        data = self.data
        if data.is_generated and (data.target == "win_rate" or self.split.group_by or self.split.order_by):
            need = (
                "a win rate is learned from a play log"
                if data.target == "win_rate"
                else "a split by column needs a file"
            )
            raise ValueError(f"{need}; name one with data.path=FILE")
        if data.target == "solvability":
            if self.prefilter == "solver":
                raise ValueError("prefilter=solver gives the verdict away; it is for win rates")
            if self.rule_set.is_standard and find_features(self.features).uses_the_solver:
                raise ValueError(f"features={self.features} runs the solver, which gives the verdict away")
            return self
        if self.prefilter != "solver" or self.threshold.rule == "guaranteed" or data.labels not in (None, "correct"):
            raise ValueError(
                "a win rate needs prefilter=solver, and no guarantee or data.labels; use +experiment=win_rate"
            )
        for name, member in self.members.items():
            if member.stream not in (False, "auto") or member.build().view == PLAY:
                raise ValueError(f"members.{name} learns from the solver, so it can't learn a win rate")
        return self

    def named_modules(self) -> list[str]:
        own_features = find_features(self.features).source or ""
        own_modules = filter(None, [own_features.rpartition(".")[0], self.rule_set.own_module])
        return [*super().named_modules(), *own_modules]


S = TypeVar("S", bound=RunSettings)


def key_of(override: str) -> str:
    """Return an override's key, such as "data.path" for "++data.path=x"."""
    return override.partition("=")[0].lstrip("+~")


def decides_the_result(key: str) -> bool:
    """Return whether a dotted config key affects the trained model, not just where or how fast the run works."""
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
