"""The ONNX graphs that encode boards for the models and combine their scores, loaded from `.onnxtxt` templates."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from string import Template

import numpy as np
import onnx
from numpy.typing import ArrayLike

from ...ensemble.voting import LOGIT_FLOOR, Calibration, Voting, logits
from ...features.views import PLANE_LETTERS
from ...game.board import CELL_LETTERS


def decision_graph(voting: Voting, calibration: Calibration) -> onnx.GraphProto:
    """Build the graph that turns the members' `scores` into `solvable` and `probability`."""
    is_weighted = voting.rule == "weighted"
    bar = np.clip(voting.score_needed, -LOGIT_FLOOR / 2, 1)
    return _parsed(
        "decision",
        members=len(voting.thresholds),
        thresholds=voting.thresholds,
        least_votes=voting.votes_needed,
        least_score=-1.0 if is_weighted else voting.score_needed,
        voting_weights=voting.member_weights,
        least_logit=logits(bar) if is_weighted else -1000.0,
        weights=calibration.weights,
        intercept=calibration.intercept,
        logit_floor=LOGIT_FLOOR,
    )


def _planes(letters: str) -> onnx.GraphProto:
    return _parsed("planes", count=len(letters), codes=[CELL_LETTERS.index(letter) for letter in letters])


def _capture_graph() -> onnx.GraphProto:
    return _parsed("capture_graph", bits=np.left_shift(1, np.arange(64, dtype=np.int64)))


def _fen_text() -> onnx.GraphProto:
    top_rank_first = np.arange(64).reshape(8, 8)[::-1]
    places = np.pad(top_rank_first, ((0, 0), (0, 1)), constant_values=64).ravel()[:-1]
    return _parsed("fen_text", places=places, letters=list(f"{CELL_LETTERS}/".encode()))


def _parsed(name: str, **numbers: ArrayLike) -> onnx.GraphProto:
    text = Template(Path(__file__).with_name(f"{name}.onnxtxt").read_text())
    written = {key: ", ".join(map(repr, np.ravel(value).tolist())) for key, value in numbers.items()}
    return onnx.parser.parse_graph(text.substitute(written))


# For each view that can be exported, a graph that computes it from `cells`. Views that need narrowing can't be.
VIEW_GRAPHS: dict[str, Callable[[], onnx.GraphProto]] = {
    **{view: partial(_planes, letters) for view, letters in PLANE_LETTERS.items()},
    "capture_graph": _capture_graph,
    "fen_text": _fen_text,
}
