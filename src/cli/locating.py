"""Finds the bundle that a user names by a path, an alias or a run's id."""

import tempfile
from pathlib import Path

from typer import Context

from ..errors import TrackingError
from ..pipeline.layout import bundle_at
from ..runtime.progress import say


def bundle_file(context: Context, name: Path | None) -> Path | None:
    """Resolve a path, an MLflow alias or a run id to a bundle file. MLflow is loaded only if `name` isn't a path."""
    return name and (bundle_at(name) or fetched_bundle(context, name.as_posix()))


def bundle_files(context: Context, names: list[Path]) -> list[Path | None]:
    """Resolve each of `names` (a path, an MLflow alias or a run id) to a bundle file."""
    return [bundle_file(context, name) for name in names]


def fetched_bundle(context: Context, name: str | None) -> Path:
    """Download a run's bundle from MLflow to a temporary file that lasts until the command ends, and return its path.

    If `name` is None, use the run with the alias `champion`, or else the latest run.
    """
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
    """Return the name that the user typed for a bundle, rather than the path of its temporary download."""
    return str(context.meta.get(str(bundle), bundle))
