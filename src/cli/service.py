"""Commands for the service and the game: serve, warm-up, dailies, export-labels and export-plays."""

import os
import socket
from calendar import monthrange
from datetime import date, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Context, Option

from ..errors import ConfigError, DataError, NoRunError
from ..runtime.progress import say
from . import options as shared
from .locating import fetched_bundle

if TYPE_CHECKING:
    from ..serving.play.database import Database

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
    predict_only: Annotated[
        bool, Option("--predict-only", help="Serve only /predict, /healthz and /metrics, with no game or database.")
    ] = False,
) -> None:
    """Start the web server for the level API and the browser game."""
    import uvicorn

    from ..serving.workers import Service

    file = bundle
    if predict_only:
        file = bundle or fetched_bundle(context, None)
    elif not (bundle or tracking_uri or os.environ.get("MLFLOW_TRACKING_URI") or Path("mlflow.db").exists()):
        say("There is no trained model here, so the solver alone deals the levels.")
    elif not bundle:
        try:
            file = fetched_bundle(context, None)
        except NoRunError:
            say("No run has finished yet, so the solver alone deals the levels.")
    service = Service(
        bundle=file,
        features=features,
        database=database,
        seed=seed,
        preset=preset,
        campaign=campaign,
        cors_origins=cors_origin or [],
        access_log=access_log,
        predict_only=predict_only,
    )
    listener = _listening(host, port)
    app = service.application()  # with several workers too, so that a fault is reported once, and in a line
    address = f"http://{host}:{listener.getsockname()[1]}"
    invitation = f"Play at {address}, and try" if app.state.has_game else "Try"
    say(f"Warming up. {invitation} the API at {address}/docs")
    if workers == 1:
        uvicorn.Server(uvicorn.Config(app, access_log=access_log)).run([listener])
    else:
        del app
        service.run_in_workers(listener, workers)


def warm_up(
    training: Annotated[bool, Option("--training", help="Only those that the default training run needs.")] = False,
) -> None:
    """Compile all the kernels now, side by side, for an image or a CI cache."""
    from ..warming import compile_kernels

    compile_kernels(for_training=training)


def _listening(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError) as error:
        raise ConfigError(f"can't listen on {host} port {port}: {error}") from error
    # asyncio sets this only on sockets that it made itself; without it, each small reply waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def dailies(
    month: Annotated[datetime, Option(formats=["%Y-%m"], metavar="YYYY-MM", help="The month, such as 2027-01.")],
    database: Annotated[Path | None, Option(metavar="FILE", help="Give the levels that this one has served.")] = None,
    out: shared.Out = None,
) -> None:
    """Write the game's daily puzzles for one month as a table."""
    from ..data.io.reader import FEN_COLUMN
    from ..game.solver.api import solve
    from ..serving.play.daily import designed_daily, recipe_of
    from .tables import write

    served = _existing(database) if database else None

    def row(day: date) -> list[list[object]]:
        level = (served and served.daily(day)) or designed_daily(day, recipe_of(day, served))
        moves = " ".join(solve(level.fen, shortest=True).moves)
        return [[level.fen], [str(day)], [level.bits and round(level.bits, 4)], [moves]]

    days = (date(month.year, month.month, day) for day in range(1, 1 + monthrange(month.year, month.month)[1]))
    write(out, (FEN_COLUMN, "date", "difficulty", "moves"), map(row, days))


def export_labels(database: DatabaseFile = _DATABASE, out: shared.Out = None) -> None:
    """Export the solvability labels that were collected during play, as training data."""
    from ..data.io.reader import FEN_COLUMN, LABEL_COLUMN
    from .tables import write

    labels = _existing(database).labels()
    write(out, (FEN_COLUMN, LABEL_COLUMN, "source"), [list(zip(*labels, strict=True))] if labels else [])
    say(f"{len(labels):,} labels, {sum(not label.solvable for label in labels):,} of them False")


def export_plays(database: DatabaseFile = _DATABASE, out: shared.Out = None) -> None:
    """Export players' attempts from the game's database as a play log, without names, times or ids."""
    from ..data.io.layout import WON_COLUMN
    from ..data.io.reader import FEN_COLUMN
    from .tables import write

    rows = [(fen, outcome == "won", mode, outcome) for fen, mode, outcome in _existing(database).outcomes()]
    write(out, (FEN_COLUMN, WON_COLUMN, "mode", "outcome"), [list(zip(*rows, strict=True))] if rows else [])
    say(f"{len(rows):,} attempts, {sum(row[1] for row in rows):,} of them won")


def _existing(database: Path) -> "Database":
    from ..serving.play.database import Database

    if not database.exists():
        raise DataError(f"there is no {database}; `echochess serve` makes it as people play")
    return Database(database, read_only=True)
