"""Which code a run came from: its version for reports, and its digest for cache keys."""

import glob
import os
import subprocess
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Self

from ... import IMPORTED_AT, __version__
from ...runtime.files import digest
from ...runtime.source_code import files_digest, is_installed, reachable_files, source_file

PACKAGE_FOLDER = Path(__file__).parents[2]


@cache
def code_version() -> str:
    """Return the package's version, and its commit when it runs from a checkout."""
    if PACKAGE_FOLDER.name != "src":  # installed, so any repository around it is someone else's
        return __version__
    command = ["git", "describe", "--always", "--dirty", "--abbrev=12"]
    try:
        commit = subprocess.run(command, cwd=PACKAGE_FOLDER, capture_output=True, text=True, check=True).stdout
    except (OSError, subprocess.CalledProcessError):
        return __version__
    return f"{__version__}+{commit.strip()}"


@dataclass(frozen=True)
class Source:
    """Our whole package, with a user's `modules` and all that they import, as they were on disk at one moment.

    A result is stored under this digest only if `is_running` holds, at the end, in the process that computed it.
    """

    modules: tuple[str, ...]
    digest: str

    @classmethod
    def on_disk(cls, modules: Iterable[str] = ()) -> Self:
        """Read the source as it is now."""
        theirs = tuple(module for module in modules if module.partition(".")[0] != "echochess")
        return cls(theirs, files_digest(_package_files() | _user_files(theirs)))

    def is_running(self) -> bool:
        """Return whether this process runs just this source. It doesn't if a file has changed since it started."""
        if "__main__" in self.modules or not all(map(source_file, self.modules)):
            return False
        theirs = _user_files(self.modules)
        files = _package_files() | theirs
        is_untouched = all(_changed_at(path) == _first_changed_at(path) <= IMPORTED_AT for path in files.values())
        return is_untouched and files_digest(files) == self.digest and not _imported_beside(theirs)


def environment_digest() -> str:
    """Return a digest that changes with Python, and with any installed library, whoever imports it."""
    state = []
    for folder in (entry for entry in sys.path if is_installed(Path(entry))):
        for pattern in ("*.py", "*/*.py", "*/RECORD"):  # an installer writes a RECORD each time
            names = sorted(glob.glob(pattern, root_dir=folder))  # noqa: PTH207
            state += [(name, os.stat(f"{folder}/{name}").st_mtime_ns) for name in names]  # noqa: PTH116
    return digest(sys.version, state)


def _package_files() -> dict[str, Path]:
    files: dict[str, Path] = {}
    for folder, subfolders, names in os.walk(PACKAGE_FOLDER):
        subfolders[:] = set(subfolders) - {"__pycache__", "conf"}
        paths = [Path(folder, name) for name in names if not name.startswith(".")]
        files |= {path.relative_to(PACKAGE_FOLDER).as_posix(): path for path in paths}
    return files


def _user_files(modules: Iterable[str]) -> dict[str, Path]:
    return {name: path for name, path in reachable_files(modules).items() if not path.is_relative_to(PACKAGE_FOLDER)}


def _changed_at(path: Path) -> float:
    """Unlike the time of modification, ctime also moves when a file is replaced by an older one."""
    return max(path.stat().st_ctime, path.stat().st_mtime if os.name == "nt" else 0)


_first_changed_at = cache(_changed_at)  # to swap a whole folder changes no file's ctime, but brings other files


def _imported_beside(known: dict[str, Path]) -> set[Path]:
    """Find the user's modules that no import statement names, as after `importlib.import_module`."""
    folders = {path.parent for path in known.values()}
    origins = [
        getattr(module, "__dict__", {}).get("__file__")
        for name, module in list(sys.modules.items())
        if "main__" not in name
    ]
    return {Path(origin) for origin in origins if origin and Path(origin).parent in folders} - {*known.values()}
