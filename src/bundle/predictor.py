"""Loads an exported ensemble (a bundle) and predicts with it, without importing any training library."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..data.levels import DerivedLevels
from ..data.plays import Attempts
from ..ensemble.predictions import GroundTruth, Predictions
from ..ensemble.prefilter import Prefilter, Proofs, prefilter
from ..ensemble.targets import TARGETS, Target
from ..ensemble.voting import Decision, Scores
from ..errors import BundleError
from ..features.sets import FeatureSet, feature_set, find_features
from ..features.views import TABLE, VIEWS
from ..game.board import Board, Boards, Flags
from ..game.fen import parse_fens
from ..game.generator import DEFAULT_PRESET, Generator
from ..game.kernels.bits import Words
from ..game.moves import RULES_VERSION
from ..game.records import level_texts
from ..game.variants.rule_set import RuleSet
from .archive import open_archive
from .attempting import attempt_levels
from .manifest import ECHO_CHESS, SEEN_FILE, Manifest
from .scoring import Scorer

if TYPE_CHECKING:
    import pandas as pd


class Judgement(NamedTuple):
    """An ensemble's output for a batch of levels: decisions, each member's scores, and any proofs of unsolvability."""

    decision: Decision
    scores: Scores  # [level, member]
    proofs: Proofs


def score_levels(
    boards: Boards, scorer: Scorer, mode: Prefilter, threads: int | None = None, even_if_rejected: Flags | bool = True
) -> tuple[Proofs, Scores]:
    """Run the pre-filter (quick proofs of unsolvability) and each ensemble member. Return the proofs and the scores.

    Where `even_if_rejected` is False, a level that the pre-filter rejects is not run through the members, and scores 0.
    """
    proofs = prefilter(boards, mode, threads)
    is_scored = ~proofs.rejected | even_if_rejected
    found = scorer.scores(boards[is_scored], threads, proofs.rejected[is_scored])
    scores = np.zeros((len(boards), found.shape[1]))
    scores[is_scored] = found
    return proofs, scores


class Bundle:
    """A trained ensemble. `load_bundle` opens one."""

    def __init__(
        self,
        manifest: Manifest,
        graphs: list[bytes],
        features: str | FeatureSet | None = None,
        seen: Words | None = None,
    ) -> None:
        self.manifest = manifest
        self.seen = seen  # hashes of the training and tuning levels; None before format 4
        self._voting = manifest.voter()
        self.graphs = graphs
        features = _feature_set_for(manifest, features)
        views = [member.view for member in manifest.members]
        for view in set(views) - {TABLE, *VIEWS}:
            raise BundleError(f"needs the model input {view!r}; upgrade echochess")
        try:
            self.scorer = Scorer(features, views, graphs)
            self.scorer.scores(Generator().generate(2, seed=0))
        except Exception as error:  # onnxruntime's errors share no other base class
            raise BundleError(f"a member is not a model that fits the manifest ({error})") from error

    def __reduce__(self) -> tuple[Any, ...]:
        own_features = self.scorer.features if self.manifest.feature_set.source else None
        return type(self), (self.manifest, self.graphs, own_features, self.seen)

    @property
    def target(self) -> Target:
        """What the model was trained to predict: solvability or win rate."""
        return TARGETS[self.manifest.target]

    @property
    def rules(self) -> RuleSet:
        """The rules under which the model's levels were labelled."""
        return self.manifest.rules

    @property
    def generator(self) -> Generator:
        """A generator of levels like the training data. For a bundle before format 3, it is the default generator."""
        return self.manifest.generator or Generator()

    @property
    def dealt_levels(self) -> Generator:
        """The default generator of levels to serve to players, which is normally that of the training data.

        A model that was trained on the default preset, a mix of many kinds of level, gets Endless mode's instead.
        """
        is_the_default = self.rules.is_standard and self.manifest.training.get("kind") == DEFAULT_PRESET
        return Generator() if is_the_default else self.generator

    def judge(self, boards: Boards, threads: int | None = None) -> Judgement:
        """Predict whether each board is solvable, with each model's score and any quick proof that it isn't."""
        proofs, scores = score_levels(boards, self.scorer, self.manifest.prefilter, threads)
        return Judgement(self._voting.decide(scores, proofs.rejected), scores, proofs)

    def accepts_solvable(self, board: Board) -> bool:
        """Return whether the ensemble accepts a level that is known to be solvable. Stop once enough members agree."""
        scores = np.zeros((1, len(self.graphs)))  # a higher score never undoes an acceptance
        prefiltered = np.zeros(1, np.bool_)
        fewest = min(self._voting.votes_needed, len(self.graphs))
        for asked, (member, score) in enumerate(self.scorer.in_turn(board[np.newaxis]), 1):
            scores[:, member] = score
            if asked >= fewest and self._voting.decide(scores, prefiltered).accepted[0]:
                return True
        return False

    def probability(self, judgement: Judgement) -> Scores:
        """Return each level's probability of being solvable (or won, for a win-rate model), or NaN if uncalibrated."""
        if self.manifest.calibration is None:
            return np.full(len(judgement.scores), np.nan)
        return self.manifest.calibration.probability(judgement.scores, judgement.proofs.rejected)

    def win_rates(self, boards: Boards, threads: int | None = None) -> Scores:
        """Return the chance that a player wins an attempt on each level."""
        if "winRate" not in self.target.columns:
            raise BundleError("this bundle knows no win rates. Train one with +experiment=win_rate data.path=plays.csv")
        return self.probability(self.judge(boards, threads))

    def predictions(self, levels: DerivedLevels | Attempts) -> Predictions:
        """Predict labelled levels, or a play log's solvable levels, and pair the results with the truth for metrics."""
        proofs, scores = score_levels(levels.boards, self.scorer, self.manifest.prefilter, even_if_rejected=False)
        if isinstance(levels, Attempts):
            assert self.manifest.calibration is not None
            return Predictions.of_win_rates(levels, self.manifest.calibration.log_odds(scores))
        truth = GroundTruth.of(levels)
        return Predictions.of_vote(truth, scores, proofs.rejected, self._voting, self.manifest.calibration)

    def reasons(self, boards: Boards, judgement: Judgement) -> list[str]:
        """Return, for each level, why it was predicted to be unsolvable, or "" if it was accepted."""
        reasons = judgement.proofs.reasons(boards)
        decision = judgement.decision
        for row in np.flatnonzero(~decision.accepted & ~judgement.proofs.rejected):
            reasons[row] = self._voting.objection(decision.votes[row], decision.score[row])
        return reasons

    def predict(self, fens: Iterable[Any], threads: int | None = None) -> "pd.DataFrame":
        """Predict each level's solvability, as a DataFrame with a row for each. `threads` defaults to all cores.

        `score` is the members' mean, and `votes` counts those in favour. `reason` says why a level was rejected,
        or warns of a kind of level that the models never saw. `probability` is the calibrated chance that the level
        is solvable. A malformed level has `solvable` False, no score, and a reason that starts with "invalid".
        A win-rate bundle gives `winRate`, `solvable` and `reason`.
        """
        from .frames import data_frame

        return data_frame(self.columns([fens] if isinstance(fens, str) else level_texts(fens), threads))

    def attempt(
        self, fens: Iterable[Any], tries: int | None = None, seed: int = 0, chance: bool = True
    ) -> "pd.DataFrame":
        """Play each level with the bundle's policy network, and return `won`, `moves`, `tries` and `winChance`.

        Args:
            fens: The levels. A malformed one is not won, and has no `winChance`.
            tries: The most attempts for each level. By default, the number that the bundle uses when it predicts.
            seed: The same seed gives the same play.
            chance: Whether to estimate the chance that one sampled try wins, which takes several times as long.

        Example: `load_bundle("player.zip").attempt(["8/8/8/8/8/8/8/Kq6"], tries=1).moves`.
        """
        import pandas as pd

        texts = [fens] if isinstance(fens, str) else level_texts(fens)
        columns, _ = attempt_levels(self.scorer, texts, tries, seed, chance, threads=None)
        return pd.DataFrame(columns).astype({"won": bool, "tries": "Int64", "winChance": float})

    def columns(self, texts: list[str], threads: int | None = None) -> dict[str, Any]:
        """Predict the levels, and return the same table as `predict`, but as a dict of columns and without pandas."""
        boards, valid, errors = parse_fens(texts, self.rules)
        judgement = self.judge(boards, threads)

        def in_valid_rows(values: Any, elsewhere: Any, kind: type) -> NDArray[Any]:
            if not errors:
                return np.asarray(values, kind)
            column: NDArray[Any] = np.empty(len(texts), kind)
            column[valid] = values
            column[~valid] = elsewhere
            return column

        invalid = [f"invalid: {cause}" for cause in errors.values()]
        columns = {
            "compoundFen": texts,
            "solvable": in_valid_rows(judgement.decision.accepted, False, bool),
            "score": in_valid_rows(judgement.decision.score, np.nan, float),
            "votes": in_valid_rows(judgement.decision.votes.sum(axis=1), 0, int),
            "reason": in_valid_rows(self._notes(boards, judgement), invalid, object),
            **dict.fromkeys(("probability", "winRate"), in_valid_rows(self.probability(judgement), np.nan, float)),
        }
        return {name: columns[name] for name in self.target.columns}

    def _notes(self, boards: Boards, judgement: Judgement) -> list[str]:
        reasons = self.reasons(boards, judgement)
        warnings = self.manifest.supported_levels.warnings(boards)
        if not any(warnings):
            return reasons
        return ["; ".join(filter(None, notes)) for notes in zip(reasons, warnings, strict=True)]


def load_bundle(path: str | Path, features: str | FeatureSet | None = None) -> Bundle:
    """Open a bundle.zip. One that is damaged or too new raises `BundleError`.

    Args:
        path: The file.
        features: Your own feature set or its import path, if the bundle was trained on one.

    >>> load_bundle("bundle.zip").predict(["8/8/8/8/8/8/8/Bq6"]).solvable.tolist()
    [False]
    """
    features = find_features(features) if features else None
    with open_archive(path, ECHO_CHESS) as archive:
        manifest = Manifest.model_validate(archive.manifest)
        if manifest.rules_version != RULES_VERSION:
            raise BundleError(
                f"was trained under version {manifest.rules_version} of the game's rules, and this echochess plays "
                f"version {RULES_VERSION}; train it again, or load it with the release that made it"
            )
        graphs = [archive.read(member.file, member.sha256) for member in manifest.members]
        seen = np.frombuffer(archive.read(SEEN_FILE), "<u8") if manifest.format_version >= 4 else None
        return Bundle(manifest, graphs, features, seen)


def _feature_set_for(manifest: Manifest, given: str | FeatureSet | None) -> FeatureSet:
    wanted = manifest.feature_set
    needs = f"needs feature set {wanted.name!r} version {wanted.version}"
    if wanted.source is None:
        try:
            return feature_set(wanted.name, wanted.version)
        except KeyError:
            raise BundleError(f"{needs}; upgrade echochess") from None
    if given is None:
        raise BundleError(
            f"{needs}, which is its author's own. Install {wanted.source.rpartition('.')[0]}, or put it in this "
            f"folder, and pass --features {wanted.source}; in Python, load_bundle(path, features={wanted.source!r})"
        )
    features = find_features(given)
    if (features.name, features.version, features.columns) != (wanted.name, wanted.version, wanted.columns):
        raise BundleError(f"{needs}, and the one given has another name, version or list of columns")
    for vector in manifest.test_vectors:
        if not np.allclose(features.table(np.array([vector.cells], np.uint8)), vector.features, rtol=1e-4):
            raise BundleError(f"{needs}, and the one given computes other values than it did in training")
    return features
