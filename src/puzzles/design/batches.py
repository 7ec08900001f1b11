"""Designed levels in any number: all different, and the same for a seed wherever the searches run."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeVar

import numpy as np

from ...data.shards import NO_STORE, ShardStore
from ...errors import ConfigError, NoLevelError
from ...game.board import Board, Boards
from ...game.symmetry import family_keys, has_near_copy
from ...runtime.files import digest
from ...runtime.processes import connected_cluster
from .advice import advice
from .attempts import Design, DesignAttempts, attempt, finished
from .brief import Brief

MAX_DESIGNED = 10**7
PATIENCE = 24  # attempts in a row that may bring nothing new
_SHARD_ATTEMPTS = PATIENCE  # so that a hopeless brief stops after one shard
_TIDY_SEARCHES = 4

T = TypeVar("T")


def design(
    bits: float, *, count: int = 1, seed: int = 0, threads: int | None = None, apart: int = 1, **wishes: Any
) -> list[Design]:
    """Design levels of a chosen difficulty, or raise `NoLevelError` if the search finds too few.

    Args:
        bits: Each level has from this many bits to one more, or to `most_bits`.
        count: How many levels to make. None is a shift, flip or turn of another.
        seed: The same seed gives the same levels, on any number of `threads`.
        apart: Any two differ in at least this many squares, under every shift, flip and turn.
        wishes: The other fields of `Brief`, such as `unique=True`, `tidy=True`, `shape="4x4"` or `moves=(8, 12)`.

    >>> (level,) = design(8, unique=True)
    >>> int(level.difficulty), level.solutions
    (8, 1)
    """
    return list(Designer(threads).levels(Brief(bits, **wishes), count, seed, apart))


def check_batch(count: int, seed: int, apart: int) -> None:
    """Raise `ConfigError` for a batch that can't be meant."""
    if seed < 0 or not 0 <= count <= MAX_DESIGNED:
        raise ConfigError(f"the seed can't be negative, and the count must be from 0 to {MAX_DESIGNED:,}")
    if not 1 <= apart <= 64:
        raise ConfigError(f"levels can be kept from 1 to 64 squares apart, not {apart}")


@dataclass(frozen=True)
class Designer:
    """Where the searches run, and how long it keeps trying. Neither changes which levels a seed gives."""

    threads: int | None = None
    cluster: str | None = None  # a Dask scheduler's address, or "local:N" for N worker processes
    shards: ShardStore = NO_STORE  # keeps finished work, so that a killed job resumes
    patience: int = PATIENCE

    def levels(
        self, brief: Brief, count: int, seed: int, apart: int = 1, earlier: Boards | None = None
    ) -> Iterator[Design]:
        """Yield the seed's first `count` levels that are `apart` squares from each other, and from any `earlier`."""
        check_batch(count, seed, apart)
        progress = _Progress(brief, apart, np.empty((0, 64), np.uint8) if earlier is None else earlier, self.patience)
        with connected_cluster(self.cluster if count else None) as client:
            while progress.found < count:
                # One level at a time would leave cores idle on a hard brief, so rounds grow with the misses.
                stop = progress.attempts + max(count - progress.found, len(progress.misses))
                spans = [
                    (at, min(_SHARD_ATTEMPTS, stop - at)) for at in range(progress.attempts, stop, _SHARD_ATTEMPTS)
                ]
                jobs = [(digest(brief, seed, span), partial(attempt, brief, seed, *span)) for span in spans]
                for shard in self.shards.run(jobs, DesignAttempts, client, self.threads):
                    for level in progress.new_levels(shard, self.threads):
                        yield level
                        if progress.found == count:
                            return


class _Progress:
    """Reads the attempts in order, so that the point of giving up is the same on any number of threads."""

    def __init__(self, brief: Brief, apart: int, earlier: Boards, patience: int) -> None:
        self._patience = patience
        self.attempts = 0
        self.misses: list[tuple[float, Board]] = []  # since the last new level
        self._brief = brief
        self._apart = apart
        self._to_avoid = earlier
        self._families: set[int] = set()
        self._repeats = 0

    @property
    def found(self) -> int:
        return len(self._families)

    def new_levels(self, shard: DesignAttempts, threads: int | None) -> Iterator[Design]:
        designs = finished(shard.boards[shard.distances == 0], self._brief, threads)
        for board, distance, family in zip(*shard, family_keys(shard.boards).tolist(), strict=True):
            self.attempts += 1
            level = next(designs) if distance == 0 else None
            if level and family not in self._families and not self._is_near_copy(board):
                self._families.add(family)
                if self._apart > 1:  # otherwise the family's key is enough, and far quicker
                    self._to_avoid = np.vstack([self._to_avoid, board])
                self.misses = []
                self._repeats = 0
                yield level
                continue
            self.misses.append((distance, board))
            self._repeats += level is not None
            if len(self.misses) == self._patience:
                raise NoLevelError(self._shortfall())

    def _is_near_copy(self, board: Board) -> bool:
        return len(self._to_avoid) > 0 and has_near_copy(board, self._to_avoid, self._apart)

    def _shortfall(self) -> str:
        further = "further " if self.found else ""
        outcome = f"found no {further}{self._brief} in {self._patience} searches"
        if self._repeats:
            copies = f"within {self._apart - 1} squares" if self._apart > 1 else "copies"
            return f"{outcome}: the ones that fit were {copies} of earlier ones. Try a larger board, or more pieces"
        distances, boards = zip(*self.misses, strict=True)
        return f"{outcome}. {advice(boards[np.argmin(distances)], self._brief)}"


def tidiest(brief: Brief, find: Callable[[Brief], T]) -> T:
    """Find a tidy level, else one that may have needless walls, and else any. `find` raises `NoLevelError`."""
    # A squad takes so long to measure that it is spared the check of each wall.
    for spare_walls in (False, True) if brief.white_pieces == 1 else (True,):
        with suppress(NoLevelError):
            return find(replace(brief, tidy=True, spare_walls=spare_walls))
    return find(brief)


def first_found(brief: Brief, seed: int, threads: int | None, apart: int = 1, earlier: Boards | None = None) -> Design:
    """Design one level for `tidiest`. A tidy search is slow and has others to fall back on, so it gives up early."""
    designer = Designer(threads, patience=_TIDY_SEARCHES) if brief.tidy else Designer(threads)
    (level,) = designer.levels(brief, 1, seed, apart, earlier)
    return level
