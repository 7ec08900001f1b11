"""Tests the project in fresh environments: with the lowest versions that it declares, and on other Pythons.

It needs nothing but Python. It installs uv, which finds or downloads the other Pythons. Further arguments go to pytest.

python scripts/check_versions.py                 # all three
python scripts/check_versions.py lowest 3.13 -- -m "not slow"
"""

import os
import sys
import tempfile
import venv
from pathlib import Path

from run import UV, call, install_cpu_torch

PYTHON = Path("Scripts" if os.name == "nt" else "bin", "python")
CHECKS = {
    "lowest": ("3.11", ["--resolution", "lowest-direct"]),
    "3.12": ("3.12", ["--constraint", "requirements/lock.txt"]),
    "3.13": ("3.13", ["--constraint", "requirements/lock.txt"]),
}


def install(check: str, folder: Path) -> bool:
    """Make the environment of one of `CHECKS` in `folder`, and return whether that worked."""
    version, choice = CHECKS[check]
    with tempfile.TemporaryDirectory() as tools:
        venv.create(tools, with_pip=True)
        call(tools / PYTHON, "-m", "pip", "install", "--quiet", UV)
        uv = (tools / PYTHON, "-m", "uv", "--quiet")
        if not call(*uv, "venv", "--seed", "--python", version, folder, check=False):
            return False
        install_cpu_torch(folder / PYTHON)
        return call(*uv, "pip", "install", "--python", folder / PYTHON, *choice, "--editable", ".[dev]", check=False)


def passes(check: str, pytest_arguments: list[str]) -> bool:
    """Run the tests in a fresh environment."""
    with tempfile.TemporaryDirectory() as folder:
        pytest = (folder / PYTHON, "-m", "pytest", "--quiet", *pytest_arguments)
        return install(check, Path(folder)) and call(*pytest, check=False)


def main() -> None:
    arguments = sys.argv[1:]
    split = arguments.index("--") if "--" in arguments else len(arguments)
    checks = arguments[:split] or list(CHECKS)
    if not set(checks) <= CHECKS.keys():
        sys.exit(__doc__)
    results = {check: passes(check, arguments[split + 1 :]) for check in checks}
    for check, has_passed in results.items():
        print(f"{check}: {'passed' if has_passed else 'FAILED'}")
    sys.exit(not all(results.values()))


if __name__ == "__main__":
    main()
