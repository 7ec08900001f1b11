"""Messages and progress bars. Both go to standard error, which leaves standard output to data."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from tqdm import tqdm

_transcript: ContextVar[list[str] | None] = ContextVar("transcript", default=None)


def say(message: str, *, in_passing: bool = False) -> None:
    """A message `in_passing` is about how the work is going, not what it found, and is not recorded."""
    tqdm.write(f"{message}\n", file=sys.stderr, end="")  # in one piece, as threads may speak at once
    transcript = _transcript.get()
    if transcript is not None and not in_passing:
        transcript.append(message)


@contextmanager
def recorded() -> Iterator[list[str]]:
    """Collects what is said inside the block, so that it can be said again when the work is reused."""
    transcript: list[str] = []
    token = _transcript.set(transcript)
    try:
        yield transcript
    finally:
        _transcript.reset(token)


def progress_bar(description: str, total: int | None, unit: str) -> "tqdm[Any]":
    """A bar that shows up only for a long step, and that a log file gets to see only now and then."""
    interval = 0.2 if sys.stderr.isatty() else 10
    return tqdm(desc=description, total=total, unit=unit, delay=2, mininterval=interval, leave=False)
