"""Commands for the service and the game: serve and export-labels."""

import socket
from pathlib import Path
from typing import Annotated

from typer import Context, Option

from ..errors import ConfigError, DataError
from ..runtime.progress import say
from . import options as shared
from .locating import fetched_bundle

DatabaseFile = Annotated[Path, Option(metavar="FILE", help="The games, scores and labels.")]
_DATABASE = Path("echochess.db")


def serve(
    context: Context,
    bundle: shared.BundleOrChampion = None,
    host: Annotated[str, Option(help="The address to listen on. The service has no authentication.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, help="0 takes any free one.")] = 8000,
    seed: Annotated[int | None, Option(min=0, help="For a repeatable sequence of levels.")] = None,
    database: DatabaseFile = _DATABASE,
    workers: Annotated[int, Option(min=1, max=64, help="How many processes share the port and the database.")] = 1,
    features: shared.Features = None,
    tracking_uri: shared.TrackingUri = None,
    preset: shared.Preset = None,
    campaign: Annotated[Path | None, Option(metavar="FILE", help="A campaign to play in place of Classic.")] = None,
    access_log: Annotated[
        bool, Option("--access-log", help="Write a line for each request to standard output.")
    ] = False,
    cors_origin: Annotated[
        list[str] | None,
        Option(metavar="URL", help="A site whose pages may call the service. Repeat it for more, or give * for any."),
    ] = None,
) -> None:
    """Run the level service and the game."""
    import uvicorn

    from ..serving.workers import Service

    file = bundle or fetched_bundle(context, None)
    service = Service(
        bundle=file,
        features=features,
        database=database,
        seed=seed,
        preset=preset,
        campaign=campaign,
        cors_origins=cors_origin or [],
        access_log=access_log,
    )
    listener = _listening(host, port)
    app = service.application()  # with several workers too, so that a fault is reported once, and in a line
    address = f"http://{host}:{listener.getsockname()[1]}"
    say(f"Warming up. Play at {address}, and try the API at {address}/docs")
    if workers == 1:
        uvicorn.Server(uvicorn.Config(app, access_log=access_log)).run([listener])
    else:
        del app
        service.run_in_workers(listener, workers)


def _listening(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError) as error:
        raise ConfigError(f"can't listen on {host} port {port}: {error}") from error
    # asyncio sets this only on sockets that it made itself; without it, each small reply waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def export_labels(database: DatabaseFile = _DATABASE, out: shared.Out = None) -> None:
    """Write the labels from play as training data."""
    from ..data.io.reader import FEN_COLUMN, LABEL_COLUMN
    from ..serving.play.database import Database
    from .tables import write

    if not database.exists():
        raise DataError(f"there is no {database}; `echochess serve` makes it as people play")
    labels = Database(database, read_only=True).labels()
    write(out, (FEN_COLUMN, LABEL_COLUMN, "source"), [list(zip(*labels, strict=True))] if labels else [])
    say(f"{len(labels):,} labels, {sum(not label.solvable for label in labels):,} of them False")
