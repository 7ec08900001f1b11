"""Tests the project in fresh environments: with the lowest versions that it declares, and on other Pythons.

It needs uv (pip install uv), which finds or downloads each Python. Further arguments go to pytest.

python scripts/check_versions.py                 # all three
python scripts/check_versions.py lowest 3.13 -- -m "not slow"
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
CHECKS = {
    "lowest": ("3.11", ["--resolution", "lowest-direct"]),
    "3.12": ("3.12", ["--constraint", "requirements/lock.txt"]),
    "3.13": ("3.13", ["--constraint", "requirements/lock.txt"]),
}


def passes(check: str, pytest_arguments: list[str]) -> bool:
    """Install everything for one of `CHECKS`, and run the tests."""
    version, choice = CHECKS[check]
    with tempfile.TemporaryDirectory() as folder:
        python = Path(folder, "Scripts" if os.name == "nt" else "bin", "python")
        commands = [
            ["uv", "venv", "--quiet", "--python", version, folder],
            ["uv", "pip", "install", "--quiet", "--python", python, *choice, "--editable", ".[dev]"],
            [python, "-m", "pytest", "--quiet", *pytest_arguments],
        ]
        return all(subprocess.run(command, cwd=ROOT).returncode == 0 for command in commands)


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
