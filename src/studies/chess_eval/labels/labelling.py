"""Labels chess games with one Stockfish process per core. Each finished shard (batch of games) is cached in a file."""

import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from typing import TypeAlias

import chess
import numpy as np
from chess.engine import Limit
from joblib import Parallel, delayed

from ....data.shards import ShardStore, code_digest
from ....runtime.files import digest
from ....runtime.progress import progress_bar
from ..inputs.positions import pieces_of
from ..stockfish import Label, Stockfish
from .dataset import Dataset
from .self_play import play_game

Game: TypeAlias = int | tuple[str, ...]  # a seed to play one from, or a recorded game's FENs
Shard: TypeAlias = list[tuple[int, Game]]  # games with their numbers

_SHARD_POSITIONS = 4000
_PLAYED_GAME_POSITIONS = 200
_FEWEST_GAMES = 3  # one for each split; these are labelled however short the time


@dataclass(frozen=True)
class Labeller:
    """Labels chess positions with Stockfish at a fixed depth, and caches each finished batch of games in `folder`."""

    stockfish: str | None
    depth: int
    folder: Path

    def engine_name(self) -> str:
        """Start the engine briefly, and return the name that it reports."""
        with self._engine() as engine:
            return engine.name

    def label(self, games: Iterable[Game], processes: int, seconds: float) -> Dataset:
        """Label the games' positions with Stockfish, in parallel. No new game is started after `seconds`."""
        deadline = time.time() + seconds
        engine_name = self.engine_name()
        parts = [Dataset.of([])]
        shards = takewhile(lambda shard: _is_due(shard[0][0], deadline), _shards(games))
        # Processes, because making the moves takes a good share of the time, and holds the GIL.
        pool = Parallel(processes, return_as="generator", batch_size=1)
        with progress_bar("labelling", None, " positions") as bar:
            for part in pool(delayed(self._label_shard)(shard, engine_name, deadline) for shard in shards):
                parts.append(part)
                bar.update(len(part.games))
        return Dataset.joined(parts)

    def _engine(self) -> Stockfish:
        return Stockfish(self.stockfish, Limit(depth=self.depth))

    def _label_shard(self, shard: Shard, engine_name: str, deadline: float) -> Dataset:
        key = digest(shard, engine_name, self.depth, code_digest(__name__))
        store = ShardStore(self.folder)
        if key in store:
            return store.load(key, Dataset)
        rows: list[tuple[object, ...]] = []
        with self._engine() as engine:
            for number, game in shard:
                if not _is_due(number, deadline):
                    return Dataset.of(rows)
                engine.forget()
                for board, (fen, chance, move) in _labels(engine, number, game):
                    rows.append((number, fen, pieces_of(board), board.turn, chance, move.uci()))
        return store.save(key, Dataset.of(rows))


def _is_due(game_number: int, deadline: float) -> bool:
    return game_number < _FEWEST_GAMES or time.time() < deadline


def _labels(engine: Stockfish, number: int, game: Game) -> Iterator[tuple[chess.Board, Label]]:
    if isinstance(game, int):
        return play_game(engine.label, np.random.default_rng([game, number]))
    return ((board, engine.label(board)) for board in map(chess.Board, game))


def _shards(games: Iterable[Game]) -> Iterator[Shard]:
    shard = []
    positions = 0
    for number, game in enumerate(games):
        shard.append((number, game))
        positions += _PLAYED_GAME_POSITIONS if isinstance(game, int) else len(game)
        if positions >= _SHARD_POSITIONS:
            yield shard
            shard = []
            positions = 0
    if shard:
        yield shard
