"""Starts and ends a run: its output folder and its MLflow run. `run.py` has the steps between."""

import html
import os
import re
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import pandas as pd

from ..bundle.predictor import Bundle, load_bundle
from ..ensemble.targets import TARGETS
from ..errors import ConfigError, TrackingError
from ..runtime.exits import stoppable
from ..runtime.files import digest, file_identity, read_json, write_bytes, write_json
from ..runtime.locks import locked
from ..runtime.plugins import plugins
from ..runtime.progress import say
from ..runtime.source_code import files_digest, reachable_files
from ..runtime.uris import redacted_settings
from . import layout
from .config.composing import load_config, quoted
from .config.schema import Config, RunSettings
from .config.unused_settings import unused_settings
from .run import run_steps
from .tracking.run_logging import active_run_id, tracked_run
from .tracking.store import how_to_open
from .versions import code_identity
from .workspace import Workspace

_LOCK = f"{layout.WORK}/run.lock"


@dataclass(frozen=True)
class Result:
    """A finished training run: its report and its output folder."""

    report: dict[str, Any]  # what report.json holds
    folder: Path

    @property
    def run_id(self) -> str:
        """The run's id in MLflow."""
        return str(self.report["run_id"])

    @cached_property
    def bundle(self) -> Bundle:
        """The trained ensemble, ready to predict."""
        features = self.report.get("features", "")
        return load_bundle(self.folder / layout.BUNDLE, features if "." in features else None)

    def _repr_html_(self) -> str | None:
        """Show the run's main figures as a table, in a notebook. A study's run has no such table."""
        if "figures" not in self.report:
            return None
        figures = pd.DataFrame(self.report["figures"]).query("levels == 'test'")
        main_metrics = list(TARGETS[self.report["target"]].main_metrics)
        table = figures.pivot_table("value", "model", "metric", sort=False)[main_metrics].dropna()
        caption = f"{self.report['name']}, run {self.run_id[:8]}, on its test levels"
        return f"<p>{html.escape(caption)}</p>{table.to_html(float_format='{:.2%}'.format, index_names=False)}"

    def __repr__(self) -> str:
        return f"Result(run_id={self.run_id!r}, folder={str(self.folder)!r})"


def train(*overrides: str, data: str | os.PathLike[str] | pd.DataFrame | None = None) -> Result:
    """Train as `python -m train OVERRIDES` does, and return the run's `report`, `bundle` and `run_id`.

    Args:
        overrides: Settings, as on the command line.
        data: A level file, or a DataFrame with the same columns, of which a copy is kept in outputs/dataframes.

    >>> result = train("+experiment=smoke", "seed=1", "report.plots=false")  # doctest: +ELLIPSIS
    <BLANKLINE>
    Recall ...
    >>> result.bundle.predict(["8/8/8/8/8/8/8/Bq6"]).solvable.tolist()
    [False]
    """
    if not all(isinstance(override, str) for override in overrides):
        raise ConfigError('overrides are text, such as "+experiment=xgb"; pass levels as data=...')
    if data is not None:
        path = _saved_table(data) if isinstance(data, pd.DataFrame) else Path(data)
        overrides = (*overrides, f"data.path={quoted(str(path))}")
    return run(load_config(*overrides))


def _saved_table(table: pd.DataFrame) -> Path:
    content = table.to_csv(index=any(table.index.names), lineterminator="\n").encode()
    path = Path("outputs", "dataframes", f"{digest(content)[:16]}.csv")
    write_bytes(path, content)
    return path


def run(config: RunSettings) -> Result:
    """Claim an output folder, open an MLflow run, and run the steps."""
    for warning in unused_settings(config):  # now, while stopping still saves time
        say(f"Warning: {warning}")
    role = "ensemble" if isinstance(config, Config) else "study"
    root = Path(config.output_dir).expanduser() if config.output_dir else _new_folder(config.name)
    with _claimed(root):
        write_json(root / layout.SETTINGS, {"group": config.tracking.group, "settings": _settings(config)})
        try:
            with tracked_run(config, role) as experiment_id, stoppable() as check_signals:
                workspace = Workspace(root, config.cache, active_run_id(), check_signals)
                report = run_steps(config, workspace) if isinstance(config, Config) else _run_plugin(config, workspace)
        except BaseException as error:
            (root / layout.REPORT).unlink(missing_ok=True)  # it would mark the folder as finished
            if isinstance(error, TrackingError) and (root / layout.BUNDLE).exists():
                raise TrackingError(
                    f"{error}\nThe bundle is safe in {root / layout.BUNDLE}. To publish it, repeat this run's settings "
                    f"with output_dir={root}, once the store is back or with another tracking.uri. "
                    "The built-in members will not be fitted again."
                ) from error
            raise
    shutil.rmtree(workspace.scratch, ignore_errors=True)
    say_where(report, config, root, experiment_id)
    return Result(report, root.resolve())


def _run_plugin(config: RunSettings, workspace: Workspace) -> dict[str, Any]:
    """Run the steps of the plug-in whose section the config has, and return its report."""
    (steps,) = (name for section, name in plugins("runs").items() if hasattr(config, section))
    return dict(resolve_name(steps)(config, workspace))


def say_where(report: dict[str, Any], config: RunSettings, root: Path, experiment_id: str) -> None:
    """Tell the user where a finished run's files are, and how to see it in MLflow."""
    names = [name for name in (layout.REPORT_HTML, layout.MISTAKES) if (root / name).exists()]
    say(f"Run {report['run_id']}. Its {', '.join(names)} and {layout.BUNDLE} are in {root}")
    say(how_to_open(config.tracking.uri, experiment_id, report))


def is_finished(config: RunSettings) -> bool:
    """Return whether `config.output_dir` already holds a finished run with the same settings, data and code."""
    root = Path(config.output_dir or "").expanduser()
    if not ((root / layout.REPORT).exists() and (root / layout.SETTINGS).exists()):
        return False
    return bool(read_json(root / layout.SETTINGS)["settings"] == _settings(config))


def _settings(config: RunSettings) -> dict[str, Any]:
    """Return what identifies a run's result: its settings, and hashes of its level files and its code."""
    data = list(map(file_identity, config.level_files()))
    code = digest(code_identity(), files_digest(reachable_files(config.named_modules())))
    return redacted_settings(config.deciding_settings()) | {"data_file": data, "code": code}


def _new_folder(name: str) -> Path:
    stem = f"{re.sub(r'[^A-Za-z0-9_-]+', '_', name)}-{time.strftime('%Y%m%d-%H%M%S')}"
    Path("outputs").mkdir(exist_ok=True)
    folder = Path("outputs", stem)
    number = 1
    while True:
        with suppress(FileExistsError):
            folder.mkdir()
            return folder
        number += 1
        folder = folder.with_name(f"{stem}-{number}")


@contextmanager
def _claimed(root: Path) -> Iterator[None]:
    """Lock a run's output folder for the block. Raise if it has results, unless from an interrupted run."""
    marker = root / layout.WORK / "started"
    taken = [name for name in layout.RESULTS if (root / name).exists()]
    if taken and not marker.exists():
        raise ConfigError(f"{root} already has a {taken[0]} that this run would overwrite; choose another output_dir")
    marker.parent.mkdir(parents=True, exist_ok=True)
    try:
        lock = locked(root / _LOCK, wait=False)
    except TimeoutError:
        raise ConfigError(f"another run is writing to {root}; choose another output_dir") from None
    with lock:
        if (root / layout.REPORT).exists():
            raise ConfigError(f"{root} already holds a finished run; choose another output_dir, or delete it")
        marker.touch()
        ours = [root / name for name in (layout.WORK, layout.DATA, layout.PLOTS)]
        for partial in [*root.glob(".*.partial"), *(path for folder in ours for path in folder.rglob(".*.partial"))]:
            partial.unlink()
        yield
