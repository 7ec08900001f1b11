"""A held-out split with the members' scores, and the fresh levels that widen it."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from ...bundle.scoring import Scorer
from ...data.levels import Levels
from ...data.test_sets.designed import DerivedLevels
from ...ensemble.estimates import Predictions
from ...ensemble.prefilter import Prefilter, prefilter
from ...ensemble.thresholds import Validation
from ...ensemble.voting import Decision, Scores, Voting, ruled_out
from ...game.board import Flags
from ...game.kernels.bits import Words
from ...game.symmetry import family_keys
from ...runtime.progress import progress_bar

SOLVABLE_SHARE_KEPT = 1 / 12  # of fresh levels: recall needs far fewer levels than a low FPR does

_STEP_LEVELS = 65_536
_ENOUGH_OF_A_CLASS = 10  # for a split to tell how common the classes are


@dataclass(frozen=True)
class Scored:
    """The split's own levels come first. The fresh ones are mostly unsolvable, so precision needs weights."""

    families: Words
    origins: Words  # the family of the row that a lookalike was made from; any other level's own
    labels: Flags
    in_split: Flags
    prefiltered: Flags
    scores: Scores  # [level, member]
    drift: Scores  # how far the trained models' scores are from these, which are their ONNX graphs'

    @classmethod
    def of(cls, split: Levels, fresh: DerivedLevels, scorer: Scorer, rules: Prefilter) -> Self:
        """Score and pre-filter both sets of levels. `drift` starts at 0."""
        levels = Levels.concatenate([split, fresh.levels])
        prefiltered = prefilter(levels.boards, rules).rejected
        parts = []
        with progress_bar("scoring", len(levels), " levels") as bar:
            for start in range(0, len(levels), _STEP_LEVELS):
                rows = slice(start, start + _STEP_LEVELS)
                parts.append(scorer.scores(levels.boards[rows], unsolvable=prefiltered[rows]))
                bar.update(len(parts[-1]))
        scores = np.concatenate(parts)
        return cls(
            families=family_keys(levels.boards),
            origins=np.concatenate([family_keys(split.boards), fresh.origins]),
            labels=levels.labels,
            in_split=np.arange(len(levels)) < len(split),
            prefiltered=prefiltered,
            scores=scores,
            drift=np.zeros_like(scores),
        )

    @property
    def split(self) -> Self:
        """The split's own levels, without the fresh ones."""
        return type(self)(*(getattr(self, field.name)[self.in_split] for field in fields(self)))

    @property
    def solvable_weight(self) -> float:
        """What each solvable level must count for, if the classes are to be as common as in the split.

        A split with hardly a level of one class can't tell, and then they are as common as they were when drawn.
        """
        if min(np.bincount(self.labels[self.in_split], minlength=2)) < _ENOUGH_OF_A_CLASS:
            return 1.0 if self.in_split.all() else 1 / SOLVABLE_SHARE_KEPT
        return float(_odds(self.labels[self.in_split]) / _odds(self.labels))

    @property
    def counts(self) -> dict[str, int]:
        """The report's counts of these levels. Hard negatives are the unsolvable levels that the pre-filter passes."""
        return {
            "levels": len(self.labels),
            "fresh": int(np.count_nonzero(~self.in_split)),
            "unsolvable": int(np.count_nonzero(~self.labels)),
            "hard_negatives": int(np.count_nonzero(~self.labels & ~self.prefiltered)),
        }

    def decision(self, voting: Voting) -> Decision:
        """Return what this voting makes of the levels, behind the pre-filter."""
        return voting.decide(self.scores, self.prefiltered)

    def predictions(self, scores: Scores, accepted: Flags) -> Predictions:
        """Return these scores and decisions as `Predictions`, which give intervals and paired differences."""
        has_lookalikes = not np.array_equal(self.origins, self.families)
        return Predictions(self.families, self.labels, scores, accepted, self.origins if has_lookalikes else None)

    def shipped(self, voting: Voting, member: int | None = None) -> Predictions:
        """Return the predictions of the ensemble, or of one member alone, behind the pre-filter."""
        decision = self.decision(voting)
        if member is None:
            return self.predictions(ruled_out(voting.margin(self.scores), self.prefiltered), decision.accepted)
        approved = decision.votes[:, member] & ~self.prefiltered
        return self.predictions(ruled_out(self.scores[:, member], self.prefiltered), approved)

    def for_tuning(self) -> Validation:
        """Return all the levels, fresh ones too, with the weight that restores the split's balance of classes."""
        return Validation(self.scores, self.prefiltered, self.labels, self.drift, self.solvable_weight)


def _odds(labels: Flags) -> float:
    return np.count_nonzero(labels) / np.count_nonzero(~labels)
