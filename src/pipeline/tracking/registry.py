"""Promotion to an alias in MLflow's registry. `evaluation.promotion` has the rule."""

import json
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from mlflow.entities import Run
from mlflow.entities.model_registry import ModelVersion
from mlflow.utils.mlflow_tags import MLFLOW_MODEL_VERSIONS

from ...bundle.manifest import Manifest
from ...bundle.predictor import Bundle, load_bundle
from ...data.levels import OWN_LABELS, DerivedLevels
from ...data.plays import Attempts
from ...ensemble.intervals import in_percent, percent
from ...ensemble.metrics import MAIN_METRICS, measure
from ...errors import BundleError, EchoChessError, TrackingError
from ...game.generator import Generator
from ...game.kernels.bits import Words
from ...game.presets import kind_of_levels
from ...game.symmetry import distinct_keys, family_keys, is_among
from ..evaluation.promotion import LevelSet, Trial, hold_trial, new_levels, real_levels
from ..evaluation.resemblance import compare_profiles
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

    @property
    def is_of_a_file(self) -> bool:
        return bool(self.bundle.manifest.training["labels"]["source"] != "generated")

    @property
    def has_own_labels(self) -> bool:
        return self.bundle.manifest.label_mode in OWN_LABELS

    @property
    def file(self) -> str:
        return str(self.logged.report["source"]) if self.logged else ""

    def test_rows(self) -> DerivedLevels | Attempts:
        """Return the levels of its file that it was tested on, or for win rates the attempts on those."""
        if not self.logged:
            raise TrackingError("not promoted: the holder's own levels are in another store. Name a file with --data")
        return self.logged.test_attempts() if self.bundle.manifest.target == "win_rate" else self.logged.test_rows()

    def own_levels(self, whose: str, predecessor: "_Contender | None" = None) -> LevelSet:
        """Return new levels from its generator, or else the test rows of its file and of its predecessor's."""
        if not self.is_of_a_file:
            return LevelSet(f"{whose} levels ({kind_of_levels(self.generator())})", new_levels(self.generator()))
        description = f"{whose} test levels ({self.file})"
        rows = self.test_rows()
        earlier = predecessor.test_rows() if predecessor else None
        if isinstance(rows, Attempts):
            return LevelSet(description, [rows.joined(earlier) if isinstance(earlier, Attempts) else rows])
        if isinstance(earlier, DerivedLevels):
            rows = DerivedLevels.join([rows, earlier.without(rows.origins)])
        return real_levels(description, rows, None if self.has_own_labels else self.generator())

    def succeeds(self, holder: "_Contender") -> bool:
        """Return whether it is the holder trained again: on a file that has the holder's levels, or ones like them."""
        if not (self.is_of_a_file and holder.is_of_a_file) or self.has_own_labels != holder.has_own_labels:
            return False
        in_our_file = distinct_keys(self.seen(), family_keys(self.test_rows().boards))
        if is_among(family_keys(holder.test_rows().boards), in_our_file).mean() > 0.5:
            return True
        ours, theirs = self.bundle.manifest.profile, holder.bundle.manifest.profile
        return bool(ours and theirs and not any(each.differs for each in compare_profiles(ours, theirs)))


def promote(
    name: str,
    alias: str,
    levels: Callable[[list[Manifest]], LevelSet] | None = None,
    force: bool = False,
    uri: str | None = None,
    features: Sequence[str] = (),
) -> Promotion:
    """Register a run and give it the alias, if it is shown to be no worse than the alias's holder.

    That is judged on what `levels` gives for the two manifests, or else on the holder's levels and on its own.
    With `force`, nothing is judged.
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
    levels: Callable[[list[Manifest]], LevelSet] | None,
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
        level_sets = [levels([each.bundle.manifest for each in (candidate, holder) if each])]
    elif holder is None:
        level_sets = [candidate.own_levels("its")]
    elif candidate.succeeds(holder):
        level_sets = [candidate.own_levels("their", predecessor=holder)]
    elif not (holder.is_of_a_file or candidate.is_of_a_file) and holder.generator() == candidate.generator():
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
    version = store.create_model_version(REGISTERED_MODEL, source, run.info.run_id, model_id=model.model_id)
    # The UI links a model to its versions by this tag. `mlflow.register_model` sets it, but not for a moved store.
    links = json.loads(model.tags.get(MLFLOW_MODEL_VERSIONS, "[]"))
    links.append({"name": version.name, "version": version.version})
    store.set_logged_model_tags(model.model_id, {MLFLOW_MODEL_VERSIONS: json.dumps(links)})
    return version
