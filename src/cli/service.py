"""Commands for the service and the game: serve and export-labels."""

import socket
from argparse import Namespace
from contextlib import closing

from ..data.reader import FEN_COLUMN, LABEL_COLUMN
from ..errors import ConfigError, DataError
from ..progress import say
from ..serving.play.database import Database
from .tables import write


def serve(options: Namespace) -> None:
    import uvicorn

    from ..serving.app import create_app
    from .bundles import chosen_bundle

    bundle = chosen_bundle(options)
    try:
        family = socket.AF_INET6 if ":" in options.host else socket.AF_INET
        listener = socket.create_server((options.host, options.port), family=family)
    except (OSError, OverflowError) as error:
        raise ConfigError(f"can't listen on {options.host} port {options.port}: {error}") from error
    # asyncio sets this only on sockets that it made itself; without it, each small reply waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    app = create_app(bundle, options.database, options.seed)
    address = f"http://{options.host}:{listener.getsockname()[1]}"
    say(f"Warming up. Play at {address}, and read about the API at {address}/docs")
    uvicorn.Server(uvicorn.Config(app, access_log=False)).run([listener])


def export_labels(options: Namespace) -> None:
    if not options.database.exists():
        raise DataError(f"there is no {options.database}; `echochess serve` makes it as people play")
    with closing(Database(options.database)) as database:
        labels = database.labels()
    write(options, (FEN_COLUMN, LABEL_COLUMN, "source"), [list(zip(*labels, strict=True))] if labels else [])
    say(f"{len(labels):,} labels, {sum(not label.solvable for label in labels):,} of them False")
