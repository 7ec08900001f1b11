"""Spreads batch work over cores. Threads are enough, because the compiled Numba functions release the GIL."""

import os
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

from loky import cpu_count

from ..errors import ConfigError

T = TypeVar("T")

_pause: ContextVar[Callable[[], None]] = ContextVar("pause", default=lambda: None)


def checkpoint() -> None:
    """Mark a point where long work can be paused or cancelled: call the callback set by `pausing_with`, if any."""
    _pause.get()()


@contextmanager
def pausing_with(pause: Callable[[], None]) -> Iterator[None]:
    """Inside the block, make every `checkpoint()` call on this thread call `pause`."""
    token = _pause.set(pause)
    try:
        yield
    finally:
        _pause.reset(token)


def thread_count(threads: int | None = None) -> int:
    """Return `threads` if given, else every core that this process may use."""
    if threads is None:
        limit = os.environ.get("OMP_NUM_THREADS", "")  # parallel launchers set it for their workers
        if limit.isdecimal() and int(limit):
            return int(limit)
        return int(cpu_count())  # which heeds a container's quota
    if threads < 1:
        raise ConfigError(f"threads must be at least 1, not {threads}")
    return threads


def chunks_of(rows: int, chunk_rows: int) -> list[slice]:
    """Cut a number of rows into consecutive slices. No rows give one empty slice."""
    return [slice(start, min(start + chunk_rows, rows)) for start in range(0, max(rows, 1), chunk_rows)]


def map_chunks(work: Callable[[slice], T], rows: int, chunk_rows: int = 1024, threads: int | None = None) -> list[T]:
    """Call `work` on consecutive slices of `rows` rows, and return the results in order."""
    chunks = chunks_of(rows, chunk_rows)
    workers = 1 if threads is None and len(chunks) == 1 else min(thread_count(threads), len(chunks))
    if workers == 1:
        return [work(chunk) for chunk in chunks]
    is_abandoned = threading.Event()  # Ctrl-C reaches only this thread, which must tell the others to stop

    def stop_if_abandoned() -> None:
        if is_abandoned.is_set():
            raise CancelledError

    def until_abandoned(chunk: slice) -> T:
        with pausing_with(stop_if_abandoned):
            return work(chunk)

    with ThreadPoolExecutor(workers) as pool:
        try:
            return list(pool.map(until_abandoned, chunks))
        finally:
            is_abandoned.set()


def prefetched(tasks: Iterable[Callable[[], T]], ahead: int, threads: int = 1) -> Generator[T, None, None]:
    """Yield the tasks' results in order, running the next `ahead` in background threads. Closing it stops them."""
    pending: deque[Future[T]] = deque()
    pool = ThreadPoolExecutor(threads)
    try:
        for task in tasks:
            pending.append(pool.submit(task))
            if len(pending) > ahead:
                yield pending.popleft().result()
        yield from (future.result() for future in pending)
    finally:
        pool.shutdown(cancel_futures=True)
