"""Ends a command with a short message instead of a traceback after a user error, a disk error or a signal."""

import os
import re
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import metadata
from types import FrameType

from ..errors import EchoChessError


@contextmanager
def stoppable() -> Iterator[Callable[[], None]]:
    """Inside the block, make SIGTERM raise an exception as Ctrl-C does, so that clean-up code runs.

    Some libraries swallow that exception, so this yields a function that raises it again if a signal has arrived.
    """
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


def describe(error: BaseException) -> str:
    """Return an error's message. For an `OSError`, leave out the "[Errno N]" prefix."""
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return str(error)


@contextmanager
def short_errors() -> Iterator[None]:
    """Turn the errors that a user can fix into a short message and a non-zero exit code."""
    try:
        with stoppable():
            yield
            sys.stdout.flush()
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(141)
    except (EchoChessError, OSError) as error:
        sys.exit(f"error: {describe(error)}")
    except ModuleNotFoundError as error:  # the small install for serving, or a missing extra
        sys.exit(f"error: this needs the {error.name} package{_how_to_install(error.name)}")
    except MemoryError as error:
        sys.exit(f"error: out of memory. {error}")
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        sys.exit(130)


def _how_to_install(module: str | None) -> str:
    """Return advice on installing a missing module, naming the echochess extra that provides it if there is one."""
    installed = metadata.distributions(name="echochess")
    for requirement in (requirement for package in installed for requirement in package.requires or ()):
        if extra := re.match(rf"{re.escape(str(module))}\b.*extra == .(\w+)", requirement):
            return f"; in the project folder, run: pip install '.[{extra[1]}]'"
    return "; install it, or in the project folder run: pip install ."
