"""Messages and progress bars. Both go to standard error, which leaves standard output to data."""

import sys
from multiprocessing import parent_process
from typing import Any

from tqdm import tqdm


def say(message: str) -> None:
    """Print a message for the user, without breaking a progress bar."""
    tqdm.write(f"{message}\n", file=sys.stderr, end="")  # in one piece, as threads may speak at once


def progress_bar(description: str, total: int | None, unit: str) -> "tqdm[Any]":
    """Return a progress bar that appears only if the step is slow. Without a terminal, it prints occasional lines."""
    if sys.stderr.isatty() and parent_process() is None:  # several processes would draw over each other
        return _Bar(desc=description, total=total, unit=unit, delay=2, mininterval=0.2, leave=False)
    return _Lines(desc=description, total=total, unit=unit, delay=10, mininterval=10, leave=False, ncols=0, miniters=1)


class _Bar(tqdm):  # type: ignore[type-arg]
    def display(self, msg: str | None = None, pos: int | None = None) -> Any:
        """Draw the bar only once its delay has passed. By default, tqdm redraws it after every message."""
        return self.format_dict["elapsed"] >= self.delay and super().display(msg, pos)


class _Lines(tqdm):  # type: ignore[type-arg]
    def update(self, n: float | None = 1) -> bool | None:
        is_due = super().update(n)
        if is_due:
            self.fp.write(f"{self}\n")
        return is_due

    def display(self, msg: str | None = None, pos: int | None = None) -> None:
        """Do nothing: this class prints whole lines in `update` instead of drawing a bar."""

    def clear(self, nolock: bool = False) -> None:
        """Do nothing: this class prints whole lines, so there is no bar to erase."""
