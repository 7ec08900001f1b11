"""File locks, with a message for a file system that has none."""

import errno
from contextlib import AbstractContextManager
from pathlib import Path

from filelock import FileLock

from ..errors import ConfigError


def locked(path: Path, wait: bool = True) -> AbstractContextManager[object]:
    """Lock `path` until the `with` block ends. If `wait` is off and another holds the lock, raise `TimeoutError`."""
    try:
        return FileLock(path).acquire(blocking=wait)
    except OSError as error:
        if error.errno not in (errno.ENOLCK, errno.EOPNOTSUPP):
            raise
        raise ConfigError(
            f"{path.parent} is on a file system without locks, as some network drives are, so two runs could damage "
            "each other's files there. Put output_dir and the MLflow store (tracking.uri) on a local disk"
        ) from error
