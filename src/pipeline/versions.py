"""Identifies the code that a run used: a version for reports, and a hash for cache keys."""

import subprocess
import sys
from functools import cache
from pathlib import Path

from .. import IMPORTED_AT, __version__
from ..runtime.files import digest
from ..runtime.source_code import files_digest

PACKAGE_FOLDER = Path(__file__).parents[1]

# Training imports none of these, which the import rules check. So an edit to one of them refits nothing.
_NOT_TRAINING_CODE = {"cli", "conf", "runs", "serving", "studies"}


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


@cache
def code_identity() -> str:
    """Return a hash of our training code, of Python's version, and of the version of each installed library."""
    libraries = [path.name for folder in sys.path for path in Path(folder).glob("*.dist-info")]
    return digest(files_digest(_training_files()), sys.version, sorted(set(libraries)))


def is_source_unchanged() -> bool:
    """Return whether no training code was edited since this process started.

    After an edit, a notebook may run a mix of old and new code, whose results must not be cached.
    """
    return all(path.exists() and path.stat().st_mtime <= IMPORTED_AT for path in _training_files().values())


@cache
def _training_files() -> dict[str, Path]:
    packages = [path for path in PACKAGE_FOLDER.iterdir() if path.name not in {*_NOT_TRAINING_CODE, "__pycache__"}]
    paths = [*packages, *(path for package in packages for path in package.rglob("*.*"))]
    files = [path for path in paths if path.is_file() and path.parent.name != "__pycache__"]
    return {path.relative_to(PACKAGE_FOLDER).as_posix(): path for path in files if not path.name.startswith(".")}
