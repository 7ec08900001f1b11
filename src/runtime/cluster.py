"""Runs tasks on a Dask cluster."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from importlib import import_module
from typing import Any, TypeVar

from ..errors import ConfigError
from .progress import say

T = TypeVar("T")

WORKER_WAIT_SECONDS = 60
CHECK_EVERY_SECONDS = 5

_TASKS_IN_FLIGHT = 64


@contextmanager
def connected_cluster(address: str | None) -> Iterator[Any]:
    """A client of the scheduler at `address`, or of N new worker processes for "local:N". None for no address."""
    if address is None:
        yield None
        return
    try:
        distributed = import_module("distributed")
    except ImportError:
        raise ConfigError("a cluster needs Dask: pip install '.[cluster]' in the project folder") from None
    try:
        if address.startswith("local:"):
            workers = int(address.removeprefix("local:"))
            if workers < 1:
                raise ValueError("it needs at least one worker")
            options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
            client = distributed.Client(n_workers=workers, **options)
        else:
            client = distributed.Client(address, timeout=10)
    except (OSError, ValueError) as error:
        raise ConfigError(f"can't use the Dask cluster {address!r}: {error}") from error
    with client:
        try:
            await_a_worker(client)
            yield client
        except (CancelledError, distributed.KilledWorker, distributed.comm.CommClosedError) as error:
            cause = str(error).partition("\n")[0]
            raise ConfigError(f"lost the Dask cluster {address!r} ({cause}); run this again once it is back") from error


def on_cluster(client: Any, tasks: Iterable[Callable[..., T]]) -> Iterator[T]:
    """Yield the tasks' results, in order."""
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
    say(f"The Dask cluster has no workers. Waiting {WORKER_WAIT_SECONDS} s for one...", in_passing=True)
    try:
        client.wait_for_workers(1, timeout=WORKER_WAIT_SECONDS)
    except TimeoutError:
        raise ConfigError(f"no worker has joined; start one with: dask worker {client.scheduler.address}") from None
