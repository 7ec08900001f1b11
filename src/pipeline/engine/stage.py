"""A stage is a function with a contract: the settings and files that it may use. Its cache key is made from those."""

import uuid
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from operator import attrgetter
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, Literal, NamedTuple

from pydantic_core import to_jsonable_python

from ...errors import DataError
from ...features.sets import find_features
from ...game.generator import Generator
from ...runtime.files import digest, file_digest
from ...runtime.progress import recorded, say
from ..config.schema import RunSettings
from ..config.targets import targets_in
from . import layout
from .artifact import Artifact, ContractError, Files
from .cache import Cache, Work
from .fingerprint import Source, environment_digest

FILE_KEYS = ("data.path", "data.extra_path")

_PROBE_LEVELS = 256


@dataclass(frozen=True)
class Stage:
    """One step of a run, with its contract. The `stage` decorator makes one."""

    function: Callable[[Any, Files], None]
    settings: Sequence[str] | Literal["all"]
    resources: Sequence[str]
    inputs: Sequence[Artifact]
    outputs: Sequence[Artifact]
    cached: bool
    is_idle: Callable[[Any], bool]

    @property
    def name(self) -> str:
        """The name of its function."""
        return self.function.__name__

    def run(self, config: RunSettings, root: Path, heading: str | None = None) -> None:
        """Do the stage's work in `root`, unless it has been done there or is in the cache. Say `heading` first."""
        for key in FILE_KEYS:
            if key in self.settings:
                self._protect(attrgetter(key)(config), root)
        source = Source.on_disk()
        # A user's feature code may open any file, so no key can stand for what it computes.
        runs_users_code = "features" in self.settings and feature_modules(config)
        work = self._work(config, root, source) if self.cached and not runs_users_code else None
        cache = Cache.of(config.cache)
        recalled = cache.recall(work) if work else None
        if recalled is not None:
            if heading:
                say("\n".join([f"{heading}: reused", *recalled]))
            return

        if heading:
            say(heading)
        allowed = config if self.settings == "all" else _Declared(self, config)
        with recorded() as messages:
            self.function(allowed, Files(self.name, root, self.inputs, self.outputs))
        if work and source.is_running():
            cache.keep(work, messages)

    def setting_values(self, config: RunSettings) -> dict[str, Any]:
        """Return the declared settings, as JSON. A level file stands for its name and content, wherever it is."""
        keys = type(config).model_fields if self.settings == "all" else self.settings
        values = {key: to_jsonable_python(attrgetter(key)(config)) for key in keys}
        values |= {key: file_identity(Path(values[key]).expanduser()) for key in FILE_KEYS if values.get(key)}
        if "features" in values:
            values["features"] = feature_identity(values["features"])
        return values

    def _work(self, config: RunSettings, root: Path, source: Source) -> Work:
        inputs = content_digest(root, self.inputs)
        key = digest(self.name, self.setting_values(config), inputs, source.digest, environment_digest())
        return Work(key, root, self.outputs, root / layout.RECEIPTS / f"{self.name}.json")

    def _protect(self, source: str | None, root: Path) -> None:
        written = {path.resolve() for artifact in self.outputs for path in artifact.contents(root)}
        if source and Path(source).expanduser().resolve() in written:
            raise DataError(f"this run would overwrite {source}; choose another output_dir")


def stage(
    *,
    settings: Sequence[str] | Literal["all"] = (),
    resources: Sequence[str] = (),
    inputs: Sequence[Artifact] = (),
    outputs: Sequence[Artifact],
    cached: bool = True,
    is_idle: Callable[[Any], bool] = lambda _config: False,
) -> Callable[[Callable[[Any, Files], None]], Stage]:
    """Declare a stage. `settings` are config keys that shape its outputs; `resources` only say where or how fast.

    A stage that `is_idle` for a config only hands its input on, and the run doesn't mention it.
    """
    return lambda function: Stage(function, settings, resources, inputs, outputs, cached, is_idle)


def content_digest(root: Path, artifacts: Iterable[Artifact]) -> str:
    """Return a digest of the names and the content of these artifacts' files."""
    paths = [path for artifact in artifacts for path in artifact.contents(root)]
    return digest([(path.relative_to(root).as_posix(), file_digest(path)) for path in paths])


def feature_modules(config: Any) -> list[str]:
    """Return the module of the config's feature set, if that is a user's own."""
    source = find_features(config.features).source if hasattr(config, "features") else None
    return [source.rpartition(".")[0]] if source else []


def named_modules(config: RunSettings) -> list[str]:
    """Return the modules of the config's `_target_`s and of its feature set."""
    return [*(module for module, _ in targets_in(config.model_dump())), *feature_modules(config)]


def feature_identity(name: str) -> str:
    """Identify a feature set. A user's may be made anew under one name, so what it computes counts too."""
    features = find_features(name)
    if not features.source:
        return name
    probe = features.table(Generator().generate(_PROBE_LEVELS, seed=0))
    return digest(name, features.name, features.version, features.columns, probe)


def level_files(config: RunSettings) -> list[Path]:
    """Return the user's files that a run reads."""
    settings = config.deciding_settings()
    return [Path(settings[key]).expanduser() for key in FILE_KEYS if settings.get(key)]


def file_identity(path: Path) -> list[str]:
    """Return the name and the content of a file or a folder."""
    if path.is_dir():
        return [path.name, content_digest(path, [Artifact(".", ("**/*",))])]
    # A pipe can be read only once, and a missing file is for the stage to report.
    return [path.name, file_digest(path) if path.is_file() else uuid.uuid4().hex]


class _Declared:
    """The config, or a section of it, with only the keys that a stage has declared."""

    def __init__(self, stage: Stage, section: Any, prefix: str = "") -> None:
        self._stage = stage
        self._section = section
        self._prefix = prefix

    def __getattr__(self, name: str) -> Any:
        key = self._prefix + name
        declared = [*self._stage.settings, *self._stage.resources]
        if key in declared:
            return getattr(self._section, name)
        if any(other.startswith(f"{key}.") for other in declared):
            return _Declared(self._stage, getattr(self._section, name), f"{key}.")
        raise ContractError(f"the {self._stage.name} stage uses the setting {key}, which it does not declare")


class Plan(NamedTuple):
    """Everything is named as module:function, so that a process imports only what it runs."""

    role: str  # the tag that marks its runs in MLflow
    steps: tuple[str, ...]
    summary: str  # turns the report into the lines that the run prints
    check: str | None = None  # takes the config, and refuses what would fail only after a long time

    @property
    def names(self) -> list[str]:
        """The names of its stages, in order."""
        return [step.partition(":")[2] for step in self.steps]

    def stage(self, name: str) -> Stage:
        """Import the stage of this name."""
        found: Stage = resolve_name(self.steps[self.names.index(name)])
        return found

    def stages(self) -> list[Stage]:
        """Import all its stages."""
        return [self.stage(name) for name in self.names]

    def check_config(self, config: RunSettings) -> None:
        """Call its `check`, if it has one."""
        if self.check:
            resolve_name(self.check)(config)

    def run(
        self, config: RunSettings, root: Path, until: str | None = None, between: Callable[[], None] = lambda: None
    ) -> None:
        """Run the stages in order, up to and including `until`. `between` is called before each."""
        stages = self.stages()[: self.names.index(until) + 1 if until else None]
        shown = [stage.name for stage in stages if not stage.is_idle(config)]
        self.check_config(config)
        for stage in stages:
            between()
            heading = f"[{shown.index(stage.name) + 1}/{len(shown)}] {stage.name}" if stage.name in shown else None
            stage.run(config, root, heading)
