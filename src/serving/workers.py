"""Runs the application in one process or in several, on a socket that is already listening."""

import os
import socket
from pathlib import Path

import uvicorn
from fastapi import FastAPI
from pydantic import BaseModel
from uvicorn.supervisors import Multiprocess

from ..bundle.predictor import load_bundle
from ..game import presets
from .app import create_app

_SETTINGS_VARIABLE = "ECHOCHESS_SERVICE"
_WARM_UP_SECONDS = 300  # a worker that compiles its kernels is slow to answer its supervisor


class Service(BaseModel):
    """What a worker needs to build the application."""

    bundle: Path
    features: str | None
    database: Path
    seed: int | None
    preset: str | None = None

    def application(self) -> FastAPI:
        """Build the application. A bundle or a database that can't be used raises an `EchoChessError`."""
        generator = presets.preset(self.preset) if self.preset else None
        return create_app(load_bundle(self.bundle, self.features), self.database, self.seed, generator)

    def run_in_workers(self, listener: socket.socket, workers: int) -> None:
        """Serve from several processes, until the server is told to stop."""
        os.environ[_SETTINGS_VARIABLE] = self.model_dump_json()
        config = uvicorn.Config(
            f"{__name__}:worker_application",
            factory=True,
            workers=workers,
            timeout_worker_healthcheck=_WARM_UP_SECONDS,
            access_log=False,
        )
        # `uvicorn.run(fd=...)` would take the socket for a Unix one, which Windows lacks.
        Multiprocess(config, sockets=[listener]).run()


def worker_application() -> FastAPI:
    """Build the application in one of uvicorn's workers."""
    return Service.model_validate_json(os.environ[_SETTINGS_VARIABLE]).application()
