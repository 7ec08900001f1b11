"""Designs batches of distinct levels. A seed gives the same batch on any number of threads or machines."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple, TypeVar

import numpy as np

from ...data.shards import NO_STORE, ShardStore
from ...errors import ConfigError, NoLevelError
from ...game.board import Board, Boards
from ...game.symmetry import family_keys, has_near_copy
from ...runtime.files import digest
from ...runtime.processes import connected_cluster
from .advice import advice
from .attempts import Design, SearchResults, attempt, finished
from .brief import Brief

MAX_DESIGNED = 10**7
PATIENCE = 24  # give up after this many searches in a row find no new level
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
    """Raise `ConfigError` if the count, the seed or the distance between levels is out of range."""
    if seed < 0 or not 0 <= count <= MAX_DESIGNED:
        raise ConfigError(f"the seed can't be negative, and the count must be from 0 to {MAX_DESIGNED:,}")
    if not 1 <= apart <= 64:
        raise ConfigError(f"levels can be kept from 1 to 64 squares apart, not {apart}")


class _Search(NamedTuple):
    board: Board  # the best that it found
    distance: float  # from the brief
    family: int
    level: Design | None  # None unless the board meets the brief


@dataclass(frozen=True)
class Designer:
    """Runs design searches, on threads or on a cluster. Its settings don't change which levels a seed gives."""

    threads: int | None = None
    cluster: str | None = None  # a Dask scheduler's address, or "local:N" for N worker processes
    shards: ShardStore = NO_STORE  # keeps finished work, so that a killed job resumes
    patience: int = PATIENCE

    def levels(
        self, brief: Brief, count: int, seed: int, apart: int = 1, earlier: Boards | None = None
    ) -> Iterator[Design]:
        """Design and yield `count` levels that differ in `apart` or more squares from each other and from `earlier`."""
        check_batch(count, seed, apart)
        to_avoid = np.empty((0, 64), np.uint8) if earlier is None else earlier
        families: set[int] = set()  # a key for each level so far, which its shifts, flips and turns share
        misses: list[_Search] = []  # since the last new level
        start = 0
        with connected_cluster(self.cluster if count else None) as client:
            while len(families) < count:
                # One search at a time would leave cores idle on a hard brief, so rounds grow with the misses.
                stop = start + max(count - len(families), len(misses))
                for search in self._searches(brief, seed, start, stop, client):
                    board, _, family, level = search
                    if level is None or family in families or has_near_copy(board, to_avoid, apart):
                        misses.append(search)
                        if len(misses) == self.patience:
                            raise NoLevelError(_shortfall(brief, misses, len(families), apart))
                        continue
                    yield level
                    families.add(family)
                    if len(families) == count:
                        return
                    if apart > 1:  # otherwise `families` finds every copy, and far sooner
                        to_avoid = np.vstack([to_avoid, board])
                    misses = []
                start = stop

    def _searches(self, brief: Brief, seed: int, start: int, stop: int, client: Any) -> Iterator[_Search]:
        """Run the design searches numbered `start` to `stop - 1`, and yield their results in order."""
        spans = [(first, min(_SHARD_ATTEMPTS, stop - first)) for first in range(start, stop, _SHARD_ATTEMPTS)]
        jobs = [(digest(brief, seed, span), partial(attempt, brief, seed, *span)) for span in spans]
        for boards, distances in self.shards.run(jobs, SearchResults, client, self.threads):
            designs = finished(boards[distances == 0], brief, self.threads)
            for board, distance, family in zip(boards, distances, family_keys(boards).tolist(), strict=True):
                yield _Search(board, distance, family, next(designs) if distance == 0 else None)


def _shortfall(brief: Brief, misses: list[_Search], found: int, apart: int) -> str:
    """Return an error message that says why the design searches found no new level, and what to request instead."""
    outcome = f"found no {'further ' if found else ''}{brief} in {len(misses)} searches"
    if any(miss.level for miss in misses):
        copies = f"within {apart - 1} squares" if apart > 1 else "copies"
        return f"{outcome}: the ones that fit were {copies} of earlier ones. Try a larger board, or more pieces"
    nearest = min(misses, key=lambda miss: miss.distance)
    return f"{outcome}. {advice(nearest.board, brief)}"


def tidiest(brief: Brief, find: Callable[[Brief], T]) -> T:
    """Call `find` with ever looser tidiness requirements, and return the first result that is not a `NoLevelError`.

    It first asks for a level with no needless piece or wall, then allows needless walls, then uses `brief` as given.
    """
    # Levels with several white pieces are slow to measure, so their walls are not checked.
    for spare_walls in (False, True) if brief.white_pieces == 1 else (True,):
        with suppress(NoLevelError):
            return find(replace(brief, tidy=True, spare_walls=spare_walls))
    return find(brief)


def first_found(brief: Brief, seed: int, threads: int | None, apart: int = 1, earlier: Boards | None = None) -> Design:
    """Design one level that meets `brief`, or raise `NoLevelError`. A `tidy` request gets only a few searches."""
    designer = Designer(threads, patience=_TIDY_SEARCHES) if brief.tidy else Designer(threads)
    (level,) = designer.levels(brief, 1, seed, apart, earlier)
    return level
