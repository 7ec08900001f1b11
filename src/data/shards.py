"""Long jobs in shards, which run here or on a Dask cluster, and which a killed job takes up again."""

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
    """Keeps finished shards in a folder, each under a digest of all that decides it. With no folder it keeps none."""

    folder: Path | None = None

    @classmethod
    def beside(cls, out: Path | None) -> Self:
        """Return the store of a job that writes the file `out`."""
        return cls(out and out.parent / f".{out.name}.shards")

    def __contains__(self, key: str) -> bool:
        return self.folder is not None and self._path(key).exists()

    def load(self, key: str, kind: Callable[..., S]) -> S:
        """Read a finished shard."""
        return kind(**read_arrays(self._path(key)))

    def save(self, key: str, shard: S) -> S:
        """Keep a finished shard, and return it."""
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
        """Yield each job's shard in order, and run only the jobs that aren't done.

        A job comes with a digest of its inputs, and takes `threads`. Shards of other code or rules don't count.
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
    """Hash a module and all that it imports, which for a job includes the rules and the solver."""
    return files_digest(reachable_files([module]))
