"""Reads a finished run back from MLflow, whichever release logged it."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import yaml
from mlflow.entities import Run

from ...data.io.reader import FEN_COLUMN, LABEL_COLUMN
from ...data.levels import OWN_LABELS, DerivedLevels, Levels
from ...data.plays import Attempts
from ...ensemble.predictions import Predictions, Target
from ...ensemble.voting import Calibration, Voting
from ...game.fen import parse_fens
from ...game.kernels.bits import Words
from ...game.symmetry import family_keys
from ...runtime.files import read_arrays, read_json
from .. import layout
from ..evaluation.report import SHIPPED
from ..evaluation.scored import RatedAttempts, Scored, load_held_out
from .finding import downloaded, has_artifact
from .store import Store


@dataclass(frozen=True, eq=False)
class LoggedRun:
    """Its small files are fetched once. Its predictions are not kept, since a store may have hundreds of runs."""

    store: Store
    run: Run

    @property
    def target(self) -> Target:
        """What it learned to predict."""
        return "win_rate" if self.run.data.params.get("data.target") == "win_rate" else "solvability"

    @property
    def is_solver_labelled(self) -> bool:
        """Whether the solver had the last word on what is true of its levels."""
        return self.target == "solvability" and self.report["labels"]["source"] not in OWN_LABELS

    @cached_property
    def report(self) -> dict[str, Any]:
        """Its report.json."""
        with downloaded(self.store, self.run, layout.REPORT) as path:
            return dict(read_json(path))

    @cached_property
    def settings(self) -> dict[str, Any]:
        """Its whole config."""
        with downloaded(self.store, self.run, "config.yaml") as path:
            return dict(yaml.safe_load(path.read_bytes()))

    def predictions(self, member: str | None = None) -> dict[str, Predictions]:
        """Return what a member, or else the shipped decision, made of the "validation" and the "test" levels."""
        if self.target == "win_rate":
            rated = self._rated_attempts()
            return {split: rated.predictions(member or SHIPPED, split) for split in ("validation", "test")}
        return {split: self._predictions(scored, member) for split, scored in self._held_out().items()}

    def _predictions(self, scored: Scored, member: str | None) -> Predictions:
        voting = Voting(**self.report["voting"])
        if member is None:
            calibration = self.report.get("calibration")
            return scored.predictions(voting, Calibration(**calibration) if calibration else None)
        place = list(self.report["members"]).index(member)
        return scored.member_predictions(place, self.report["members"][member]["threshold"])

    def test_rows(self) -> DerivedLevels:
        """Return the levels of its test split."""
        rows = self._scores().query("split == 'test'")
        boards = parse_fens(rows[FEN_COLUMN].tolist()).boards
        return DerivedLevels.originals(Levels(boards, rows[LABEL_COLUMN].to_numpy()))

    def test_attempts(self) -> Attempts:
        """Return the attempts on the solvable levels of a win-rate run's test split."""
        return self._rated_attempts().attempts("test")

    def _rated_attempts(self) -> RatedAttempts:
        with downloaded(self.store, self.run, Path(layout.PREDICTIONS).name) as path:
            return RatedAttempts.load(path)

    def seen_before_format_4(self) -> Words:
        """Return the families that it learned from. A run logged them until its bundle came to hold them."""
        with downloaded(self.store, self.run, "level_families.npz") as path:
            families = read_arrays(path)["families"]
        return np.setdiff1d(families, self.test_rows().origins)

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
