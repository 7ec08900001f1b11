"""Measures how closely a chess evaluation function matches Stockfish, with a material count as the baseline."""

from typing import Any

import chess
import numpy as np
from numpy.typing import NDArray

from .inputs.positions import Evaluate, material_count
from .labels.dataset import Dataset
from .players import searching_player

_MOVES_COMPARED = 3000
_RESAMPLES = 1000


def assess(evaluate: Evaluate, data: Dataset) -> dict[str, Any]:
    """Compare `evaluate` and a material baseline with Stockfish: return each one's MSE and best-move agreement rate."""
    playable = np.flatnonzero(data.moves != b"0000")
    sample = data.take(np.random.default_rng(0).permutation(playable)[:_MOVES_COMPARED])
    boards = [chess.Board(fen.decode()) for fen in sample.fens]
    figures: dict[str, Any] = {}
    for prefix, evaluation in {"": evaluate, "baseline_": material_count}.items():
        errors = evaluation(data.pieces, data.white_to_move) - data.chances
        figures |= _mean(f"{prefix}mse", errors**2, data.games)
        moves = np.array([move.uci() for move in map(searching_player(evaluation), boards)], np.bytes_)
        figures |= _mean(f"{prefix}agreement", moves == sample.moves, sample.games)
    return figures


def _mean(name: str, values: NDArray[Any], games: NDArray[np.int64]) -> dict[str, Any]:
    """Return the mean of `values` and its 95% bootstrap interval, resampling whole games rather than positions."""
    if not len(values):
        return {name: 0.0, f"{name}_interval": [0.0, 1.0]}
    game_of = np.unique(games, return_inverse=True)[1]
    totals = np.bincount(game_of, values)
    counts = np.bincount(game_of)
    random = np.random.default_rng(0)
    draws = (random.integers(len(totals), size=len(totals)) for _ in range(_RESAMPLES))
    means = [totals[draw].sum() / counts[draw].sum() for draw in draws]
    interval = np.quantile(means, [0.025, 0.975]).tolist() if len(totals) > 1 else [0.0, 1.0]
    return {name: float(values.mean()), f"{name}_interval": interval}
