"""File locks, with a clear error on file systems that don't support locking."""

import errno
from contextlib import AbstractContextManager
from pathlib import Path

from filelock import FileLock

from ..errors import ConfigError


def locked(path: Path, wait: bool = True) -> AbstractContextManager[object]:
    """Lock `path` for a `with` block. If it is already locked and `wait` is False, raise `TimeoutError`."""
    try:
        return FileLock(path).acquire(blocking=wait)
    except OSError as error:
        if error.errno not in (errno.ENOLCK, errno.EOPNOTSUPP):
            raise
        raise ConfigError(
            f"{path.parent} is on a file system without locks, as some network drives are, so two runs could damage "
            "each other's files there. Put output_dir and the MLflow store (tracking.uri) on a local disk"
        ) from error
