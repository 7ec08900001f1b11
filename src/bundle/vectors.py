"""Builds test vectors: levels with the model's expected outputs, for checking a port to another language."""

import numpy as np

from ..game.fen import to_fen
from .manifest import TestVector
from .predictor import Bundle

_CANDIDATES = 300
_SEED = 10 * 2**32  # with a small one, they could be the very levels of a generated file
_OF_EACH_FATE = 4


def vectors_of(bundle: Bundle) -> list[TestVector]:
    """Build test vectors from a few levels of each outcome: accepted, rejected by the vote, and pre-filtered."""
    boards = bundle.generator.generate(_CANDIDATES, _SEED)
    judgement = bundle.judge(boards)
    accepted = judgement.decision.accepted
    prefiltered = judgement.proofs.rejected
    probabilities = bundle.probability(judgement)
    fates = (accepted, ~accepted & ~prefiltered, prefiltered)
    rows = np.concatenate([np.flatnonzero(fate)[:_OF_EACH_FATE] for fate in fates])
    return [
        TestVector(
            fen=to_fen(boards[row]),
            cells=boards[row].tolist(),
            features=features,
            scores=judgement.scores[row].tolist(),
            prefiltered=prefiltered[row].item(),
            solvable=accepted[row].item(),
            probability=probabilities[row],
        )
        for row, features in zip(rows, bundle.scorer.features.table(boards[rows]).tolist(), strict=True)
    ]
