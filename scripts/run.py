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
UV = "uv==0.14.0"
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


def install_with_uv(*arguments: object) -> bool:
    """Install from pip's index and with the system's certificates, and return whether that worked."""
    pip_settings = subprocess.run([PYTHON, "-m", "pip", "config", "list"], capture_output=True, text=True).stdout
    if index := re.search(r"\.index-url='(.+)'", pip_settings):  # uv doesn't read these
        os.environ.setdefault("UV_DEFAULT_INDEX", index[1])
    options = ("--quiet", "--system-certs", "--python", PYTHON, "--constraint", LOCK.relative_to(ROOT))
    return call(TOOLS / "uv", "pip", "install", *options, *arguments, check=False)


def install_and_compile(extra: str, warm_up_options: list[str]) -> None:
    """Install everything but torch, and then compile the kernels while torch arrives. pip takes over if uv fails."""
    project = ("--editable", f".[{extra}]")
    for_later = VENV / "for-later.txt"
    for_later.write_text("torch\n")
    has_uv = call(PYTHON, *PIP_INSTALL, UV, check=False, quiet=True)
    uv_works = has_uv and install_with_uv(*project, "--excludes", for_later.relative_to(ROOT))
    if not uv_works:
        print("uv could not install the packages, so pip will. That takes a few minutes.", file=sys.stderr)
        install_cpu_torch(PYTHON)
        call(PYTHON, *PIP_INSTALL, "--quiet", *project)
    # If this fails, each kernel is compiled when it is first used.
    with subprocess.Popen([PYTHON, "-m", "echochess.cli", "warm-up", *warm_up_options], cwd=ROOT):
        if uv_works:
            install_cpu_torch(PYTHON)
            if not install_with_uv("torch"):  # which keeps a CPU build, and adds what that needs
                call(PYTHON, *PIP_INSTALL, "--quiet", "torch")


def set_up(extra: str, warm_up_options: list[str]) -> None:
    """Install the locked versions and compile the kernels, unless that has been done for this lock file already."""
    # uv leaves bytecode for the first import to write. Without it, every process would compile the libraries anew.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    state = hashlib.sha256(LOCK.read_bytes() + (ROOT / "pyproject.toml").read_bytes() + bytes(ROOT)).hexdigest()
    stamps = [VENV / f"installed-{name}" for name in (extra, "dev")]  # dev includes every other extra
    if any(stamp.exists() and stamp.read_text() == state for stamp in stamps):
        return
    if not (3, 11) <= sys.version_info[:2] <= (3, 13):
        sys.exit(f"echochess needs Python 3.11 to 3.13, and this is {sys.version.split()[0]}")
    print("Setting up .venv; this takes a minute or two, once.", file=sys.stderr)
    if not shutil.which("pip", path=TOOLS):
        venv.create(VENV, with_pip=True)
    install_and_compile(extra, warm_up_options)
    stamps[0].write_text(state)


def train(arguments: list[str]) -> None:
    set_up("dvc", ["--training"])
    command = [str(PYTHON), "-m", "train", *arguments]
    if os.name == "posix":
        os.execv(PYTHON, command)  # so that signals reach the run itself
    sys.exit(subprocess.call(command))


def test(arguments: list[str]) -> None:
    set_up("dev", [])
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
