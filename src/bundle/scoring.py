"""Runs members' ONNX graphs on boards."""

from collections.abc import Sequence

import numpy as np
import onnxruntime

from ..ensemble.voting import Scores
from ..features.sets import FeatureSet
from ..features.views import TABLE, VIEWS
from ..game.board import Boards
from ..parallel import map_chunks


class Scorer:
    """Safe to share between threads."""

    def __init__(self, features: FeatureSet, views: Sequence[str], graphs: Sequence[bytes]) -> None:
        options = onnxruntime.SessionOptions()
        # Cores go to chunks instead, so that a score never depends on how threads added it up.
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 4
        self._features, self._views = features, list(views)
        self._sessions = [onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"]) for graph in graphs]
        self._outputs = [session.get_outputs()[-1].name for session in self._sessions]

    def scores(self, boards: Boards, threads: int | None = None) -> Scores:
        """[level, member]"""
        scores = np.empty((len(boards), len(self._sessions)))

        def fill(rows: slice) -> None:
            chunk = boards[rows]
            inputs = {
                view: {TABLE: self._features.table(chunk, threads=1)} if view == TABLE else VIEWS[view](chunk)
                for view in set(self._views)
            }
            for member, (session, view) in enumerate(zip(self._sessions, self._views, strict=True)):
                (output,) = session.run([self._outputs[member]], inputs[view])
                scores[rows, member] = output.reshape(len(chunk), -1)[:, -1]

        if len(boards):
            map_chunks(fill, len(boards), 512, threads)
        return scores.clip(0, 1)  # a float32 sum of leaves can overshoot
