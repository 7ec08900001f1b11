"""Makes SIGTERM unwind the stack as Ctrl-C does, so that runs are marked and partial files removed."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType


@contextmanager
def stoppable() -> Iterator[Callable[[], None]]:
    """Yields a check that raises again for a signal whose first exception a library swallowed."""
    received: list[int] = []

    def check() -> None:
        if received:
            raise KeyboardInterrupt if received[0] == signal.SIGINT else SystemExit(128 + received[0])

    def stop(number: int, _frame: FrameType | None) -> None:
        received.append(number)
        check()

    on_main_thread = threading.current_thread() is threading.main_thread()
    previous = {number: signal.signal(number, stop) for number in (signal.SIGINT, signal.SIGTERM) if on_main_thread}
    try:
        yield check
        check()
    except Exception:
        check()  # a library may also have wrapped it in an error of its own
        raise
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
