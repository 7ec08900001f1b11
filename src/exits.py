"""How the commands end: a user's mistake or a failing disk gives one message, not a traceback."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from .errors import EchoChessError
from .signals import stoppable

_EXTRAS = {"chess": "chess", "safetensors": "xiangqi", "transformers": "xiangqi"}


def describe(error: BaseException) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return str(error)


@contextmanager
def short_errors() -> Iterator[None]:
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
        install = f"'.[{_EXTRAS[error.name]}]'" if error.name in _EXTRAS else "."
        sys.exit(f"error: this needs the {error.name} package; in the project folder, run: pip install {install}")
    except MemoryError as error:
        sys.exit(f"error: out of memory. {error}")
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        sys.exit(130)
