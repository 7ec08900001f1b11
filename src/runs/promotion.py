"""Implements `promote`: chooses the levels to judge a run on, and gives it an MLflow alias if it passes.

The run is the candidate, and the model that has the alias now is the champion. `non_inferiority` has the rule.
"""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ..bundle.predictor import Bundle, load_bundle
from ..errors import BundleError, EchoChessError, TrackingError
from ..game.generator import Generator
from ..game.kernels.bits import Words
from ..game.presets import kind_of_levels
from ..game.symmetry import distinct_keys, family_keys, is_among
from ..pipeline.evaluation.resemblance import compare_profiles
from ..pipeline.tracking.alias_lock import alias_lock
from ..pipeline.tracking.finding import aliases, downloaded_bundle, registered_version, run_in_store
from ..pipeline.tracking.logged_runs import LoggedRun
from ..pipeline.tracking.registry import register
from ..pipeline.tracking.store import Store, connected
from .non_inferiority import LevelSet, Ruling, judge
from .scorecards import TestLevels

if TYPE_CHECKING:
    from mlflow.entities.model_registry import ModelVersion


class _Contender(NamedTuple):
    """A model in a promotion: either the new candidate, or the champion that has the alias now."""

    bundle: Bundle
    logged: LoggedRun | None  # None if its run is in another store

    def seen(self) -> Words:
        if self.bundle.seen is not None:
            return self.bundle.seen
        return self.logged.seen_before_format_4() if self.logged else np.empty(0, np.uint64)

    def generator(self) -> Generator:
        """Return the model's level generator. For bundle formats before 3, read its settings from the MLflow run."""
        if self.bundle.manifest.generator or not self.logged:
            return self.bundle.generator
        return Generator(**self.logged.settings["generator"])

    @property
    def is_from_a_file(self) -> bool:
        return bool(self.bundle.manifest.training["labels"]["source"] != "generated")

    @property
    def solver_decides(self) -> bool:
        return self.bundle.target.solver_decides(self.bundle.manifest.label_mode)

    def test_levels(self) -> TestLevels:
        if not self.logged:
            raise TrackingError("not promoted: the champion's levels are in another store. Name a file with --data")
        return self.logged.test_levels()

    def own_levels(self, whose: str, predecessor: "_Contender | None" = None) -> LevelSet:
        """Return levels like this model's data to judge on: newly generated ones, or else its file's test split.

        The test split of `predecessor`, if given, is added to that of the file. `whose` starts the description.
        """
        if self.solver_decides and not self.is_from_a_file:
            return LevelSet(f"{whose} levels ({kind_of_levels(self.generator())})", source=self.generator())
        rows = self.test_levels()
        if predecessor:
            rows = rows.joined(predecessor.test_levels())  # type: ignore[arg-type]  # both have the same target
        file = self.logged and self.logged.report["source"]
        return LevelSet(f"{whose} test levels ({file})", rows, self.generator() if self.solver_decides else None)

    def is_retrained_from(self, champion: "_Contender") -> bool:
        """Return whether this model's data file has most of the champion's test levels, or resembles its data."""
        if not (self.is_from_a_file and champion.is_from_a_file) or self.solver_decides != champion.solver_decides:
            return False
        in_our_file = distinct_keys(self.seen(), family_keys(self.test_levels().boards))
        if is_among(family_keys(champion.test_levels().boards), in_our_file).mean() > 0.5:
            return True
        ours, theirs = self.bundle.manifest.profile, champion.bundle.manifest.profile
        return bool(ours and theirs and not any(each.differs for each in compare_profiles(ours, theirs)))


def promote(
    name: str,
    alias: str,
    levels: Callable[[list[Bundle]], LevelSet] | None = None,
    force: bool = False,
    uri: str | None = None,
    features: Sequence[str] = (),
    reason: str = "",
) -> tuple[str | None, list[Ruling]]:
    """Give a run the alias if it is no worse than the champion, the model that has the alias now.

    Return the run's registry version (None if refused), and the result on each set of levels. Both models are judged on
    what `levels` returns, or else on levels like their own data. `force` skips the comparison.
    """
    if not re.fullmatch(r"[\w-]+", alias) or re.fullmatch(r"(?i)latest|v\d+", alias):
        raise TrackingError(f"{alias!r} can't be an alias: use letters, digits, - and _, and not 'latest' or 'v1'")
    with connected(uri, "write") as store:
        logged = LoggedRun.named(store, name)
        run_id = logged.run.info.run_id
        with alias_lock(store, alias):
            current = registered_version(store, f"@{alias}")
            rulings = []
            if not force and not (current and current.run_id == run_id):
                candidate = _Contender(_bundle(store, run_id, features), logged)
                rulings = _rulings(candidate, _champion(store, current, features) if current else None, levels)
            if any(ruling.objections for ruling in rulings):
                return None, rulings
            if not force and aliases(store).get(alias) != (current and str(current.version)):
                raise TrackingError(f"not promoted, because someone moved {alias} meanwhile; try again")
            return register(logged, alias, force, reason or _grounds(rulings)), rulings


def _grounds(rulings: list[Ruling]) -> str:
    """Say on what evidence a candidate passed, for the alias's history."""
    if not rulings:
        return "not judged"
    finding = "no worse than the champion" if len(rulings[0].cards) > 1 else "fit to ship"
    return f"{finding} on {' and '.join(ruling.description for ruling in rulings)}"


def _rulings(
    candidate: _Contender, champion: _Contender | None, levels: Callable[[list[Bundle]], LevelSet] | None
) -> list[Ruling]:
    contenders = [candidate, champion] if champion else [candidate]
    bundles = [each.bundle for each in contenders]
    ours, theirs = bundles[0].manifest.task, bundles[-1].manifest.task
    if ours != theirs:
        raise TrackingError(
            f"not promoted, because it is a {ours} model and the champion is a {theirs} model. "
            "Give it an alias of its own with --alias"
        )
    if levels:
        level_sets = [levels(bundles)]
    elif champion is None:
        level_sets = [candidate.own_levels("its")]
    elif candidate.is_retrained_from(champion):
        level_sets = [candidate.own_levels("their", predecessor=champion)]
    elif not (champion.is_from_a_file or candidate.is_from_a_file) and champion.generator() == candidate.generator():
        level_sets = [champion.own_levels("their")]
    else:
        level_sets = [champion.own_levels("the champion's"), candidate.own_levels("the candidate's")]
    seen = distinct_keys(*(each.seen() for each in contenders))
    return [judge(bundles, level_set, seen) for level_set in level_sets]


def _champion(store: Store, version: "ModelVersion", features: Sequence[str]) -> _Contender | None:
    """Load the model that has the alias now, or return None if its run was deleted. The run may be in another store."""
    run = run_in_store(store, version.run_id)
    if run and run.info.lifecycle_stage != "active":
        return None
    try:
        bundle = _bundle(store, f"models:/{version.name}/{version.version}", features)
    except EchoChessError as error:
        raise TrackingError(
            f"not promoted, because it can't be compared with the champion, version {version.version}: {error}. "
            "--force promotes it anyway"
        ) from error
    return _Contender(bundle, LoggedRun(store, run) if run else None)


def _bundle(store: Store, name: str, features: Sequence[str]) -> Bundle:
    """Download and load a saved model, trying each of the user's `features` until one matches it."""
    with downloaded_bundle(store, name) as (_, path):
        for feature_set in features[:-1]:
            with suppress(BundleError):
                return load_bundle(path, feature_set)
        return load_bundle(path, features[-1] if features else None)
