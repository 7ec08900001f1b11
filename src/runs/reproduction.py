"""Retrains a saved model from its recorded settings, with no cache, and compares the two models' predictions."""

import inspect
import sys
from collections.abc import Iterator
from contextlib import redirect_stdout, suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from ..bundle.manifest import Manifest
from ..bundle.predictor import Bundle, load_bundle
from ..data.io.formats import TABLE_SUFFIXES
from ..data.io.reader import FEN_COLUMN
from ..errors import BundleError, ConfigError, DataError, TrackingError
from ..game.fen import parse_fens
from ..models.base import Model
from ..pipeline import layout
from ..pipeline.config.building import resolve, targets_in
from ..pipeline.config.schema import FILE_KEYS, Config, check_config
from ..pipeline.run import run_steps
from ..pipeline.steps.ingest import data_hash_of
from ..pipeline.tracking.finding import find_run
from ..pipeline.tracking.logged_runs import LoggedRun
from ..pipeline.tracking.store import connected
from ..pipeline.versions import code_version
from ..pipeline.workspace import Workspace
from ..runtime.files import file_digest
from ..runtime.progress import say

_NEW_LEVELS = 20_000
_MOST_OWN_LEVELS = 100_000
_SEED = 11 * 2**32  # above every stream that a run draws from
_TOLERANCE = 1e-4
_SEARCHED = ("*", "data/**/*", "outputs/dataframes/*")
_HELPERS = ("make_pipeline", "make_union", "make_column_transformer")
_CATBOOST = (("catboost", "CatBoostClassifier"), ("catboost.core", "CatBoostClassifier"))  # it is no BaseEstimator
_OUTSIDE_MLFLOW = {"output_dir": None, "tracking": {"uri": None, "experiment": "none", "group": None}}


class Reproduction(NamedTuple):
    """How a retrained model's predictions compare with the original's."""

    levels: int
    flipped: int  # levels that they decide differently
    drift: float  # the largest difference in score
    causes: list[str]  # what may explain a difference

    @property
    def matches(self) -> bool:
        """Whether the two models make the same decisions, and give the same scores to within rounding."""
        return not self.flipped and self.drift <= _TOLERANCE


def recorded_settings(manifest: Manifest, name: str, uri: str | None) -> dict[str, Any]:
    """Return a saved model's training settings, with the full data paths from its MLflow run if that is found."""
    settings = manifest.config
    if settings is None:
        raise BundleError("a bundle from before format 3 has no config; reproduce it with the release that made it")
    paths = [key for key in FILE_KEYS if settings["data"].get(key)]
    if paths:
        with suppress(TrackingError), connected(uri) as store:
            logged = LoggedRun(store, find_run(store, name)).settings
            return settings | {"data": settings["data"] | {key: logged["data"][key] for key in paths}}
    return settings


def reproduce(old: Bundle, settings: dict[str, Any], root: Path, data: Path | None, trust: bool) -> Reproduction:
    """Retrain the model `old` in the folder `root`, without MLflow, and compare the two models' predictions.

    `data` is the level file that it was trained on, for when that can't be found by its hash.
    """
    if not trust:
        _refuse_other_code(settings, old.manifest)
    no_plots = {"plots": False, "solver_race": False}
    changes = {"cache": {"enabled": False}, "report": no_plots, "replay": old.manifest.fits or {}}
    try:
        config = check_config(settings | _OUTSIDE_MLFLOW | changes, Config)
    except ConfigError as error:
        raise ConfigError(
            f"this release can't run the settings of version {old.manifest.code_version}:\n{error}"
        ) from error
    if config.data.levels_path:
        table = str(_table_of_levels(Path(config.data.levels_path).expanduser(), data))
        config = config.model_copy(update={"data": config.data.model_copy(update={"levels_path": table})})
    if config.rule_set.version != old.rules.version:
        raise ConfigError(
            f"it was trained under version {old.rules.version} of its rules, which are now {config.rule_set}"
        )
    if config.data.path:
        path = _level_file(config, old.manifest, data)
        say(f"Training again on {path}")
        config = config.model_copy(update={"data": config.data.model_copy(update={"path": str(path)})})
    elif data:
        raise ConfigError("this model was trained on generated levels, so it takes no --data")
    with redirect_stdout(sys.stderr):  # the run's own result is only progress here
        run_steps(config, Workspace(root, config.cache))

    new = load_bundle(root / layout.BUNDLE, old.scorer.features)
    own = parse_fens(pd.read_csv(root / layout.SCORES, nrows=_MOST_OWN_LEVELS)[FEN_COLUMN].tolist(), new.rules).boards
    boards = np.concatenate([own, new.generator.generate(_NEW_LEVELS, _SEED)])
    before, after = old.judge(boards), new.judge(boards)
    flipped = int(np.count_nonzero(before.decision.accepted != after.decision.accepted))
    drift = float(np.abs(before.decision.score - after.decision.score).max())
    if old.target.learns_from_plays:
        drift = max(drift, float(np.abs(old.probability(before) - new.probability(after)).max()))
    return Reproduction(len(boards), flipped, drift, list(_causes(config, old.manifest, new.manifest)))


def _refuse_other_code(settings: dict[str, Any], manifest: Manifest) -> None:
    """Raise if the settings would call anything but a model class, as an untrusted `_target_` can name any function."""
    if settings["features"] != (manifest.feature_set.source or manifest.feature_set.name):
        raise BundleError("the bundle's config names other features than its manifest does")
    if "." in (rules := str(settings.get("rules"))):
        raise ConfigError(f"training it would import the rules {rules}. To allow that, add --trust")
    for module, name in targets_in(settings):
        try:
            target = resolve(f"{module}.{name}")
        except ValueError as error:
            raise ConfigError(str(error)) from error
        is_model = inspect.isclass(target) and issubclass(target, (Model, BaseEstimator))
        is_helper = module.partition(".")[0] in ("sklearn", "imblearn") and name in _HELPERS
        if not (is_model or is_helper or (module, name) in _CATBOOST):
            raise ConfigError(f"training it would call {module}.{name}, which is no model. To allow that, add --trust")


def _table_of_levels(recorded: Path, log: Path | None) -> Path:
    """Find `data.levels_path` by its name. The hash of the log's attempts then shows whether it is the same table."""
    beside_the_log = [log.with_name(recorded.name)] if log else []
    nearby = [path for pattern in _SEARCHED for path in sorted(Path().glob(pattern)) if path.name == recorded.name]
    for path in [*beside_the_log, recorded, *nearby]:
        if path.exists():
            return path
    raise DataError(f"its levels were in {recorded.name}. Put that file in this folder, under data/, or beside --data")


def _level_file(config: Config, manifest: Manifest, given: Path | None) -> Path:
    recorded = Path(config.data.path or "").expanduser()
    if given:
        if not _holds_the_levels(given, config, manifest):
            raise DataError(f"{given} doesn't hold the rows of {recorded.name}, with their labels and in their order")
        return given
    nearby = [path for pattern in _SEARCHED for path in sorted(Path().glob(pattern))]
    tables = [path for path in nearby if path.is_file() and {*path.suffixes} & {*TABLE_SUFFIXES, recorded.suffix}]
    for path in [recorded, *(path for path in nearby if path.name == recorded.name)]:
        with suppress(DataError):
            if _holds_the_levels(path, config, manifest):
                return path
    for path in tables:
        if file_digest(path) == manifest.training.get("file_sha256"):
            return path
    raise DataError(
        f"it was trained on {recorded.name}, and no file in this folder or under data/ has those rows. "
        "Pass the file with --data"
    )


def _holds_the_levels(path: Path, config: Config, manifest: Manifest) -> bool:
    return data_hash_of(path, config) == manifest.data_hash


def _causes(config: Config, old: Manifest, new: Manifest) -> Iterator[str]:
    if old.data_hash != new.data_hash:
        yield "The levels or their labels came out differently."
    checksums = {member.name: member.sha256 for member in new.members}
    if changed := [member.name for member in old.members if checksums.get(member.name) != member.sha256]:
        yield f"These members came out differently: {', '.join(changed)}."
    has_network = any(member.build().is_network for member in config.members.values())
    if config.budget.minutes and has_network and old.fits is None:
        yield "Its networks trained by the clock, and the release that made it didn't record how far they got."
    if old.code_version != code_version():
        yield f"It was trained by version {old.code_version}, and this is {code_version()}."
    yield "Other versions of the libraries, another device or a change in your own code can also do this."
