"""Where a run works: its output folder, its cache and its MLflow run."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from ..game.variants.rule_set import RuleSet
from ..runtime.progress import say
from . import layout
from .cache import NO_CACHE, Cache
from .config.sections import CacheSettings

STEPS = ("ingest", "split", "augment", "features", "oversample", "train", "tune", "evaluate", "export", "publish")


@dataclass(frozen=True)
class Workspace:
    """The output folder, cache and MLflow run id that pipeline steps use. None of these affects a step's result."""

    root: Path
    cache_settings: CacheSettings
    run_id: str = ""  # in MLflow; blank if the run is not logged
    check_signals: Callable[[], None] = lambda: None  # raises again if a library has swallowed a Ctrl-C

    @property
    def scratch(self) -> Path:
        """The folder for files that let an interrupted run resume. It is deleted when the run has finished."""
        return self.root / layout.SCRATCH

    @property
    def cache(self) -> Cache:
        """The disk cache that runs share or, if that is disabled, a private one that lets this run resume."""
        settings = self.cache_settings
        folder = Path(settings.dir).expanduser() if settings.enabled else self.scratch / "cache"
        return Cache(folder, settings.max_gb * 2**30)

    def cache_of_labels(self, rules: RuleSet) -> Cache:
        """Return the cache for steps that label levels. It is off for a user's own rules, which may have changed."""
        return NO_CACHE if rules.own_module else self.cache

    def begin(self, step: str) -> None:
        """Tell the user that a step has started."""
        self.check_signals()
        say(f"[{STEPS.index(step) + 1}/{len(STEPS)}] {step}")
