"""Finds the bundle that a user names by a path, an alias or a run's id."""

import tempfile
from pathlib import Path

from typer import Context

from ..errors import TrackingError
from ..pipeline.layout import bundle_at
from ..runtime.progress import say


def bundle_file(context: Context, name: Path | None) -> Path | None:
    """Return the file that a name stands for. MLflow is loaded only if the name is no path."""
    return name and (bundle_at(name) or fetched_bundle(context, name.as_posix()))


def bundle_files(context: Context, names: list[Path]) -> list[Path | None]:
    """Return the file that each name stands for."""
    return [bundle_file(context, name) for name in names]


def fetched_bundle(context: Context, name: str | None) -> Path:
    """Copy a run's bundle out of MLflow, for as long as the command runs. With no name: champion, or else latest."""
    from ..pipeline.tracking.finding import export_bundle

    folder = context.with_resource(tempfile.TemporaryDirectory())
    path = Path(folder, "bundle.zip")
    try:
        run_id = export_bundle(name, path, context.params.get("tracking_uri"))
    except TrackingError as error:
        raise type(error)(f"there is no file {name}, and {error}" if name else f"{error}, or pass --bundle") from error
    say(f"Using the bundle of run {run_id}")
    context.meta[str(path)] = name
    return path


def as_typed(context: Context, bundle: Path) -> str:
    """Return the name by which the user knows a bundle, and not that of a temporary copy."""
    return str(context.meta.get(str(bundle), bundle))
