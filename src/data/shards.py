"""Long jobs in shards, which run here or on a Dask cluster, and which a killed job takes up again."""

import shutil
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from ..cluster import on_cluster
from ..files import read_arrays, write_arrays
from ..progress import say

S = TypeVar("S", bound=NamedTuple)  # of arrays


def run_shards(
    jobs: Sequence[tuple[str, Callable[..., S]]],
    kind: Callable[..., S],
    folder: Path | None,
    client: Any,
    threads: int | None,
) -> Iterator[S]:
    """The jobs' results, in order. Each job has a digest of all that decides its result, and takes `threads`."""
    paths = [folder and folder / f"{key[:24]}.npz" for key, _ in jobs]
    saved = [bool(path and path.exists()) for path in paths]
    if any(saved):
        say(f"Resuming: {sum(saved)} of {len(jobs)} shards are already done.", in_passing=True)
    waiting = [job for (_, job), done in zip(jobs, saved, strict=True) if not done]
    tasks = [partial(job, threads=1 if client else threads) for job in waiting]
    fresh = on_cluster(client, tasks) if client else (task() for task in tasks)
    for path, done in zip(paths, saved, strict=True):
        shard = kind(**read_arrays(path)) if path and done else next(fresh)
        if path and not done:
            write_arrays(path, **shard._asdict())
        yield shard


def shard_folder(out: Path | None) -> Path | None:
    """Where a job that writes `out` keeps its finished shards."""
    return out and out.parent / f".{out.name}.shards"


def forget_shards(folder: Path | None) -> None:
    """Delete saved shards, once their rows are safely stored elsewhere."""
    if folder:
        shutil.rmtree(folder, ignore_errors=True)
