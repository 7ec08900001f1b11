"""Scores boards by running the ONNX graph of each model in an ensemble."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..ensemble.voting import Scores
from ..features.board import Table
from ..features.sets import FeatureSet
from ..features.views import PLAY, TABLE, VIEWS, Tensors, scoring_order
from ..game.board import Boards, Flags
from ..models.player.playing import Policy
from ..runtime.parallel import map_chunks
from .forest import Forest


class Scorer:
    """Scores boards with each member of a bundle. It is safe to share between threads."""

    def __init__(self, features: FeatureSet, views: Sequence[str], graphs: Sequence[bytes]) -> None:
        self.features = features
        self._views = list(views)
        # A network needs small chunks for its memory. Trees gain from large ones, which spend less time in Python.
        self._chunk_rows = 2048 if set(views) == {TABLE} else 512
        width = len(features.columns)
        self.players = {index: OnnxPlayer(graphs[index]) for index, view in enumerate(views) if view == PLAY}
        self._runners = {index: _runner(graphs[index], view, width) for index, view in enumerate(views) if view != PLAY}

    def scores(self, boards: Boards, threads: int | None = None, unsolvable: Flags | None = None) -> Scores:
        """Return each member's score for each level, as [level, member].

        `unsolvable` marks levels that are proven unsolvable, so a policy network can skip them. It changes no score.
        """
        scores = np.empty((len(boards), len(self._views)))
        order = scoring_order(boards, self._views)

        def fill(chunk: slice) -> None:
            rows = order[chunk]
            for member, found in self.in_turn(boards[rows], None if unsolvable is None else unsolvable[rows]):
                scores[rows, member] = found

        if len(boards):
            map_chunks(fill, len(boards), self._chunk_rows, threads)
        return scores

    def in_turn(self, boards: Boards, unsolvable: Flags | None = None) -> Iterator[tuple[int, Scores]]:
        """Yield (member index, scores) for one ensemble member at a time. The fast tree models come first."""
        inputs: dict[str, Tensors] = {}
        for member in sorted(self._runners, key=lambda member: self._views[member] != TABLE):
            view = self._views[member]
            if view not in inputs:
                inputs[view] = self._inputs(view, boards)
            yield member, self._runners[member](inputs[view]).clip(0, 1)  # a float32 sum of leaves can overshoot
        for member, player in self.players.items():
            yield member, player.policy.scores(boards, player.tries, unsolvable)

    def _inputs(self, view: str, boards: Boards) -> Tensors:
        return {TABLE: self.features.table(boards, threads=1)} if view == TABLE else VIEWS[view](boards)

    def score_table(self, member: int, table: Table) -> Scores:
        """Return one ensemble member's scores for a table of features. The rows need not come from real boards."""
        return np.asarray(self._runners[member]({TABLE: table}), np.float64).clip(0, 1)


class OnnxPlayer:
    """An ensemble member that scores a level by trying to win it with an exported policy network."""

    def __init__(self, graph: bytes) -> None:
        session = onnx_session(graph)
        self.policy = Policy(partial(session.run, ["policy", "value"]))
        self.tries = int(session.get_modelmeta().custom_metadata_map["tries"])


def onnx_session(graph: bytes) -> Any:
    """Return a quiet onnxruntime session that runs on one CPU thread."""
    import onnxruntime  # which a bundle of trees never needs

    options = onnxruntime.SessionOptions()
    # Chunks run in parallel instead, so that a score never depends on the order in which threads sum it.
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])


def _runner(graph: bytes, view: str, width: int) -> Callable[[Tensors], NDArray[Any]]:
    if view == TABLE and (forest := Forest.from_onnx(graph, width)):
        return lambda inputs: forest(inputs[TABLE])
    session = onnx_session(graph)
    last_output = [session.get_outputs()[-1].name]

    def run(inputs: Tensors) -> NDArray[Any]:
        output: NDArray[Any] = session.run(last_output, inputs)[0]
        return output.reshape(len(output), -1)[:, -1]

    return run
