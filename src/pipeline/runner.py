"""Runs every stage in one process, in a folder that belongs to this run alone."""

import re
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from ..errors import ConfigError
from ..files import read_json
from ..progress import say
from ..signals import stoppable
from . import layout
from .config import Config, RunSettings
from .idle import idle_warnings
from .plan import STAGES
from .reporting.summary import print_summary
from .tracking.logbook import tracked_run

_LOCK = f"{layout.WORK}/run.lock"


def run(config: Config) -> dict[str, Any]:
    """Train, and return what report.json holds."""
    with open_run(config) as (root, check_signals):
        for warning in idle_warnings(config):  # now, while stopping still saves time
            say(f"Warning: {warning}")
        for number, stage in enumerate(STAGES, start=1):
            check_signals()
            say(f"[{number}/{len(STAGES)}] {stage.name.replace('_', ' ')}")
            stage.run(config, root)
    (root / layout.FEATURES).unlink()  # large, and quick to compute again
    report: dict[str, Any] = read_json(root / layout.REPORT)
    print_summary(report, root, config.tracking.uri)
    return report


@contextmanager
def open_run(config: RunSettings) -> Iterator[tuple[Path, Callable[[], None]]]:
    """Yields the run's own folder and a check for stop signals, inside an MLflow run."""
    root = Path(config.output_dir).expanduser() if config.output_dir else _new_folder(config.name)
    with _claimed(root):
        try:
            with tracked_run(config), stoppable() as check_signals:
                yield root, check_signals
        except BaseException:
            (root / layout.REPORT).unlink(missing_ok=True)  # it must not outlive a run that is marked as stopped
            raise
    shutil.rmtree(root / layout.SCRATCH, ignore_errors=True)


def _new_folder(name: str) -> Path:
    stem = f"{re.sub(r'[^A-Za-z0-9_-]+', '_', name)}-{time.strftime('%Y%m%d-%H%M%S')}"
    Path("outputs").mkdir(exist_ok=True)
    folder, number = Path("outputs", stem), 1
    while True:
        with suppress(FileExistsError):
            folder.mkdir()
            return folder
        number += 1
        folder = folder.with_name(f"{stem}-{number}")


@contextmanager
def _claimed(root: Path) -> Iterator[None]:
    """A folder may be new, or hold an interrupted run, which then resumes from its shards and checkpoints."""
    marker = root / layout.WORK / "started"
    taken = [name for stage in STAGES for name in stage.outputs if (root / name).exists()]
    if taken and not marker.exists():
        raise ConfigError(f"{root} already has a {taken[0]} that this run would overwrite; choose another output_dir")
    marker.parent.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(root / _LOCK).acquire(blocking=False)
    except Timeout:
        raise ConfigError(f"another run is writing to {root}; choose another output_dir") from None
    with lock:
        if (root / layout.REPORT).exists():
            raise ConfigError(f"{root} already holds a finished run; choose another output_dir, or delete it")
        marker.touch()
        for partial in [*root.glob(".*.partial"), *marker.parent.glob(".*.partial")]:
            partial.unlink()
        yield
