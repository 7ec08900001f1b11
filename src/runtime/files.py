"""Writing files so that a crash leaves the old version or the new one, never half of either."""

import errno
import glob
import hashlib
import json
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import psutil
from numpy.typing import NDArray

from ..errors import DataError

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary path to write to, and rename it to `path` if the block succeeds."""
    if path.exists() and not path.is_file():
        raise DataError(f"{path} is a folder, device or pipe, and only a regular file can be written whole")
    path = path.resolve()  # writes through a link instead of replacing it
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        yield partial
        with partial.open("rb+") as written:
            os.fsync(written.fileno())
        partial.replace(path)
    except OSError as error:
        # On a full disk, report `path`. The original error names no file, or only the temporary one.
        if error.errno in _NO_ROOM:
            raise OSError(error.errno, error.strerror, str(path)) from error
        raise
    finally:
        partial.unlink(missing_ok=True)


def remove_partials(path: Path) -> None:
    """Delete the temporary files that killed processes left behind while writing `path`."""
    path = path.resolve()
    for partial in path.parent.glob(f".{glob.escape(path.name)}.*.partial"):
        writer = partial.suffixes[-2][1:]
        if writer.isdecimal() and not psutil.pid_exists(int(writer)):
            partial.unlink(missing_ok=True)


def check_writable(path: Path) -> None:
    """Raise `DataError` if no file can be written at `path`. Call it before long work whose result goes there."""
    if path.is_dir():
        raise DataError(f"can't write {path}: it is a folder")
    parent = _existing_parent(path)
    if not (parent.is_dir() and os.access(parent, os.W_OK)):
        raise DataError(f"can't write {path}: {parent} is not a folder that you may write to")


def check_room(path: Path, size: int) -> None:
    """Raise `DataError` if the disk can't take about `size` more bytes at `path`."""
    free = shutil.disk_usage(_existing_parent(path)).free
    if size > free:
        raise DataError(f"{path} would take about {size / 2**30:,.1f} GB, and the disk has {free / 2**30:,.1f} GB free")


def _existing_parent(path: Path) -> Path:
    return next(filter(Path.exists, path.resolve().parents))


def write_bytes(path: Path, content: bytes) -> None:
    """Write a file atomically, so that a crash never leaves it half written."""
    with replacing(path) as partial:
        partial.write_bytes(content)


def write_json(path: Path, value: Any) -> None:
    """Write indented JSON. NaN is refused, since it is not JSON."""
    write_bytes(path, (json.dumps(value, indent=2, allow_nan=False) + "\n").encode())


def read_json(path: Path) -> Any:
    """Read and parse a JSON file."""
    return json.loads(path.read_bytes())


def write_arrays(path: Path, **arrays: Any) -> None:
    """Write an .npz file, with no pickle in it."""
    with replacing(path) as partial, partial.open("wb") as file:
        np.savez(file, allow_pickle=False, **arrays)


def read_arrays(path: Path) -> dict[str, NDArray[Any]]:
    """Read an .npz file, and return its arrays by name."""
    with np.load(path) as arrays:
        return dict(arrays)


def digest(*parts: Any) -> str:
    """Return a SHA-256 over arrays' bytes and other values' `repr`."""
    state = hashlib.sha256()
    for part in parts:
        state.update(np.ascontiguousarray(part).data if isinstance(part, np.ndarray) else repr(part).encode())
    return state.hexdigest()


def file_digest(path: Path) -> str:
    """Return the SHA-256 of a file."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def file_identity(path: Path) -> list[str]:
    """Return the name of a file or a folder, and a hash of its content.

    A pipe can be read only once, so it gets a random hash. So does a missing file, which its reader will report.
    """
    if path.is_dir():
        files = sorted(filter(Path.is_file, path.rglob("*")))
        return [path.name, digest([(file.relative_to(path).as_posix(), file_digest(file)) for file in files])]
    return [path.name, file_digest(path) if path.is_file() else uuid.uuid4().hex]
