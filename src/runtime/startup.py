"""Keeps Python's cycle collector from slowing the start and the end of our own processes.

Libraries such as MLflow and torch make hundreds of thousands of objects on import, and hardly any are garbage. The
collector would go through them again and again while they load, and several times more at exit.
Both functions act on the whole process, so only an entry point may call them.
"""

import atexit
import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def collector_paused() -> Iterator[None]:
    """Collect nothing during a block of imports, and leave what they made out of every later collection."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def collect_rarely() -> None:
    """Collect only once 200,000 more objects are alive, and not at exit. This suits imports that are spread out."""
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
