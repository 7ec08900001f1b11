"""Saves, loads and runs a trained chess evaluation model. Its bundle is a zip of a manifest and an ONNX graph."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ...bundle.archive import Kind, checksum, open_archive, write_archive
from ...bundle.scoring import onnx_session
from ...errors import BundleError, LevelError
from .inputs.encodings import ENCODINGS
from .inputs.positions import Chances, Pieces, Turns, from_planes

CHESS = Kind("chess_eval", "a chess model", version=1)
INPUT = "positions"

_GRAPH = "model.onnx"
_BATCH = 512


class Evaluator:
    """A trained network, run with onnxruntime. Called on bitboards, it gives White's winning chances."""

    def __init__(self, graph: bytes, encoding: str, for_the_mover: bool) -> None:
        self._graph = graph
        self._encoding = encoding
        self._for_the_mover = for_the_mover
        self._encode = ENCODINGS[encoding]
        self._session = onnx_session(graph)

    def score(self, planes: ArrayLike, white_to_move: ArrayLike = True) -> Chances:
        """Return White's winning chance for [n, 12, 8, 8] boards. `white_to_move` is one flag, or one per board."""
        planes = np.asarray(planes)
        turns = np.asarray(white_to_move)
        if planes.shape[1:] != (12, 8, 8):
            raise LevelError(f"planes must have the shape [n, 12, 8, 8], not {list(planes.shape)}")
        if not np.isin(planes, (0, 1)).all() or planes.sum(axis=1).max(initial=0) > 1:
            raise LevelError("planes must hold only 0 and 1, with at most one piece on a square")
        if turns.shape not in ((), (len(planes),)) or not np.isin(turns, (0, 1)).all():
            raise LevelError(f"white_to_move must be true or false, or {len(planes)} such flags")
        return self(from_planes(planes != 0), np.broadcast_to(turns != 0, len(planes)))

    def __call__(self, pieces: Pieces, white_to_move: Turns) -> Chances:
        chances = np.empty(len(pieces))
        for start in range(0, len(pieces), _BATCH):
            rows = slice(start, start + _BATCH)
            encoded = self._encode(pieces[rows], white_to_move[rows])
            chances[rows] = self._session.run(None, {INPUT: encoded})[0]
        return np.where(white_to_move, chances, 1 - chances) if self._for_the_mover else chances

    def save(self, path: Path, card: dict[str, Any]) -> None:
        """Write the model to `path` as a bundle (a zip file), adding the metadata in `card` to its manifest."""
        manifest = {"sha256": checksum(self._graph), "encoding": self._encoding, "for_the_mover": self._for_the_mover}
        write_archive(path, CHESS, manifest | card, {_GRAPH: self._graph})


def load_evaluator(path: str | Path) -> Evaluator:
    """Load a chess model from its bundle file. Raise `BundleError` if that is damaged, too new or not a chess model."""
    with open_archive(path, CHESS) as archive:
        manifest = archive.manifest
        if manifest["encoding"] not in ENCODINGS:
            raise BundleError("made by a newer release; upgrade echochess")
        return Evaluator(archive.read(_GRAPH, manifest["sha256"]), manifest["encoding"], manifest["for_the_mover"])
