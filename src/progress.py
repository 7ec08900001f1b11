"""Messages and progress bars. Both go to standard error, which leaves standard output to data."""

import sys
from typing import Any

from tqdm import tqdm


def say(message: str) -> None:
    tqdm.write(message, file=sys.stderr)


def progress_bar(description: str, total: int | None, unit: str) -> "tqdm[Any]":
    """A bar that shows up only for a long step, and that a log file gets to see only now and then."""
    interval = 0.2 if sys.stderr.isatty() else 10
    return tqdm(desc=description, total=total, unit=unit, delay=2, mininterval=interval, leave=False)
