"""Turns errors into HTTP answers whose `detail` gives the cause in one sentence."""

from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, Response
from pydantic import BaseModel, Field

from ..errors import EchoChessError
from .limits import RETRY_AFTER
from .play.connection import DatabaseError
from .play.database import UnknownGameError
from .play.referee import RefusedError


class Refusal(BaseModel):
    """The JSON body of every HTTP error response."""

    detail: str = Field(description="The cause, in words")


# For /docs. Where "4XX" is described, FastAPI leaves out its own form of 422, which this service never sends.
REFUSALS: dict[int | str, dict[str, Any]] = {
    "4XX": {"model": Refusal, "description": "The request is malformed, is over a limit, or can't be met"},
    503: {"model": Refusal, "description": "A queue is full, or the database can't be used. See `Retry-After`"},
}


def refuse_in_words(app: FastAPI) -> None:
    """Install exception handlers that turn `EchoChessError` and malformed requests into JSON error responses."""
    app.add_exception_handler(EchoChessError, _refusal)
    app.add_exception_handler(RequestValidationError, _malformed)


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
    """Return a 422 response that lists a malformed request's first three errors, without echoing its input."""
    assert isinstance(error, RequestValidationError)
    faults = (f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors()[:3])
    return JSONResponse({"detail": "; ".join(faults).encode(errors="replace").decode()}, 422)
