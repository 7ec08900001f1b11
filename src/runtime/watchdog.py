"""Stops Python code that has got stuck, such as a user's function with a loop that never ends."""

import ctypes
import threading
from typing import Self


class Stalled(BaseException):
    """Raised in a thread that has stopped feeding its `Watchdog`. Like Ctrl-C, it passes an `except Exception`."""


class Watchdog:
    """A context manager that raises `Stalled` in its block if `feed` is not called for some seconds.

    A timer signal would be simpler, but works only on the main thread, and not on Windows.
    """

    def __init__(self, seconds: int) -> None:
        self._seconds = seconds
        self._hungry_seconds = 0  # counted and not read from a clock, which runs on while a laptop sleeps
        self._is_over = threading.Event()

    def __enter__(self) -> Self:
        threading.Thread(target=self._watch, args=(threading.get_ident(),), daemon=True).start()
        return self

    def __exit__(self, *_error: object) -> None:
        self._is_over.set()

    def feed(self) -> None:
        """Show that the block is making progress."""
        self._hungry_seconds = 0

    def _watch(self, thread: int) -> None:
        while not self._is_over.wait(1):
            self._hungry_seconds += 1
            if self._hungry_seconds > self._seconds:
                ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread), ctypes.py_object(Stalled))
                return
