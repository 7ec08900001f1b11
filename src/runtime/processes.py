"""Runs jobs in other processes: new ones on this machine, or the workers of a Dask cluster."""

import multiprocessing
import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import ExitStack
from typing import Any, TypeVar

import loky
import psutil
from tqdm import tqdm

from ..errors import EchoChessError
from .cluster import CHECK_EVERY_SECONDS, await_a_worker, connected_cluster
from .progress import say

T = TypeVar("T")

_THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


def run_in_processes(
    jobs: Mapping[str, Callable[[Any], T]], data: Any, *, verb: str, workers: int, threads: int, cluster: str | None
) -> Generator[tuple[str, T], None, None]:
    """Call each job with `data`, in order and `workers` at a time, and yield each name and result as it finishes.

    A local job gets a process of its own, so no job sees another's state. The first failure ends them all, and so does
    closing the iterator. On a `cluster`, each of its workers takes one job at a time.
    """
    if multiprocessing.current_process().daemon and not cluster:  # Python allows such a process no children
        yield from ((name, job(data)) for name, job in jobs.items())
        return
    waiting = deque(jobs)
    running: dict[Future[T], tuple[str, Any, Any]] = {}
    with connected_cluster(cluster) as client, ExitStack() as cleanup:
        free = list(client.nthreads() if client else range(workers))
        data = client.scatter(data, hash=False) if client else data
        while waiting or running:
            while waiting and free:
                name = waiting.popleft()
                worker = free.pop()
                say(f"{verb} {name}...", in_passing=True)
                executor = _dask_executor(client, worker) if client else _local_executor(threads, cleanup)
                running[executor.submit(jobs[name], data)] = (name, worker, executor)
            done, _ = wait(running, CHECK_EVERY_SECONDS, FIRST_COMPLETED)
            if client:
                await_a_worker(client)
            for future in done:
                name, worker, executor = running.pop(future)
                result = _result_of(name, future)
                executor.shutdown()
                free.append(worker)
                yield name, result


def _dask_executor(client: Any, worker: object) -> Any:
    return client.get_executor(workers=[worker], allow_other_workers=True, pure=False)


def _local_executor(threads: int, cleanup: ExitStack) -> Any:
    limits = dict.fromkeys(_THREAD_VARIABLES, str(threads))
    executor = loky.ProcessPoolExecutor(1, initializer=_start_worker, initargs=(os.getpid(),), env=limits)
    cleanup.callback(executor.shutdown, kill_workers=True)
    return executor


def _result_of(name: str, future: Future[T]) -> T:
    try:
        return future.result()
    except loky.process_executor.TerminatedWorkerError as error:
        raise EchoChessError(
            f"the process for {name} died. It crashed, or ran out of memory; workers=1 takes the least"
        ) from error


def _start_worker(parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent gets Ctrl-C too, and ends its workers
    tqdm.set_lock(threading.RLock())  # its own lock is a semaphore, which a killed process would leak
    threading.Thread(target=_end_with_parent, args=(parent,), daemon=True).start()


def _end_with_parent(parent: int) -> None:
    """A parent that is killed outright can't end its workers."""
    while (current := psutil.Process().parent()) and current.pid == parent:
        time.sleep(0.2)
    os._exit(1)
