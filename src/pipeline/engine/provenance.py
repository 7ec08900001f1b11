"""Which code a run came from."""

import subprocess
from functools import cache
from pathlib import Path

from ... import __version__

PACKAGE_FOLDER = Path(__file__).parents[2]


@cache
def code_version() -> str:
    """The package's version, and its commit when it runs from a checkout."""
    if PACKAGE_FOLDER.name != "src":  # installed, so any repository around it is someone else's
        return __version__
    command = ["git", "describe", "--always", "--dirty", "--abbrev=12"]
    try:
        commit = subprocess.run(command, cwd=PACKAGE_FOLDER, capture_output=True, text=True, check=True).stdout
    except (OSError, subprocess.CalledProcessError):
        return __version__
    return f"{__version__}+{commit.strip()}"
