"""How the commands end: a user's mistake or a failing disk gives one message, not a traceback."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import metadata

from ..errors import EchoChessError
from .signals import stoppable


def describe(error: BaseException) -> str:
    """Return an error's message, without the number that an OS error has."""
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return str(error)


@contextmanager
def short_errors() -> Iterator[None]:
    """Turns the errors that a user can put right into a message and a non-zero exit."""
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
    """By our extra, if that is what brings the module."""
    installed = metadata.distributions(name="echochess")
    for requirement in (requirement for package in installed for requirement in package.requires or ()):
        if extra := re.match(rf"{re.escape(str(module))}\b.*extra == .(\w+)", requirement):
            return f"; in the project folder, run: pip install '.[{extra[1]}]'"
    return "; install it, or in the project folder run: pip install ."
