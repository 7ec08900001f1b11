"""Runs tasks on a Dask cluster."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any, TypeVar

from .errors import ConfigError

T = TypeVar("T")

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
        yield client


def on_cluster(client: Any, tasks: Iterable[Callable[[], T]]) -> Iterator[T]:
    """The tasks' results, in order."""
    running: deque[Any] = deque()
    for task in tasks:
        running.append(client.submit(task, pure=False))
        if len(running) == _TASKS_IN_FLIGHT:
            yield running.popleft().result()
    while running:
        yield running.popleft().result()
