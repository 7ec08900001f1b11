"""Promotion to an alias in MLflow's registry. `evaluation.promotion` has the rule."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import chain
from typing import NamedTuple

import numpy as np
from mlflow.entities import Run
from mlflow.entities.model_registry import ModelVersion

from ...bundle.predictor import Bundle, load_bundle
from ...ensemble.intervals import in_percent, percent
from ...ensemble.metrics import MAIN_METRICS, measure
from ...ensemble.predictions import Target
from ...errors import BundleError, EchoChessError, TrackingError
from ...game.generator import Generator
from ...game.kernels.bits import Words
from ...game.presets import kind_of_levels
from ...game.symmetry import distinct_keys
from ..evaluation.promotion import LevelSet, Trial, hold_trial, new_levels
from .finding import REGISTERED_MODEL, aliases, downloaded_bundle, find_run, registered_version, run_in_store
from .logged_runs import LoggedRun
from .store import Store, connected
from .turns import turn


class Promotion(NamedTuple):
    """What `promote` measured and did."""

    version: str | None  # None if it was refused
    trials: list[Trial]


class _Contender(NamedTuple):
    bundle: Bundle
    logged: LoggedRun | None  # None if its run is in another store

    def seen(self) -> Words:
        if self.bundle.seen is not None:
            return self.bundle.seen
        return self.logged.seen_before_format_4() if self.logged else np.empty(0, np.uint64)

    def generator(self) -> Generator:
        """A bundle from before format 3 doesn't hold its generator, but its run does."""
        if self.bundle.manifest.generator or not self.logged:
            return self.bundle.generator
        return Generator(**self.logged.settings["generator"])

    def file(self) -> str | None:
        """Return the name of the file that it was trained on, if its test rows are at hand."""
        if self.logged and self.logged.settings["data"]["path"]:
            return str(self.logged.report["source"])
        return None

    def own_levels(self, whose: str) -> LevelSet:
        """For a file, its real test rows come first. A generator that was fitted to it only scatters its pieces."""
        if self.bundle.manifest.target == "win_rate":
            if not self.logged:
                raise TrackingError(f"not promoted: {whose} attempts are in another store. Name a play log with --data")
            return LevelSet(f"{whose} test levels ({self.file()})", [self.logged.test_attempts()])
        batches = new_levels(self.generator())
        if self.logged and (file := self.file()):
            return LevelSet(f"{whose} levels (like {file})", chain([self.logged.test_rows()], batches))
        return LevelSet(f"{whose} levels ({kind_of_levels(self.generator())})", batches)


def promote(
    name: str,
    alias: str,
    levels: Callable[[Target], LevelSet] | None = None,
    force: bool = False,
    uri: str | None = None,
    features: Sequence[str] = (),
) -> Promotion:
    """Register a run and give it the alias, if it is shown to be no worse than the alias's holder.

    That is judged on what `levels` gives for its target, or else on the holder's levels and on its own. With `force`,
    nothing is judged.
    """
    if not re.fullmatch(r"[\w-]+", alias) or re.fullmatch(r"(?i)latest|v\d+", alias):
        raise TrackingError(f"{alias!r} can't be an alias: use letters, digits, - and _, and not 'latest' or 'v1'")
    with connected(uri, "write") as store:
        run = find_run(store, name)
        with turn(store, alias):
            held = registered_version(store, f"@{alias}")
            is_holder = held is not None and held.run_id == run.info.run_id
            trials = [] if force or is_holder else _trials(store, run, held, levels, features)
            if any(trial.objections for trial in trials):
                return Promotion(None, trials)
            if not force and aliases(store).get(alias) != (held and str(held.version)):
                raise TrackingError(f"not promoted, because someone moved {alias} meanwhile; try again")
            return Promotion(_register(store, run, alias, force), trials)


def _trials(
    store: Store,
    run: Run,
    held: ModelVersion | None,
    levels: Callable[[Target], LevelSet] | None,
    features: Sequence[str],
) -> list[Trial]:
    candidate = _Contender(_bundle(store, run.info.run_id, features), LoggedRun(store, run))
    holder = _holder(store, held, features) if held else None
    target = candidate.bundle.manifest.target
    if holder and holder.bundle.manifest.target != target:
        raise TrackingError(
            f"not promoted, because it is a {target} model and the holder is a {holder.bundle.manifest.target} model. "
            f"Give it an alias of its own, such as --alias {target}"
        )
    if levels:
        level_sets = [levels(target)]
    elif holder is None:
        level_sets = [candidate.own_levels("its")]
    elif (holder.generator(), holder.file(), candidate.file()) == (candidate.generator(), None, None):
        level_sets = [holder.own_levels("their")]
    else:
        level_sets = [holder.own_levels("the holder's"), candidate.own_levels("the candidate's")]
    seen = distinct_keys(*(each.seen() for each in (candidate, holder) if each))
    return [hold_trial(candidate.bundle, holder.bundle if holder else None, each, seen) for each in level_sets]


def _holder(store: Store, version: ModelVersion, features: Sequence[str]) -> _Contender | None:
    """Only a run that this store shows as deleted gives up its alias. One that it lacks may be in another store."""
    run = run_in_store(store, version.run_id)
    if run and run.info.lifecycle_stage != "active":
        return None
    try:
        bundle = _bundle(store, f"models:/{version.name}/{version.version}", features)
    except EchoChessError as error:
        raise TrackingError(
            f"not promoted, because it can't be compared with the holder, version {version.version}: {error}. "
            "--force promotes it anyway"
        ) from error
    return _Contender(bundle, LoggedRun(store, run) if run else None)


def _bundle(store: Store, name: str, features: Sequence[str]) -> Bundle:
    """Load a bundle with whichever of the user's feature sets it was trained on."""
    with downloaded_bundle(store, name) as (_, path):
        for candidate in features[:-1]:
            with suppress(BundleError):
                return load_bundle(path, candidate)
        return load_bundle(path, features[-1] if features else None)


def _register(store: Store, run: Run, alias: str, is_forced: bool) -> str:
    version = _version_of(store, run)
    logged = LoggedRun(store, run)
    estimates = measure(logged.predictions()["test"], *MAIN_METRICS[logged.target])
    max_fpr = logged.report["threshold"]["max_fpr"]
    is_forced = is_forced or version.tags.get("forced") == "true"
    tags = {
        "run_id": run.info.run_id,
        "run_name": run.info.run_name,
        **{f"test_{name}": f"{estimate.value:.6g}" for name, estimate in estimates.items() if estimate},
        **({"max_fpr": f"{max_fpr:.6g}"} if logged.target == "solvability" else {}),
        "forced": str(is_forced).lower(),
    }
    for key, value in tags.items():
        store.set_model_version_tag(REGISTERED_MODEL, version.version, key, value)
    opening = f"{run.info.run_name}, run {run.info.run_id}."
    shown = {name: in_percent(estimate) for name, estimate in estimates.items()}
    if logged.target == "win_rate":
        figures = f"an error in win rate of {shown['rmse']}"
    else:
        figures = f"a recall of {shown['recall']} and an FPR of {shown['fpr']}, for a cap of {percent(max_fpr)}"
    description = f"{opening} On its test levels it has {figures}.{' Its promotion was forced.' if is_forced else ''}"
    if not version.description or version.description.startswith(opening):
        store.update_model_version(REGISTERED_MODEL, version.version, description)  # a user's own words stay
    store.set_registered_model_alias(REGISTERED_MODEL, alias, version.version)
    return str(version.version)


def _version_of(store: Store, run: Run) -> ModelVersion:
    """Return the run's version in the registry, and add one unless it has one that points at its files."""
    if not (run.outputs and run.outputs.model_outputs):
        raise TrackingError(f"run {run.info.run_id} has no logged model to register")
    model = store.get_logged_model(run.outputs.model_outputs[0].model_id)
    location = store.relocated(model.artifact_location, run.info.experiment_id)
    source = model.model_uri if location == model.artifact_location else location
    for version in store.search_model_versions(f"name = '{REGISTERED_MODEL}' AND run_id = '{run.info.run_id}'"):
        if version.source == source:
            return version
    return store.create_model_version(REGISTERED_MODEL, source, run.info.run_id, model_id=model.model_id)
