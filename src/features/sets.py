"""The named feature sets. Bundles refer to them, so a released one never changes: add a version beside it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..game.board import Boards, Flags, checked
from ..parallel import map_chunks
from . import board, graph, narrowed
from .board import Table


@dataclass(frozen=True)
class FeatureSet:
    name: str
    version: int
    columns: tuple[str, ...]
    parts: tuple[Callable[[Boards], Table], ...]

    @property
    def categorical(self) -> Flags:
        return np.array([column in board.CATEGORICAL for column in self.columns])

    def table(self, boards: Boards, threads: int | None = None) -> Table:
        table = np.empty((len(boards), len(self.columns)), np.float32)

        def fill(rows: slice) -> None:
            chunk = checked(boards[rows])
            np.concatenate([part(chunk) for part in self.parts], axis=1, out=table[rows])

        map_chunks(fill, len(boards), threads=threads)
        return table


FEATURE_SETS = (
    FeatureSet("post", 1, board.NAMES, (board.board_features,)),
    FeatureSet("graph", 1, board.NAMES + graph.NAMES, (board.board_features, graph.graph_features)),
    FeatureSet(
        "narrowed",
        1,
        board.NAMES + graph.NAMES + narrowed.NAMES,
        (board.board_features, graph.graph_features, narrowed.narrowed_features),
    ),
)


def feature_set(name: str, version: int | None = None) -> FeatureSet:
    """The given version, or else the newest. Raises `KeyError` if there is no such set."""
    for candidate in reversed(FEATURE_SETS):
        if candidate.name == name and version in (None, candidate.version):
            return candidate
    raise KeyError(name)
