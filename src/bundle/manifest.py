"""`manifest.json`: how to run a bundle, and its model card."""

from typing import Any, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, model_validator

from ..ensemble.prefilter import Prefilter
from ..ensemble.voting import Calibration, Rule, Voting
from ..game.board import Boards, has_pawn, is_squad
from ..game.shapes import shape_names
from .archive import Kind

FORMAT_VERSION = 2
ECHO_CHESS = Kind(None, "an Echo Chess bundle", FORMAT_VERSION)


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class Member(_Record):
    """One trained model: its ONNX file in the zip, its input, and the score that it votes in favour above."""

    name: str
    file: str
    sha256: str
    view: str
    threshold: float
    parameters: dict[str, Any] = {}


class FeatureSetId(_Record):
    """The feature set that the members were trained on, which prediction must use too."""

    name: str
    version: int
    columns: tuple[str, ...] | None = None
    source: str | None = None  # where a user's own set was imported from. It is named in messages, and never imported


class VotingRule(_Record):
    """The fields of `Voting`, less the members' own thresholds."""

    rule: Rule
    mean_score_threshold: float
    mean_vote_threshold: float
    guarantee_threshold: float | None


class SupportedLevels(_Record):
    """The kinds of level in the training data."""

    shapes: list[str]
    pawns: bool
    squads: bool

    @classmethod
    def seen_in(cls, boards: Boards) -> Self:
        """The shapes among these boards, and whether any has a pawn or a squad."""
        shapes = np.unique(shape_names(boards)).tolist()
        return cls(shapes=shapes, pawns=bool(has_pawn(boards).any()), squads=bool(is_squad(boards).any()))

    def warnings(self, boards: Boards) -> list[str]:
        """For each board, what the models have never seen, or ""."""
        novelties = {
            "pawns": has_pawn(boards) & (not self.pawns),
            "squads": is_squad(boards) & (not self.squads),
            "this shape of board": ~np.isin(shape_names(boards), self.shapes),
        }
        warnings = [""] * len(boards)
        for row in np.flatnonzero(np.any(list(novelties.values()), axis=0)):
            unseen = " or ".join(what for what, rows in novelties.items() if rows[row])
            warnings[row] = f"unsupported level: the bundle was not trained on {unseen}"
        return warnings


class TestVector(_Record):
    """One level at each step of the decision."""

    fen: str
    cells: list[int]
    features: list[float]  # in the order of `FeatureSetId.columns`
    scores: list[float]  # one for each member
    prefiltered: bool
    solvable: bool
    probability: float


class Manifest(_Record):
    """All that a bundle holds besides its members' graphs."""

    format_version: int
    name: str
    created: str
    code_version: str
    intended_use: str
    limitations: list[str]
    feature_set: FeatureSetId
    prefilter: Prefilter
    voting: VotingRule
    members: list[Member] = Field(min_length=1)
    supported_levels: SupportedLevels
    max_fpr: float
    data_hash: str
    training: dict[str, Any]  # where the labels came from, row counts and seed
    metrics: dict[str, Any]  # on the test split
    calibration: Calibration | None = None  # since format 2
    test_vectors: list[TestVector] = []  # likewise

    @model_validator(mode="after")
    def _has_a_weight_for_each_member(self) -> Self:
        if self.calibration and len(self.calibration.weights) != len(self.members):
            raise ValueError("the calibration needs one weight for each member")
        return self

    def voter(self) -> Voting:
        """The voting rule, joined with each member's threshold."""
        return Voting(thresholds=tuple(member.threshold for member in self.members), **self.voting.model_dump())
