"""Memoises slow calls on disk. A call's key is its function, all its arguments, our source and the libraries' versions.

Entries are written atomically, so runs can share a cache and can be killed at any time.
"""

import dataclasses
import os
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeVar, TypeVarTuple

import joblib
import numpy as np
from pydantic import BaseModel

from ..runtime.exits import describe
from ..runtime.files import digest, file_identity, replacing
from ..runtime.progress import say
from .versions import code_identity, is_source_unchanged

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")

_ENTRIES = "[0-9a-f]" * 64 + ".joblib"
_ABANDONED_AFTER_SECONDS = 3600


@dataclasses.dataclass(frozen=True)
class Cache:
    """A disk cache. `cache(function, *arguments)` returns the stored result, or else computes and stores it."""

    folder: Path | None = dataclasses.field(compare=False)  # with None, nothing is kept
    max_bytes: float = dataclasses.field(default=0, compare=False)

    def __call__(self, function: Callable[[*Arguments], T], *arguments: *Arguments) -> T:
        if self.folder is None:
            return function(*arguments)
        key = key_of_call(function, *arguments)
        result = self.load(key)
        if result is None:
            result = function(*arguments)
            self.store(key, result)
            result = self.load(key, default=result)  # the stored arrays are memory-mapped, which frees their memory
        return result  # type: ignore[no-any-return]

    def load(self, key: str, default: Any = None) -> Any:
        """Return what is stored under a key, or `default` if that is missing or damaged."""
        if self.folder is None:
            return default
        entry = self.folder / f"{key}.joblib"
        with suppress(OSError):  # it is missing, or the cache is read-only
            os.utime(entry)
        try:
            return load_value(entry)
        except Exception:  # unpickling a damaged file can raise nearly anything
            return default

    def store(self, key: str, result: object) -> None:
        """Store a result, and then delete the least recently used entries until the cache is within its size limit."""
        if self.folder is None or not is_source_unchanged():
            return
        try:
            if not self.folder.exists():
                self.folder.mkdir(parents=True, exist_ok=True)
                (self.folder / ".gitignore").write_text("*\n")
            save_value(self.folder / f"{key}.joblib", result)
            _evict(self.folder, self.max_bytes)
        except OSError as error:  # the run can go on without it
            say(f"Warning: the cache in {self.folder} can't be written ({describe(error)}).")


NO_CACHE = Cache(None)


def key_of_call(function: Callable[..., Any], *arguments: Any) -> str:
    """Return a call's cache key: a hash of the function, its arguments, the training code and library versions."""
    return digest(fingerprint([function, *arguments]), code_identity())


def fingerprint(value: Any) -> str:
    """Return a hash of a value's content, for a cache key. For a path, the file's content is hashed.

    Dataclass fields with `compare=False` are left out, so use that for fields that don't affect the result. An
    unsupported type raises `TypeError`, since part of its content might be missed.
    """
    if value is None or isinstance(value, str | int | float | np.generic):
        return repr(value)
    if isinstance(value, bytes):
        return digest(np.frombuffer(value, np.uint8))
    if isinstance(value, np.ndarray):
        return digest(value.dtype, value.shape, value)
    if isinstance(value, Path):
        return digest(file_identity(value))
    if isinstance(value, list | tuple):
        return digest(*map(fingerprint, value))
    if isinstance(value, dict):
        return fingerprint(list(value.items()))
    if isinstance(value, BaseModel):
        return fingerprint(dict(value))
    if isinstance(value, partial):
        return fingerprint([value.func, value.args, value.keywords])
    if dataclasses.is_dataclass(value):
        fields = {field.name: getattr(value, field.name) for field in dataclasses.fields(value) if field.compare}
        return fingerprint([type(value).__name__, fields])
    if callable(value) and "<" not in getattr(value, "__qualname__", "<"):  # not a lambda, nor a closure
        return f"{value.__module__}.{value.__qualname__}"
    raise TypeError(f"a {type(value).__name__} can't be part of a cache key")


def save_value(path: Path, value: object) -> None:
    """Pickle a value to a file, atomically."""
    with replacing(path) as draft:
        joblib.dump(value, draft)


def load_value(path: Path) -> Any:
    """Load a value that `save_value` pickled. Its arrays are memory-mapped, so processes share their memory."""
    return joblib.load(path, mmap_mode="c")


def _evict(folder: Path, max_bytes: float) -> None:
    with suppress(FileNotFoundError):  # another run is evicting too, and will finish the job
        for draft in folder.glob(f".{_ENTRIES}.*.partial"):  # left by a run that was killed
            if time.time() - draft.stat().st_mtime > _ABANDONED_AFTER_SECONDS:
                draft.unlink()
        room = max_bytes
        for entry in sorted(folder.glob(_ENTRIES), key=lambda entry: entry.stat().st_mtime, reverse=True):
            room -= entry.stat().st_size
            if room < 0:
                entry.unlink()
