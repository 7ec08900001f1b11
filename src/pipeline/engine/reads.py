"""Which files a user's own model reads, so that the cache notices when one of them changes.

Python reports each file that it opens, source files too. It can't report what C code or another process opens, so a
model that imports a library which might do that is not cached at all.
"""

import ast
import os
import re
import sys
import sysconfig
import threading
import traceback
from collections.abc import Iterable
from contextlib import suppress
from importlib.util import source_from_cache
from pathlib import Path
from typing import Any, TypeAlias

from ...runtime.files import digest, file_digest, read_json, write_json
from ...runtime.source_code import is_installed, source_file

Reads: TypeAlias = dict[str, str | None]  # each path as it was opened, with its digest; None if nothing was there

_OPEN_THROUGH_PYTHON = {
    "echochess",
    "imblearn",
    "numpy",
    "onnx",
    "pandas",
    "pydantic",
    "scipy",
    "skl2onnx",
    "sklearn",
    "torch",
    "yaml",
}
_REACH_FURTHER = {"asyncio", "concurrent", "ctypes", "http", "multiprocessing", "socket", "subprocess", "urllib"}
_READING_EVENTS = ("open", "os.listdir", "os.scandir", "sqlite3.connect")
_FILE_NAME = re.compile(r"[\w./-]{1,200}\.\w+")


def is_unchanged(reads: Reads) -> bool:
    """Return whether each of these paths still holds what it did."""
    return all(_digest_of(path) == recorded for path, recorded in reads.items())


def is_users_module(module: str) -> bool:
    """Return whether a module is a file of the user's, and not a library's or a notebook's."""
    path = source_file(module) if module != "__main__" else None
    return path is not None and not is_installed(path) and module.partition(".")[0] not in sys.stdlib_module_names


class Watcher:
    """Records what this process reads from now until it ends, but for files under `ignored` and those of libraries.

    With a `checkpoint`, the record is kept beside it, and a checkpoint whose record is out of date is deleted.
    """

    def __init__(self, ignored: Iterable[Path], checkpoint: Path | None) -> None:
        self.reads: Reads = {}
        self._libraries: set[str] = set()
        self._written: set[str] = set()
        self._ignored = [*ignored, *map(Path, (sysconfig.get_path("stdlib"), "/proc", "/sys", "/dev"))]
        self._thread = threading.local()
        self._record = checkpoint and checkpoint.with_suffix(".reads")
        if checkpoint and self._record and checkpoint.exists():
            self.reads = read_json(self._record) if self._record.exists() else {}
            if not (self.reads and is_unchanged(self.reads)):
                checkpoint.unlink()
                self.reads = {}
        sys.addaudithook(self._hear)

    @property
    def blind_spots(self) -> list[str]:
        """The libraries that the user's code imports, and that may open files unseen."""
        harmless = _OPEN_THROUGH_PYTHON | (sys.stdlib_module_names - _REACH_FURTHER)
        return sorted(name for name in self._libraries - harmless if not is_users_module(name))

    def _hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event not in _READING_EVENTS or getattr(self._thread, "is_recording", False):
            return
        if not isinstance(arguments[0], str | bytes | os.PathLike):
            return
        path = os.fsdecode(arguments[0])
        if event == "open" and arguments[2] & (os.O_WRONLY | os.O_CREAT):
            self._written.add(path)
            return
        with suppress(ValueError):  # an import tries the compiled file first, and may never open the source
            path = source_from_cache(path) if path.endswith(".pyc") else path
        if path in self._written or self._is_ignored(path):
            return
        self._thread.is_recording = True  # to record a file opens it
        try:
            if event == "open" or not _is_importing():
                self._note(path)
        finally:
            self._thread.is_recording = False

    def _is_ignored(self, path: str) -> bool:
        whole = Path(path).absolute()
        return is_installed(whole) or any(map(whole.is_relative_to, self._ignored))

    def _note(self, path: str) -> None:
        paths = [path]
        if path.endswith(".py") and Path(path).is_file():
            nodes = list(ast.walk(ast.parse(Path(path).read_bytes())))
            self._libraries |= {module.partition(".")[0] for node in nodes for module in _imported_by(node)}
            # Code may test whether a file is there without opening it, so each name that it spells out counts too.
            texts = (node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str))
            names = list(filter(_FILE_NAME.fullmatch, texts))
            paths += [*names, *(str(Path(path).parent / name) for name in names)]
        for each in set(paths) - self.reads.keys():
            self.reads[each] = _digest_of(each)
        if self._record:
            write_json(self._record, self.reads)


def _imported_by(node: ast.AST) -> list[str]:
    if isinstance(node, ast.Import):
        return [alias.name for alias in node.names]
    return [node.module] if isinstance(node, ast.ImportFrom) and node.module and not node.level else []


def _is_importing() -> bool:
    """An import lists each folder on the path. The working folder is one, and every run adds files to it."""
    return any("importlib" in frame.filename for frame in traceback.extract_stack(limit=6))


def _digest_of(path: str) -> str | None:
    with suppress(OSError, ValueError):
        if Path(path).is_dir():
            return digest(sorted(set(os.listdir(path)) - {"__pycache__"}))  # noqa: PTH208
        return file_digest(Path(path)) if Path(path).is_file() else None
    return None
