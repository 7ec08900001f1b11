"""Keeps Python's cycle collector from slowing the start and the end of our own processes.

Libraries such as MLflow and torch make hundreds of thousands of objects on import, and hardly any are garbage. The
collector would go through them again and again while they load, and several times more at exit.
This acts on the whole process, so only an entry point may call it.
"""

import atexit
import gc


def collect_rarely() -> None:
    """Collect only once 200,000 more objects are alive, and not at exit."""
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
