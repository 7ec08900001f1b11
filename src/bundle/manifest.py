"""The schema of `manifest.json`, which holds an exported model's inference settings and its model card."""

from collections.abc import Callable
from functools import lru_cache, reduce
from typing import Any, Literal, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, model_validator

from ..data.levels import MAX_DISPUTED_SHARE, LabelMode
from ..ensemble.predictions import TargetName
from ..ensemble.prefilter import Prefilter
from ..ensemble.targets import TARGETS, describe_task
from ..ensemble.voting import Calibration, Rule, Voting
from ..game.board import BLACK, BOUNDARY, KIND_LETTERS, KIND_NAMES, WHITE, Boards, Flags, has_pawn, is_squad
from ..game.generator import Generator
from ..game.shapes import board_sizes, shape_names
from ..game.variants.rule_set import STANDARD, RuleSet
from ..models.clock import FitRecord
from .archive import Kind

FORMAT_VERSION = 5
SEEN_FILE = "seen.bin"  # since format 4: a little-endian uint64 hash of each training or tuning level
ECHO_CHESS = Kind(None, "an Echo Chess bundle", FORMAT_VERSION)


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    def __setstate__(self, state: dict[Any, Any]) -> None:
        """Unpickle a record, filling in defaults for any fields that were added after it was pickled."""
        added = {name: field.default for name, field in type(self).model_fields.items() if not field.is_required()}
        super().__setstate__(state | {"__dict__": added | state["__dict__"]})


class Member(_Record):
    """One model of the ensemble: its ONNX file, its input encoding (`view`), and its threshold for voting solvable."""

    name: str
    file: str
    sha256: str
    view: str
    threshold: float
    parameters: dict[str, Any] = {}


class FeatureSetId(_Record):
    """Identifies the feature set that the models were trained on, so that prediction can use the same one."""

    name: str
    version: int
    columns: tuple[str, ...] | None = None
    source: str | None = None  # where a user's own set was imported from. It is named in messages, and never imported


class VotingRule(_Record):
    """How the ensemble combines its members' scores into one decision. Each member's own threshold is in `Member`."""

    rule: Rule
    mean_score_threshold: float
    mean_vote_threshold: float
    guarantee_threshold: float | None
    weights: tuple[float, ...] | None = None  # since format 3
    proves: tuple[bool, ...] | None = None  # likewise


class SupportedLevels(_Record):
    """The kinds of level in the training data."""

    shapes: list[str]
    pawns: bool
    squads: bool
    boards: list[str] | None = None  # as files by ranks; since format 3, in which they replace `shapes`
    kinds: str | None = None  # since format 3

    @classmethod
    def seen_in(cls, boards: Boards) -> Self:
        """Build a summary of the board shapes and the kinds of piece that occur in `boards`."""
        return cls(
            shapes=np.unique(shape_names(boards)).tolist(),
            pawns=bool(has_pawn(boards).any()),
            squads=bool(is_squad(boards).any()),
            boards=np.unique(board_sizes(boards)).tolist(),
            kinds="".join(letter for kind, letter in enumerate(KIND_LETTERS) if _has_kind(boards, kind).any()),
        )

    def lacks(self, boards: Boards) -> Flags:
        """Return a mask of the boards with something not seen in training, such as a new shape or kind of piece."""
        return np.asarray(np.any(list(self._novelties(boards).values()), axis=0))

    def warnings(self, boards: Boards) -> list[str]:
        """Return a warning for each board that has something not seen in training, and "" for each other board."""
        novelties = self._novelties(boards)
        warnings = [""] * len(boards)
        for row in reduce(np.logical_or, novelties.values()).nonzero()[0]:
            unseen = " or ".join(what for what, rows in novelties.items() if rows[row])
            warnings[row] = f"unsupported level: the bundle was not trained on {unseen}"
        return warnings

    def _novelties(self, boards: Boards) -> dict[str, Flags]:
        kinds = self.kinds or (KIND_LETTERS if self.pawns else KIND_LETTERS[1:])
        novelties = {
            f"{KIND_NAMES[kind]}s": _has_kind(boards, kind)
            for kind, letter in enumerate(KIND_LETTERS)
            if letter not in kinds
        }
        if not self.squads:
            novelties["squads"] = is_squad(boards)
        describe, known = (board_sizes, self.boards) if self.boards else (shape_names, self.shapes)
        outlines = np.packbits(boards == BOUNDARY, axis=1).view("V8").ravel().tolist()
        is_new = {outline: _described(outline, describe) not in known for outline in set(outlines)}
        novelties["this shape of board"] = np.fromiter(map(is_new.get, outlines), np.bool_, len(outlines))
        return novelties


@lru_cache(4096)
def _described(outline: bytes, describe: Callable[[Boards], Any]) -> str:
    """Return the size or the shape of a board, given a bit for each boundary square. Few of these ever occur."""
    is_boundary = np.unpackbits(np.frombuffer(outline, np.uint8))
    return str(describe(is_boundary[np.newaxis] * np.uint8(BOUNDARY))[0])


def _has_kind(boards: Boards, kind: int) -> Flags:
    return np.asarray(((boards == WHITE + kind) | (boards == BLACK + kind)).any(axis=1))


class TestVector(_Record):
    """A reference example for testing a port of the model: one level with its features, scores and final decision."""

    fen: str
    cells: list[int]
    features: list[float]  # in the order of `FeatureSetId.columns`
    scores: list[float]  # one for each member
    prefiltered: bool
    solvable: bool
    probability: float


class Manifest(_Record):
    """An exported model's metadata: its members, voting rule, calibration, training details and metrics."""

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
    metrics: dict[str, Any]  # on all the test levels; before format 4, on the test split alone
    calibration: Calibration | None = None  # since format 2
    test_vectors: list[TestVector] = []  # likewise
    generator: Generator | None = None  # makes levels like the training data, and holds none of them; since format 3
    profile: dict[str, dict[str, float]] | None = None  # means of the training levels' measures; since format 3
    config: dict[str, Any] | None = None  # every setting that shaped it; since format 3
    fits: dict[str, FitRecord] | None = None  # for each member that was trained, kept or not; older bundles lack it
    rules_version: int = 1  # of how the pieces move, which all rules build on; older bundles lack it
    target: TargetName = "solvability"  # since format 4
    rules: RuleSet = STANDARD  # since format 5. A user's class is named in messages, and never imported

    @model_validator(mode="after")
    def _has_a_weight_for_each_member(self) -> Self:
        if self.calibration and len(self.calibration.weights) != len(self.members):
            raise ValueError("the calibration needs one weight for each member")
        if TARGETS[self.target].learns_from_plays and not self.calibration:
            raise ValueError("a win-rate model needs a calibration")
        if self.voting.weights is not None and len(self.voting.weights) != len(self.members):
            raise ValueError("the voting needs one weight for each member")
        return self

    @property
    def is_guaranteed(self) -> bool:
        """Whether the false-positive rate `max_fpr` is a statistical guarantee, rather than only a tuning target."""
        return bool(self.training.get("threshold", {}).get("rule") == "guaranteed")

    @property
    def label_mode(self) -> LabelMode:
        """How to treat a file's labels when testing this model: as its training did, if the rules can be searched."""
        if not self.rules.has_built_in_search:
            return "given"
        source: LabelMode | Literal["generated"] = self.training["labels"]["source"]
        return "correct" if source == "generated" else source

    @property
    def max_disputed_share(self) -> float:
        """The largest fraction of a file's labels that the solver was allowed to correct in this model's training."""
        return float(self.config["data"]["max_disputed_share"]) if self.config else MAX_DISPUTED_SHARE

    @property
    def task(self) -> str:
        """What the model predicts, in words. Models can be compared only if these are the same."""
        return describe_task(self.target, self.rules)

    def voter(self) -> Voting:
        """Build the ensemble's `Voting` object from the stored voting rule and each member's threshold."""
        return Voting(thresholds=tuple(member.threshold for member in self.members), **self.voting.model_dump())
