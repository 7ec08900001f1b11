"""Runs jobs in other processes: new ones on this machine, or the workers of a Dask cluster."""

import dataclasses
import io
import multiprocessing
import os
import pickle
import signal
import threading
import time
import warnings
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, CancelledError, Executor, Future, wait
from contextlib import ExitStack, contextmanager
from functools import lru_cache
from importlib import import_module
from typing import Any, Generic, NamedTuple, TypeVar

import cloudpickle
import loky
import psutil
from tqdm import tqdm

from ..errors import ConfigError, EchoChessError
from .progress import say
from .startup import collect_rarely
from .uris import redacted_message

T = TypeVar("T")

WORKER_WAIT_SECONDS = 60
CHECK_EVERY_SECONDS = 5

_TASKS_IN_FLIGHT = 64
_IDLE_SECONDS = 60
_THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
_STARTING = threading.Lock()


class Call(NamedTuple, Generic[T]):
    """A job for `run_in_processes`."""

    function: Callable[[Any], T]
    threads: int  # the most that its libraries may start
    is_isolated: bool = True  # whether it needs a process of its own; if not, it runs in this one


@contextmanager
def connected_cluster(address: str | None) -> Iterator[Any]:
    """Yield a Dask client for the scheduler at `address`, or None if there is no address.

    The address "local:N" starts N worker processes on this machine.
    """
    if address is None:
        yield None
        return
    try:
        distributed = import_module("distributed")
    except ImportError:
        raise ConfigError("a cluster needs Dask: pip install '.[cluster]' in the project folder") from None
    # With Python's own "spawn", each local worker would run the user's script again. loky's processes don't.
    starting = import_module("dask").config.set({"distributed.worker.multiprocessing-method": "loky"})
    with starting, _without_dasks_variables(), _client(distributed, address) as client:
        try:
            await_a_worker(client)
            yield client
        except (CancelledError, distributed.KilledWorker, distributed.comm.CommClosedError) as error:
            cause = str(error).partition("\n")[0]
            message = f"lost the Dask cluster '{address}' ({cause}); run this again once it is back"
            raise ConfigError(redacted_message(message, address)) from None


@contextmanager
def _without_dasks_variables() -> Iterator[None]:
    """When the block ends, remove the environment variables that Dask set in this process during it."""
    before = set(os.environ)
    try:
        yield
    finally:
        for name in set(os.environ) - before:
            if "DASK" in name:
                del os.environ[name]


def _client(distributed: Any, address: str) -> Any:
    try:
        if not address.startswith("local:"):
            return distributed.Client(address, timeout=10)
        workers = int(address.removeprefix("local:"))
        if workers < 1:
            raise ValueError("it needs at least one worker")
        return distributed.Client(
            n_workers=workers,
            threads_per_worker=1,
            worker_class=_contained_nanny(distributed),
            host="127.0.0.1",
            dashboard_address=None,
        )
    except (OSError, ValueError) as error:
        raise ConfigError(redacted_message(f"can't use the Dask cluster '{address}': {error}", address)) from None


def _contained_nanny(distributed: Any) -> type:
    """Return a Dask nanny (worker supervisor) class that sets environment variables only in its worker.

    The default nanny also sets them in this process whenever it starts a worker. They include OMP_NUM_THREADS=1, which
    would change how a run divides its cores and time. Dask's config can't turn off all of them.
    """

    class ContainedNanny(distributed.Nanny):  # type: ignore[misc]
        def __init__(self, *arguments: Any, **options: Any) -> None:
            super().__init__(*arguments, **options)
            self.pre_spawn_env: dict[str, str] = {}  # `env` has them too, and the worker sets those itself

    return ContainedNanny


def on_cluster(client: Any, tasks: Iterable[Callable[..., T]]) -> Iterator[T]:
    """Run the tasks on a Dask cluster, and yield their results in order."""
    running: deque[Any] = deque()
    for task in tasks:
        running.append(client.submit(task, pure=False))
        if len(running) == _TASKS_IN_FLIGHT:
            yield _result(client, running.popleft())
    while running:
        yield _result(client, running.popleft())


def _result(client: Any, future: Any) -> Any:
    while True:
        try:
            return future.result(timeout=CHECK_EVERY_SECONDS)
        except TimeoutError:
            if future.done():  # the task's own error
                raise
            await_a_worker(client)


def await_a_worker(client: Any) -> None:
    """Return once the cluster has a worker. Raise if its scheduler has gone, or if none joins in time."""
    if client.status != "running":
        raise CancelledError("its scheduler has gone")
    if client.nthreads():
        return
    say(f"The Dask cluster has no workers. Waiting {WORKER_WAIT_SECONDS} s for one...")
    try:
        client.wait_for_workers(1, timeout=WORKER_WAIT_SECONDS)
    except TimeoutError:
        raise ConfigError(f"no worker has joined; start one with: dask worker {client.scheduler.address}") from None


def run_in_processes(
    calls: Mapping[str, Call[T]], data: Any, *, verb: str, workers: int, cluster: str | None = None
) -> Generator[tuple[str, T], None, None]:
    """Make each call with `data`, in order and `workers` at a time, and yield each name and result as it finishes.

    Each isolated call gets a new process, so it sees no other's state. The other calls take turns in this process,
    which counts as one of the workers. The first failure ends them all, and so does closing the iterator. On a
    `cluster`, each of its workers starts one new process at a time, and every call must be isolated.
    """
    waiting = deque(name for name, call in calls.items() if call.is_isolated)
    local = deque(name for name, call in calls.items() if not call.is_isolated)
    running: dict[Future[T], tuple[str, Any, Any]] = {}
    with connected_cluster(cluster) as client, ExitStack() as cleanup:
        free = list(client.nthreads() if client else range(workers))
        shared = _pickled(data) if waiting else b""
        shared = _kept_by_the_scheduler(client, shared) if client else shared
        while waiting or running or local:
            while waiting and len(free) > bool(local):
                name = waiting.popleft()
                worker = free.pop()
                say(f"{verb} {name}...")
                job = (_pickled(calls[name].function), shared, calls[name].threads)
                if client:
                    executor = client.get_executor(workers=[worker], allow_other_workers=True, pure=False)
                    future = executor.submit(_run_from_a_worker, *job)
                else:
                    executor, future = _start_process(*job, cleanup)
                running[future] = (name, worker, executor)
            if local:
                name = local.popleft()
                say(f"{verb} {name}...")
                yield name, calls[name].function(data)
            done, _ = wait(running, 0 if local else CHECK_EVERY_SECONDS, FIRST_COMPLETED)
            if client:
                await_a_worker(client)
            for future in done:
                name, worker, executor = running.pop(future)
                result = _result_of(name, future)
                executor.shutdown()
                free.append(worker)
                yield name, result


def background_pool(workers: int, prepare: Callable[[], None] = lambda: None) -> Executor:
    """Return a pool of processes that each call `prepare` first. They end with this process, or when long idle."""
    pool: Executor = loky.ProcessPoolExecutor(
        workers,
        timeout=_IDLE_SECONDS,
        initializer=_start_worker,
        initargs=(os.getpid(), prepare),
        env=dict.fromkeys(_THREAD_VARIABLES, "1"),
    )
    return pool


def map_in_processes(function: Callable[[Any], T], items: Iterable[Any], workers: int, code: str) -> list[T]:
    """Call `function` on each item in a pool of processes, and return the results in order.

    The pool is kept for the next call, unless `code` differs: a hash of any source that the processes have imported.
    """
    pool = _kept_pool(workers, code)
    try:
        futures = [pool.submit(function, item) for item in items]  # `map` would cancel them, which upsets `shutdown`
        return [future.result() for future in futures]
    except BaseException:
        _kept_pool.cache_clear()
        pool.shutdown(kill_workers=True)  # or they would finish their items first
        raise


@lru_cache(1)
def _kept_pool(workers: int, _code: str) -> Any:
    return background_pool(workers)


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """A cloudpickle pickler that keeps the identity of `dataclasses.MISSING`.

    A dataclass from a notebook is pickled by value, and a copy of `MISSING` would be mistaken for a field's default.
    """

    def reducer_override(self, value: Any) -> Any:
        if value is dataclasses.MISSING:
            return getattr, (dataclasses, "MISSING")
        return super().reducer_override(value)


def _pickled(value: Any) -> bytes:
    buffer = io.BytesIO()
    _Pickler(buffer).dump(value)
    return buffer.getvalue()


def _kept_by_the_scheduler(client: Any, data: bytes) -> Any:
    """Send `data` to the cluster as a task's result, which Dask can restore if the worker that holds it dies."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        return client.submit(bytes, data, pure=False)


def _run_from_a_worker(function: bytes, data: bytes, threads: int) -> Any:
    """On a Dask worker, run a pickled call in a new process, since the worker may hold modules from earlier runs."""
    with ExitStack() as cleanup:
        executor, future = _start_process(function, data, threads, cleanup)
        result = future.result()
        executor.shutdown()
        return result


def _start_process(function: bytes, data: bytes, threads: int, cleanup: ExitStack) -> tuple[Any, Future[Any]]:
    limits = dict.fromkeys(_THREAD_VARIABLES, str(threads))
    executor = loky.ProcessPoolExecutor(1, initializer=_start_worker, initargs=(os.getpid(),), env=limits)
    cleanup.callback(executor.shutdown, kill_workers=True)
    # Python forbids a daemon, such as a Dask worker, to have children. Ours are safe: they exit with their parent.
    this = multiprocessing.current_process()
    with _STARTING:
        was_daemon = this.daemon
        this.daemon = False
        try:
            return executor, executor.submit(_run, function, data)
        finally:
            this.daemon = was_daemon


def _run(function: bytes, data: bytes) -> Any:
    try:
        return pickle.loads(function)(pickle.loads(data))
    finally:
        for child in multiprocessing.active_children():  # joblib's workers would hold this process for five minutes
            child.terminate()


def _result_of(name: str, future: Future[T]) -> T:
    try:
        return future.result()
    except loky.process_executor.TerminatedWorkerError as error:
        raise EchoChessError(
            f"the process for {name} died. It crashed, or ran out of memory; workers=1 takes the least"
        ) from error


def _start_worker(parent: int, prepare: Callable[[], None] = lambda: None) -> None:
    collect_rarely()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent gets Ctrl-C too, and ends its workers
    tqdm.set_lock(threading.RLock())  # its own lock is a semaphore, which a killed process would leak
    threading.Thread(target=_end_with_parent, args=(parent,), daemon=True).start()
    prepare()


def _end_with_parent(parent: int) -> None:
    """Wait until the parent process has gone, and then exit. A parent that is killed can't stop its own workers."""
    while (current := psutil.Process().parent()) and current.pid == parent:
        time.sleep(0.2)
    os._exit(1)
