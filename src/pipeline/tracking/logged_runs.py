"""Reads a finished run back from MLflow, whichever release logged it."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
import yaml
from mlflow.entities import Run

from ...data.io.reader import FEN_COLUMN, LABEL_COLUMN
from ...data.levels import DerivedLevels, Levels
from ...data.plays import Attempts
from ...ensemble.predictions import Predictions
from ...ensemble.targets import TARGETS, Target
from ...ensemble.voting import Calibration, Voting
from ...errors import TrackingError, hint
from ...game.fen import parse_fens
from ...game.kernels.bits import Words
from ...game.symmetry import family_keys
from ...game.variants.rule_set import UNKNOWN
from ...runtime.files import read_arrays, read_json
from .. import layout
from ..evaluation.report import SHIPPED
from ..evaluation.scored import RatedAttempts, Scored, load_held_out
from .finding import downloaded, find_run, has_artifact
from .run_logging import PARENT_TAG
from .store import Store


@dataclass(frozen=True, eq=False)
class LoggedRun:
    """A finished MLflow run, or one of its ensemble members. Predictions are loaded on each use, to save memory."""

    store: Store
    run: Run
    member: str | None = None  # None stands for the model that the run ships

    @classmethod
    def named(cls, store: Store, name: str) -> Self:
        """Find a run by its id, id prefix, alias, MLflow URI or bundle path."""
        return cls(store, find_run(store, name))

    @classmethod
    def with_member(cls, store: Store, name: str) -> Self:
        """Find a run by name, or one of its ensemble members by a name of the form RUN:MEMBER."""
        member = None
        if parts := re.fullmatch(r"(.+):([\w-]+)", name):  # a path may have a colon too
            name, member = parts.groups()
        logged = cls(store, find_run(store, name), member)
        if member and member not in (known := logged.report["members"]):
            raise TrackingError(f"run {logged.run.info.run_id} has no member {member!r}. {hint(member, known)}")
        return logged

    def members(self) -> list[Self]:
        """Return a `LoggedRun` for each of the run's ensemble members, or just `[self]` if this is already a member."""
        return [self] if self.member else [replace(self, member=name) for name in sorted(self.report["members"])]

    @property
    def tags(self) -> dict[str, str]:
        """The run's MLflow tags."""
        return dict(self.run.data.tags)

    @property
    def name(self) -> str:
        """The run's `name` and `tracking.label`, without the overrides that its name in MLflow carries."""
        return " ".join(filter(None, [self.settings["name"], self.settings["tracking"].get("label")]))

    @property
    def seed_and_fold(self) -> tuple[str, str]:
        """The run's seed and cross-validation fold, which distinguish repeats of the same configuration."""
        return self.run.data.params["seed"], self.run.data.params["split.fold"]

    @property
    def target_name(self) -> str:
        """The run's prediction target, "solvability" or "win_rate". Old runs that don't record it are "solvability"."""
        return str(self.run.data.params.get("data.target", "solvability"))

    @property
    def target(self) -> Target:
        """The `Target` that describes what the run predicts: solvability or win rate."""
        return TARGETS[self.target_name]

    @property
    def task(self) -> str:
        """What the run predicts and under which rules, in words. Runs can be compared only if these are the same."""
        return self.tags.get("task", self.target_name)  # earlier releases had only the standard rules

    @property
    def is_solver_labelled(self) -> bool:
        """Whether the run's labels were decided by the solver rather than taken from a user's file."""
        return self.target.solver_decides(self.report["labels"]["source"])

    @property
    def cap(self) -> dict[str, float]:
        """A dict with the FPR that the run's thresholds were tuned for, under "max_fpr". Empty for a win-rate run."""
        return {"max_fpr": self.report["threshold"]["max_fpr"]} if self.target.has_fpr_cap else {}

    @cached_property
    def metrics(self) -> dict[str, float]:
        """The metrics logged to MLflow. For one member of several, they are read from that member's child run."""
        children = f"tags.`{PARENT_TAG}` = '{self.run.info.run_id}'"
        for child in self.store.search_runs([self.run.info.experiment_id], children) if self.member else ():
            if child.data.tags.get("member", child.info.run_name) == self.member:
                return dict(child.data.metrics)
        return dict(self.run.data.metrics)

    @cached_property
    def report(self) -> dict[str, Any]:
        """The contents of the run's report.json, downloaded from MLflow."""
        with downloaded(self.store, self.run, layout.REPORT) as path:
            return dict(read_json(path))

    @cached_property
    def settings(self) -> dict[str, Any]:
        """The run's full config, read from its config.yaml in MLflow."""
        with downloaded(self.store, self.run, "config.yaml") as path:
            return dict(yaml.safe_load(path.read_bytes()))

    def predictions(self) -> dict[str, Predictions]:
        """Return the predictions of this run or member, under the keys "validation" and "test"."""
        if self.target.learns_from_plays:
            rated = self._rated_attempts()
            return {split: rated.predictions(self.member or SHIPPED, split) for split in ("validation", "test")}
        return {split: self._predictions(scored, self.member) for split, scored in self._held_out().items()}

    def _predictions(self, scored: Scored, member: str | None) -> Predictions:
        voting = Voting(**self.report["voting"])
        if member is None:
            calibration = self.report.get("calibration")
            return scored.predictions(voting, Calibration(**calibration) if calibration else None)
        place = list(self.report["members"]).index(member)
        return scored.member_predictions(place, self.report["members"][member]["threshold"])

    def test_levels(self) -> DerivedLevels | Attempts:
        """Return the run's test levels or, for a win-rate run, the players' attempts on the solvable test levels."""
        if self.target.learns_from_plays:
            return self._rated_attempts().attempts("test")
        rows = self._scores().query("split == 'test'")
        boards = parse_fens(rows[FEN_COLUMN].tolist(), UNKNOWN).boards  # which allow any special squares
        return DerivedLevels.originals(Levels(boards, rows[LABEL_COLUMN].to_numpy()))

    def _rated_attempts(self) -> RatedAttempts:
        with downloaded(self.store, self.run, Path(layout.PREDICTIONS).name) as path:
            return RatedAttempts.load(path)

    def seen_before_format_4(self) -> Words:
        """Return the keys of the levels that an old run learned from. Newer bundles (format 4 on) list their own."""
        with downloaded(self.store, self.run, "level_families.npz") as path:
            families = read_arrays(path)["families"]
        return np.setdiff1d(families, family_keys(self.test_levels().boards))

    def _scores(self) -> pd.DataFrame:
        with downloaded(self.store, self.run, layout.SCORES) as path:
            return pd.read_csv(path)

    def _held_out(self) -> dict[str, Scored]:
        name = Path(layout.PREDICTIONS).name
        if has_artifact(self.store, self.run, name):
            with downloaded(self.store, self.run, name) as path:
                return load_held_out(path)
        # The first release had no fresh levels, and logged only scores.csv.
        table = self._scores()
        families = family_keys(parse_fens(table[FEN_COLUMN].tolist()).boards)
        both = Scored(
            families=families,
            origins=families,
            labels=table[LABEL_COLUMN].to_numpy(),
            in_split=np.ones(len(table), np.bool_),
            prefiltered=table["prefiltered"].to_numpy(),
            scores=table.iloc[:, -len(self.report["members"]) :].to_numpy(),
        )
        return {split: both[(table["split"] == split).to_numpy()] for split in ("validation", "test")}
