"""Sets up .venv if need be, then trains or tests. It needs nothing but Python.

python scripts/run.py train [+experiment=NAME key=value ...]
python scripts/run.py test [pytest arguments]
"""

import hashlib
import os
import re
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
VENV = ROOT / ".venv"
TOOLS = VENV / ("Scripts" if os.name == "nt" else "bin")
PYTHON = TOOLS / "python"
LOCK = ROOT / "requirements" / "lock.txt"
PIP_INSTALL = ("-m", "pip", "install", "--progress-bar", "off", "--constraint", LOCK.relative_to(ROOT))
TORCH_CPU_INDEX = "https://download.pytorch.org/whl/cpu"


def call(*command: object, check: bool = True, quiet: bool = False) -> bool:
    code = subprocess.run([str(part) for part in command], cwd=ROOT, capture_output=quiet).returncode
    if code and check:
        sys.exit(code)
    return code == 0


def install_cpu_torch(python: Path) -> None:
    """On Linux with no GPU, spare the gigabytes of CUDA that the usual build brings. That one remains the fallback."""
    if sys.platform == "linux" and not shutil.which("nvidia-smi"):
        torch = re.search(r"^torch==[\d.]+", LOCK.read_text(), re.MULTILINE)[0] + "+cpu"
        for source in ((), ("--index-url", TORCH_CPU_INDEX, "--retries", "1")):
            if call(python, *PIP_INSTALL, "--no-deps", *source, torch, check=False, quiet=True):
                break


def set_up(extra: str) -> None:
    """Install the locked versions, unless that has been done for this lock file already."""
    state = hashlib.sha256(LOCK.read_bytes() + (ROOT / "pyproject.toml").read_bytes() + bytes(ROOT)).hexdigest()
    stamps = [VENV / f"installed-{name}" for name in (extra, "dev")]  # dev includes every other extra
    if any(stamp.exists() and stamp.read_text() == state for stamp in stamps):
        return
    if not (3, 11) <= sys.version_info[:2] <= (3, 13):
        sys.exit(f"echochess needs Python 3.11 to 3.13, and this is {sys.version.split()[0]}")
    print("Setting up .venv; this takes a few minutes, once.", file=sys.stderr)
    if not shutil.which("pip", path=TOOLS):
        venv.create(VENV, with_pip=True)
    install_cpu_torch(PYTHON)
    call(PYTHON, *PIP_INSTALL, "--quiet", "--editable", f".[{extra}]")
    stamps[0].write_text(state)


def train(arguments: list[str]) -> None:
    set_up("dvc")
    command = [str(PYTHON), "-m", "train", *arguments]
    if os.name == "posix":
        os.execv(PYTHON, command)  # so that signals reach the run itself
    sys.exit(subprocess.call(command))


def test(arguments: list[str]) -> None:
    set_up("dev")
    call(PYTHON, "-m", "ruff", "check", ".")
    call(PYTHON, "-m", "ruff", "format", "--check", ".")
    call(PYTHON, "-m", "mypy", "src")
    call(TOOLS / "lint-imports", "--no-cache")
    call(PYTHON, "-m", "pytest", *arguments)


if __name__ == "__main__":
    commands = {"train": train, "test": test}
    if len(sys.argv) < 2 or sys.argv[1] not in commands:
        sys.exit(__doc__)
    try:
        commands[sys.argv[1]](sys.argv[2:])
    except KeyboardInterrupt:
        sys.exit(130)
