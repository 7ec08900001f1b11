"""Which code a run came from: its version for reports, and its digest for cache keys."""

import glob
import os
import subprocess
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Self

from ... import IMPORTED_AT, __version__
from ...runtime.files import digest
from ...runtime.source_code import files_digest, is_installed, reachable_files, source_file
from ..config.targets import is_familiar, targets_in
from .reads import is_users_module

PACKAGE_FOLDER = Path(__file__).parents[2]

# Training imports none of these, which the import rules check. All the rest of the package counts as training code.
_NOT_TRAINING_CODE = ("cli", "serving", "studies", "conf")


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
    """The training code as it was on disk at one moment, perhaps with some further `modules` and all that they import.

    This is the one account of which code a result depends on: the cache's keys and DVC's stages both use it.
    """

    digest: str

    @classmethod
    def on_disk(cls, modules: Iterable[str] = ()) -> Self:
        """Read the source as it is now."""
        training = _training_files()
        further = {name: path for name, path in reachable_files(modules).items() if path not in training.values()}
        return cls(files_digest(training | further))

    def is_running(self) -> bool:
        """Return whether this process runs just this training code. It may not, once a file has changed."""
        files = _training_files()
        is_untouched = all(_changed_at(path) == _first_changed_at(path) <= IMPORTED_AT for path in files.values())
        return is_untouched and files_digest(files) == self.digest


def own_modules(member: Any) -> dict[str, str] | None:
    """Return the file of each module of the user's that a member's settings name. A `Watcher` sees what those read.

    Return None if the member can't be cached: it names a notebook's class, an unknown library, or a file.
    """
    modules = sorted({module for module, _ in targets_in(member) if not is_familiar(module)})
    if _names_a_path(member) or not all(map(is_users_module, modules)):
        return None
    return {module: str(source_file(module)) for module in modules}


def environment_digest() -> str:
    """Return a digest that changes with Python, and with any installed library, whoever imports it."""
    state = []
    for folder in (entry for entry in sys.path if is_installed(Path(entry))):
        for pattern in ("*.py", "*/*.py", "*/RECORD"):  # an installer writes a RECORD each time
            names = sorted(glob.glob(pattern, root_dir=folder))  # noqa: PTH207
            state += [(name, os.stat(f"{folder}/{name}").st_mtime_ns) for name in names]  # noqa: PTH116
        state.append(("**", _last_edit_in(folder)))
    return digest(sys.version, state)


@cache  # it takes a moment, and a library that is edited later is not the one that this process has loaded
def _last_edit_in(folder: str) -> int:
    """Return when any module under a folder was last written, which an edit by hand changes too."""
    latest = 0
    for parent, subfolders, names in os.walk(folder):
        subfolders[:] = [name for name in subfolders if name.isidentifier() and name != "__pycache__"]
        modules = (f"{parent}/{name}" for name in names if name.endswith((".py", ".so", ".pyd")))
        latest = max([latest, *(os.lstat(module).st_mtime_ns for module in modules)])
    return latest


def _training_files() -> dict[str, Path]:
    files: dict[str, Path] = {}
    for folder, subfolders, names in os.walk(PACKAGE_FOLDER):
        subfolders[:] = set(subfolders) - {
            "__pycache__",
            *(_NOT_TRAINING_CODE if Path(folder) == PACKAGE_FOLDER else ()),
        }
        paths = [Path(folder, name) for name in names if not name.startswith(".")]
        files |= {path.relative_to(PACKAGE_FOLDER).as_posix(): path for path in paths}
    return files


def _changed_at(path: Path) -> float:
    """Unlike the time of modification, ctime also moves when a file is replaced by an older one."""
    return max(path.stat().st_ctime, path.stat().st_mtime if os.name == "nt" else 0)


_first_changed_at = cache(_changed_at)  # to swap a whole folder changes no file's ctime, but brings other files


def _names_a_path(setting: Any) -> bool:
    if isinstance(setting, dict):
        return _names_a_path(list(setting.values()))
    if isinstance(setting, list):
        return any(map(_names_a_path, setting))
    return isinstance(setting, str) and os.path.exists(setting)  # noqa: PTH110 (Path.exists raises on a long text)
