"""The web application: the level service, the game's routes, and its static page."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse, Response
from fastapi.staticfiles import StaticFiles
from fastapi_offline import FastAPIOffline

from .. import __version__
from ..bundle.predictor import Bundle
from ..errors import EchoChessError
from ..game.generator import Generator
from ..game.render.drawing import piece_sprites
from .api import inspect_level, service_routes
from .limits import RETRY_AFTER, BodyLimit
from .picker import LevelPicker
from .play.connection import DatabaseError
from .play.database import Database, UnknownGameError
from .play.dealing import daily_level
from .play.referee import Referee, RefusedError
from .play.routes import game_routes

_STATIC = Path(__file__).parent / "static"
_OWN_FILES_ONLY = {"Content-Security-Policy": "default-src 'self'"}


def create_app(bundle: Bundle, database: Path, seed: int | None = None, generator: Generator | None = None) -> FastAPI:
    """Make the service. `database` is the game's SQLite file, and `seed` fixes the stream of levels that are served.

    They come from `generator`, or else they are like the ones that the bundle was trained on.
    """
    picker = LevelPicker(bundle, seed=seed, generator=generator)
    store = Database(database)
    referee = Referee(picker, store)

    @asynccontextmanager
    async def warmed_up(_app: FastAPI) -> AsyncIterator[None]:
        # This loads every kernel before any request is taken, so a healthy server is also a quick one.
        inspect_level(bundle, LevelPicker(None, "solver", seed=0).pick(band=1).fen)
        picker.band_of(0)
        daily_level(referee.today())
        yield

    # FastAPI's own documentation page loads its scripts from a CDN.
    app = FastAPIOffline(
        title="Echo Chess",
        description="Bodies are JSON. A refusal has a `detail` that gives its cause. [Play the game](./).",
        version=__version__,
        lifespan=warmed_up,
        redoc_url=None,
        swagger_ui_parameters={"tryItOutEnabled": True, "defaultModelsExpandDepth": 0},
    )
    app.add_middleware(BodyLimit)
    app.add_exception_handler(EchoChessError, _refusal)
    app.add_exception_handler(RequestValidationError, _malformed)
    app.include_router(service_routes(bundle, picker))
    app.include_router(game_routes(referee, store))
    app.mount("/static", StaticFiles(directory=_STATIC))

    @app.get("/healthz", tags=["service"])
    def health() -> dict[str, str]:
        """Answers once the server has warmed up. A database that can't be used gives a 503 that says why."""
        store.check()
        return {"status": "ok", "bundle": bundle.manifest.name, "created": bundle.manifest.created}

    @app.get("/", include_in_schema=False)
    async def game_page() -> Response:
        return FileResponse(_STATIC / "index.html", headers=_OWN_FILES_ONLY)

    @app.get("/pieces.svg", include_in_schema=False)
    async def pieces() -> Response:
        return Response(piece_sprites(), media_type="image/svg+xml")

    return app


def _refusal(_request: Request, error: Exception) -> Response:
    if isinstance(error, DatabaseError):
        return JSONResponse({"detail": str(error)}, 503, RETRY_AFTER)
    if isinstance(error, UnknownGameError):
        status = 404
    elif isinstance(error, RefusedError):
        status = 409
    else:
        status = 422
    return JSONResponse({"detail": str(error)}, status)


def _malformed(_request: Request, error: Exception) -> Response:
    """One sentence, like every other refusal, and without echoing the input."""
    assert isinstance(error, RequestValidationError)
    faults = (f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors()[:3])
    return JSONResponse({"detail": "; ".join(faults).encode(errors="replace").decode()}, 422)
