"""Held-out levels with the members' scores. A run logs them, so that runs can be compared level by level."""

from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ...bundle.predictor import score_levels
from ...bundle.scoring import Scorer
from ...data.draws import SOLVABLE_SHARE_KEPT
from ...data.levels import DerivedLevels
from ...data.plays import Attempts
from ...ensemble.predictions import GroundTruth, Predictions
from ...ensemble.prefilter import Prefilter
from ...ensemble.voting import Calibration, Scores, Voting, ruled_out
from ...game.board import Flags
from ...game.kernels.bits import Words
from ...game.symmetry import family_keys
from ...runtime.files import read_arrays, write_arrays
from ...runtime.progress import progress_bar

_STEP_LEVELS = 65_536
_ENOUGH_OF_A_CLASS = 10  # for a split to tell how common the classes are


@dataclass(frozen=True)
class Scored:
    """Labels and member scores for a held-out split's own levels, followed by the generated ("fresh") ones added."""

    families: Words
    origins: Words
    labels: Flags
    in_split: Flags  # False for a fresh level
    prefiltered: Flags
    scores: Scores  # [level, member]; 0 for a fresh level that the pre-filter rejects

    @classmethod
    def of(cls, levels: DerivedLevels, split_rows: int, scorer: Scorer, mode: Prefilter) -> Self:
        """Pre-filter and score the levels. The first `split_rows` are the split's own, and the rest were generated."""
        boards = levels.boards
        in_split = np.arange(len(boards)) < split_rows
        prefiltered = []
        scores = []
        with progress_bar("scoring", len(boards), " levels") as bar:
            for start in range(0, max(len(boards), 1), _STEP_LEVELS):
                step = slice(start, start + _STEP_LEVELS)
                proofs, step_scores = score_levels(boards[step], scorer, mode, even_if_rejected=in_split[step])
                prefiltered.append(proofs.rejected)
                scores.append(step_scores)
                bar.update(len(step_scores))
        return cls(
            families=family_keys(boards),
            origins=levels.origins,
            labels=levels.labels,
            in_split=in_split,
            prefiltered=np.concatenate(prefiltered),
            scores=np.concatenate(scores),
        )

    def __getitem__(self, rows: Flags) -> Self:
        return type(self)(*(getattr(self, field.name)[rows] for field in fields(self)))

    @cached_property
    def truth(self) -> GroundTruth:
        """The true labels, with solvable levels weighted up because most generated solvable ones were discarded."""
        return GroundTruth(self.labels, self.families, self.origins, self._solvable_weight())

    def _solvable_weight(self) -> float:
        if self.in_split.all():
            return 1.0
        split_labels = self.labels[self.in_split]
        if min(np.bincount(split_labels, minlength=2)) < _ENOUGH_OF_A_CLASS:
            return 1 / SOLVABLE_SHARE_KEPT
        return float(_odds(split_labels) / _odds(self.labels))

    def predictions(self, voting: Voting, calibration: Calibration | None) -> Predictions:
        """Return the ensemble's predictions for these levels under a voting rule."""
        return Predictions.of_vote(self.truth, self.scores, self.prefiltered, voting, calibration)

    def member_predictions(self, member: int, threshold: float) -> Predictions:
        """Return one model's predictions at `threshold`. A level that is proved unsolvable is never accepted."""
        ranking = ruled_out(self.scores[:, member], self.prefiltered)
        return Predictions(self.truth, ranking > threshold, ranking, ranking.clip(0))

    def prefilter_predictions(self) -> Predictions:
        """Return the predictions of the pre-filter alone: accept every level that it doesn't prove unsolvable."""
        passed = ~self.prefiltered
        scores = passed.astype(np.float64)
        return Predictions(self.truth, passed, ruled_out(scores, self.prefiltered), scores)


def _odds(labels: Flags) -> float:
    return np.count_nonzero(labels) / np.count_nonzero(~labels)


def save_held_out(path: Path, validation: Scored, test: Scored, members: list[str]) -> None:
    """Write the validation and test scores to one .npz file, in the same format as earlier releases."""
    columns = {
        field.name: np.concatenate([getattr(part, field.name) for part in (validation, test)])
        for field in fields(Scored)
    }
    columns["scores"] = columns["scores"].astype(np.float32)
    is_test = np.repeat([False, True], [len(validation.labels), len(test.labels)])
    write_arrays(path, members=np.array(members), is_test=is_test, **columns)


def load_held_out(path: Path) -> dict[str, Scored]:
    """Read the scores that `save_held_out` wrote, and return them under "validation" and "test"."""
    saved = read_arrays(path)
    saved.setdefault("origins", saved["families"])  # a run from before there were lookalikes has none
    saved["scores"] = saved["scores"].astype(float)
    both = Scored(*(saved[field.name] for field in fields(Scored)))
    return {"validation": both[~saved["is_test"]], "test": both[saved["is_test"]]}


@dataclass(frozen=True)
class RatedAttempts:
    """A win-rate run's held-out data: the players' attempts on solvable levels, and each model's predicted log-odds."""

    held_out: Attempts
    is_test: Flags
    models: NDArray[np.str_]
    log_odds: Scores  # [level, model], at a skill of 0

    @classmethod
    def of(cls, held_out: Attempts, is_test: Flags, log_odds: dict[str, Scores]) -> Self:
        """Build an instance from the held-out attempts and a dict of each model's log-odds by name."""
        return cls(held_out, is_test, np.array(list(log_odds)), np.column_stack(list(log_odds.values())))

    @classmethod
    def load(cls, path: Path) -> Self:
        """Load the attempts and predictions from an .npz file that `save` wrote."""
        saved = read_arrays(path)
        return cls(Attempts(*(saved.pop(field.name) for field in fields(Attempts))), **saved)

    def save(self, path: Path) -> None:
        """Write the attempts and every model's predictions to one .npz file."""
        attempts = {field.name: getattr(self.held_out, field.name) for field in fields(Attempts)}
        write_arrays(path, **attempts, is_test=self.is_test, models=self.models, log_odds=self.log_odds)

    def attempts(self, split: str) -> Attempts:
        """Return the players' attempts on the levels of one split, "validation" or "test"."""
        return self.held_out[self.is_test == (split == "test")]

    def predictions(self, model: str, split: str) -> Predictions:
        """Return one model's predicted win rates for the "validation" or the "test" split."""
        log_odds = self.log_odds[self.is_test == (split == "test"), self.models.tolist().index(model)]
        return Predictions.of_win_rates(self.attempts(split), log_odds)
