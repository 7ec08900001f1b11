"""The web application: the level service, the game's routes, and its static page."""

import re
import time
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path

from fastapi import FastAPI
from fastapi.middleware.cors import CORSMiddleware
from fastapi.responses import FileResponse, PlainTextResponse, Response
from fastapi.staticfiles import StaticFiles
from fastapi_offline import FastAPIOffline
from prometheus_client import CONTENT_TYPE_LATEST
from starlette.types import Scope

from .. import __version__
from ..bundle.predictor import Bundle
from ..errors import ConfigError
from ..game.generator import Generator
from ..game.render.drawing import piece_sprites
from ..puzzles.campaign.file import Campaign
from ..runtime.files import digest
from ..warming import load_kernels_for_requests
from .api import inspect_level, level_routes, prediction_routes
from .limits import BodyLimit
from .metrics import Measuring, Metrics
from .picker import LevelPicker
from .play.database import Database
from .play.referee import Referee
from .play.routes import game_routes
from .queueing import WorkQueue
from .refusals import REFUSALS, refuse_in_words
from .schemas import Health

_STATIC = Path(__file__).parent / "static"
_OWN_FILES_ONLY = {"Content-Security-Policy": "default-src 'self'"}
_ALWAYS_CHECKED = {"Cache-Control": "no-cache"}  # so that a browser never mixes old scripts with new ones
_ANY_LEVEL = "8/8/8/8/8/8/8/Bq6"
_ORIGIN = re.compile(r"\*|null|[a-z][a-z0-9+.-]*://[^/?#*,\s]+")
_DEFAULT_PORT = re.compile(r"^(http://.*):80$|^(https://.*):443$")


class _PageFiles(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers.update(_ALWAYS_CHECKED)
        return response


def create_app(
    bundle: Bundle | None,
    database: Path,
    seed: int | None = None,
    generator: Generator | None = None,
    campaign: Campaign | None = None,
    cors_origins: Sequence[str] = (),
    clock: Callable[[], float] = time.time,
) -> FastAPI:
    """Build the FastAPI application that serves the level API and the browser game.

    Args:
        bundle: The model that judges levels. With none, the solver alone deals them, and /predict is refused.
        database: The game's SQLite file.
        seed: Fixes the stream of levels that are served.
        generator: Generates the served levels. By default they resemble the bundle's training levels.
        campaign: Levels that replace the built-in ones in Classic mode.
        cors_origins: The other sites whose pages may call the service, such as "https://example.com".
        clock: Returns the current Unix time.
    """
    picker = LevelPicker(bundle, "certified" if bundle else "solver", seed, generator)
    if not picker.rules.is_standard:
        app = _service(bundle, cors_origins, picker, warm_up=LevelPicker(bundle, seed=0).pick)
        note = f"The browser game works only under the standard rules, and this bundle is for rules={picker.rules}."
        app.get("/", include_in_schema=False)(lambda: PlainTextResponse(f"{note} The API is at /docs."))
        return app

    def warm_up() -> None:  # no level is drawn from `picker`
        load_kernels_for_requests()
        inspect_level(bundle, LevelPicker(None, "solver", seed=0).pick(band=1).fen)
        inspect_level(bundle, _ANY_LEVEL)
        picker.band_of(0)

    store = Database(database)
    app = _service(bundle, cors_origins, picker, warm_up, check_health=store.check)
    app.include_router(game_routes(Referee(picker, store, clock, campaign), store))
    app.state.has_game = True
    app.mount("/static", _PageFiles(directory=_STATIC))

    @app.get("/", include_in_schema=False)
    async def game_page() -> Response:
        return FileResponse(_STATIC / "index.html", headers=_OWN_FILES_ONLY | _ALWAYS_CHECKED)

    @app.get("/pieces.svg", include_in_schema=False)
    async def pieces() -> Response:
        return Response(piece_sprites(), media_type="image/svg+xml")

    return app


def create_prediction_app(bundle: Bundle, cors_origins: Sequence[str] = ()) -> FastAPI:
    """Build an application that only predicts, with its health check and metrics. It opens no database."""
    return _service(bundle, cors_origins, picker=None, warm_up=partial(bundle.predict, _ANY_LEVEL))


def _service(
    bundle: Bundle | None,
    cors_origins: Sequence[str],
    picker: LevelPicker | None,
    warm_up: Callable[[], object],
    check_health: Callable[[], None] = lambda: None,
) -> FastAPI:
    """Build the API without the game. `warm_up` runs first, since loading a kernel would hold up a request."""
    origins = list(map(_checked_origin, cors_origins))
    about = _health(bundle)
    metrics = Metrics(version=__version__, bundle=about.bundle or "", bundle_id=about.bundle_id or "")

    @asynccontextmanager
    async def warmed_up(_app: FastAPI) -> AsyncIterator[None]:
        warm_up()
        yield

    # FastAPI's own documentation page loads its scripts from a CDN.
    app = FastAPIOffline(
        title="Echo Chess",
        description="Bodies are JSON. A refusal has a `detail` that gives its cause.",
        version=__version__,
        lifespan=warmed_up,
        responses=REFUSALS,
        redoc_url=None,
        swagger_ui_parameters={"tryItOutEnabled": True, "defaultModelsExpandDepth": 0},
    )
    app.state.has_game = False
    app.add_middleware(BodyLimit)
    if origins:
        app.add_middleware(
            CORSMiddleware, allow_origins=origins, allow_methods=["GET", "POST"], expose_headers=["Retry-After"]
        )
    app.add_middleware(Measuring, metrics=metrics)
    refuse_in_words(app)
    judging = WorkQueue()
    app.include_router(prediction_routes(bundle, judging))
    if picker:
        app.include_router(level_routes(bundle, picker, judging))

    @app.head("/healthz", include_in_schema=False)  # uptime monitors often use HEAD
    @app.get("/healthz", tags=["service"])
    def health() -> Health:
        """Health check: return the version and the model, or a 503 with the cause if the database is unusable."""
        check_health()
        return about

    @app.get("/metrics", tags=["service"], response_class=PlainTextResponse)
    def prometheus_metrics() -> Response:
        """Return request counts and latencies by route, summed over all workers, in Prometheus's format."""
        return Response(metrics.exposition(), media_type=CONTENT_TYPE_LATEST)

    return app


def _health(bundle: Bundle | None) -> Health:
    if bundle is None:
        return Health(bundle=None, created=None, version=__version__, bundle_id=None)
    manifest = bundle.manifest
    bundle_id = digest([member.sha256 for member in manifest.members], manifest.created)[:12]
    return Health(
        bundle=manifest.name,
        created=manifest.created,
        version=__version__,
        bundle_id=bundle_id,
        rules=str(manifest.rules),
    )


def _checked_origin(text: str) -> str:
    """Return a CORS origin spelled as a browser sends it. Any other spelling would silently match nothing."""
    origin = _DEFAULT_PORT.sub(r"\1\2", text.strip().lower().removesuffix("/"))
    if not _ORIGIN.fullmatch(origin):
        raise ConfigError(f"an origin is a scheme and a host with no path, such as https://example.com, not {text!r}")
    return origin
