"""Runs the application in one process or in several, on a socket that is already listening."""

import os
import socket
import tempfile
from pathlib import Path

import uvicorn
from fastapi import FastAPI
from pydantic import BaseModel
from uvicorn.supervisors import Multiprocess

from ..bundle.predictor import load_bundle
from ..game import presets
from ..puzzles.campaign.file import load_campaign
from .app import create_app, create_prediction_app
from .metrics import FOLDER_VARIABLE

_SETTINGS_VARIABLE = "ECHOCHESS_SERVICE"
_STREAM_GAP = 2**64  # between the seeds of two workers, so that neither has the stream of a nearby --seed
_WARM_UP_SECONDS = 300  # a worker that compiles its kernels is slow to answer its supervisor


class Service(BaseModel):
    """The server's settings, from which each worker process builds the web application."""

    bundle: Path | None
    features: str | None
    database: Path
    seed: int | None
    preset: str | None = None
    campaign: Path | None = None
    cors_origins: list[str] = []
    access_log: bool = False
    predict_only: bool = False

    def application(self) -> FastAPI:
        """Build the application. A file that can't be used raises an `EchoChessError`."""
        generator = presets.preset(self.preset) if self.preset else None
        campaign = load_campaign(self.campaign) if self.campaign else None
        bundle = load_bundle(self.bundle, self.features) if self.bundle else None
        if bundle and self.predict_only:
            return create_prediction_app(bundle, self.cors_origins)
        return create_app(bundle, self.database, self.seed, generator, campaign, self.cors_origins)

    def run_in_workers(self, listener: socket.socket, workers: int) -> None:
        """Serve from several processes, until the server is told to stop."""
        os.environ[_SETTINGS_VARIABLE] = self.model_dump_json()
        config = uvicorn.Config(
            f"{__name__}:worker_application",
            factory=True,
            workers=workers,
            timeout_worker_healthcheck=_WARM_UP_SECONDS,
            access_log=self.access_log,
        )
        with tempfile.TemporaryDirectory(prefix="echochess-metrics-") as folder:
            os.environ[FOLDER_VARIABLE] = folder
            # `uvicorn.run(fd=...)` would take the socket for a Unix one, which Windows lacks.
            Multiprocess(config, sockets=[listener]).run()


def worker_application() -> FastAPI:
    """Build the application in one of uvicorn's workers."""
    service = Service.model_validate_json(os.environ[_SETTINGS_VARIABLE])
    if service.seed is not None:
        service.seed += _STREAM_GAP * _claim_number(Path(os.environ[FOLDER_VARIABLE]))
    return service.application()


def _claim_number(folder: Path) -> int:
    """Return a unique number for this worker process, which it claims by creating a marker file in `folder`."""
    number = 0
    while True:
        try:
            (folder / f"worker-{number}").touch(exist_ok=False)
        except FileExistsError:
            number += 1
        else:
            return number
