"""A loaded bundle. Neither loading nor predicting imports a training library."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ..ensemble.prefilter import Proofs, prefilter
from ..ensemble.voting import Decision, Scores
from ..errors import BundleError, LevelError
from ..features.sets import feature_set
from ..features.views import TABLE, VIEWS
from ..game.board import Boards
from ..game.fen import parse_fens
from ..game.generator import Generator
from .archive import read_archive
from .manifest import Manifest
from .scoring import Scorer

if TYPE_CHECKING:
    import pandas as pd

COLUMNS = ("compoundFen", "solvable", "score", "votes", "reason")


class Judgement(NamedTuple):
    decision: Decision
    scores: Scores  # [level, member]
    proofs: Proofs


class Bundle:
    def __init__(self, manifest: Manifest, graphs: list[bytes]) -> None:
        self.manifest = manifest
        self._voting = manifest.voter()
        wanted, views = manifest.feature_set, [member.view for member in manifest.members]
        try:
            features = feature_set(wanted.name, wanted.version)
        except KeyError:
            raise BundleError(
                f"needs feature set {wanted.name!r} version {wanted.version}; upgrade echochess"
            ) from None
        for view in set(views) - {TABLE, *VIEWS}:
            raise BundleError(f"needs the model input {view!r}; upgrade echochess")
        try:
            self._scorer = Scorer(features, views, graphs)
            self._scorer.scores(Generator().generate(2, seed=0))
        except Exception as error:  # onnxruntime's errors share no other base class
            raise BundleError(f"a member is not a model that fits the manifest ({error})") from error

    def judge(self, boards: Boards, threads: int | None = None) -> Judgement:
        proofs = prefilter(boards, self.manifest.prefilter, threads)
        scores = self._scorer.scores(boards, threads)
        return Judgement(self._voting.decide(scores, proofs.rejected), scores, proofs)

    def predict(self, fens: Iterable[str] | str, threads: int | None = None) -> "pd.DataFrame":
        """One row for each level, in order.

        `score` is the members' mean, and `votes` counts those in favour. `reason` gives the pre-filter's proof,
        or warns of a kind of level that the models never saw. A malformed level has `solvable` False, no score,
        and a reason that starts with "invalid".
        """
        import pandas as pd

        if isinstance(fens, pd.DataFrame):  # iterating it would give its column names
            raise LevelError('predict takes the levels themselves, such as table["compoundFen"], not a whole table')
        texts = [fens] if isinstance(fens, str) else list(fens)
        boards, valid, errors = parse_fens(texts)
        decision, _, proofs = self.judge(boards, threads)
        solvable, score = np.zeros(len(texts), np.bool_), np.full(len(texts), np.nan)
        votes, reason = np.zeros(len(texts), np.int64), np.empty(len(texts), object)
        solvable[valid], score[valid], votes[valid] = (decision.accepted, decision.score, decision.votes.sum(axis=1))
        notes = zip(proofs.reasons(boards), self.manifest.supported_levels.warnings(boards), strict=True)
        reason[valid] = ["; ".join(filter(None, pair)) for pair in notes]
        reason[~valid] = [f"invalid: {cause}" for cause in errors.values()]
        return pd.DataFrame(dict(zip(COLUMNS, (texts, solvable, score, votes, reason), strict=True)))


def load_bundle(path: str | Path) -> Bundle:
    """Open a bundle.zip. One that is damaged or too new raises `BundleError`."""
    try:
        return Bundle(*read_archive(Path(path)))
    except BundleError as error:
        raise BundleError(f"{path}: {error}") from error
