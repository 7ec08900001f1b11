"""Runs long jobs in shards, locally or on a Dask cluster. Finished shards are saved, so a killed job can resume."""

import shutil
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple, Self, TypeVar

from ..game.moves import RULES_VERSION
from ..runtime.files import digest, read_arrays, write_arrays
from ..runtime.processes import on_cluster
from ..runtime.progress import say
from ..runtime.source_code import files_digest, reachable_files

S = TypeVar("S", bound=NamedTuple)  # of arrays


@dataclass(frozen=True)
class ShardStore:
    """An on-disk cache of a long job's finished shards, keyed by a hash of their inputs. With no folder, it is off."""

    folder: Path | None = None

    @classmethod
    def beside(cls, out: Path | None) -> Self:
        """Return a store that keeps its shards in a hidden folder next to the output file `out`."""
        return cls(out and out.parent / f".{out.name}.shards")

    def __contains__(self, key: str) -> bool:
        return self.folder is not None and self._path(key).exists()

    def load(self, key: str, kind: Callable[..., S]) -> S:
        """Read a finished shard."""
        return kind(**read_arrays(self._path(key)))

    def save(self, key: str, shard: S) -> S:
        """Save a finished shard under `key` if the store has a folder, and return the shard."""
        if self.folder:
            write_arrays(self._path(key), **shard._asdict())
        return shard

    def clear(self) -> None:
        """Delete the shards, once their rows are safely stored elsewhere."""
        if self.folder:
            shutil.rmtree(self.folder, ignore_errors=True)

    def run(
        self, jobs: Sequence[tuple[str, partial[S]]], kind: Callable[..., S], client: Any, threads: int | None
    ) -> Iterator[S]:
        """Yield each job's result in order, loading it from disk if it was saved earlier and computing it otherwise.

        Each job is a hash of its inputs and a function that takes `threads`. A change to the code or the game's rules
        invalidates the saved results.
        """
        if self.folder:
            jobs = [(digest(inputs, RULES_VERSION, code_digest(job.func.__module__)), job) for inputs, job in jobs]
        done = [key in self for key, _ in jobs]
        if any(done):
            say(f"Resuming: {sum(done)} of {len(jobs)} shards are already done.")
        waiting = [job for (_, job), is_done in zip(jobs, done, strict=True) if not is_done]
        tasks = [partial(job, threads=1 if client else threads) for job in waiting]
        results = on_cluster(client, tasks) if client else (task() for task in tasks)
        for (key, _), is_done in zip(jobs, done, strict=True):
            yield self.load(key, kind) if is_done else self.save(key, next(results))

    def _path(self, key: str) -> Path:
        return Path(self.folder or "", f"{key[:24]}.npz")


NO_STORE = ShardStore()


@cache
def code_digest(module: str) -> str:
    """Hash the source of a module and of the project code that it imports, for use in cache keys."""
    return files_digest(reachable_files([module], top_only=True))
