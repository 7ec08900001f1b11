"""Every refusal is one sentence in `detail`. This module sends them so, and describes them so in /docs."""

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

WITH_A_BODY = (400, 413, 422)

_MEANINGS = {
    400: "The body is not text",
    404: "There is no such game, or it has expired",
    409: "The state of the game doesn't allow this",
    413: "The body or the batch is over its limit",
    422: "Something in the request is malformed, over its limit, or can't be met",
    503: "A queue is full, or the database can't be used",
}
_RETRY_HEADER = {"Retry-After": {"description": "The seconds to wait", "schema": {"type": "integer"}}}


class Refusal(BaseModel):
    """The body of every answer that is not a success."""

    detail: str = Field(description="The cause, in words")


def described(*statuses: int) -> dict[int | str, dict[str, Any]]:
    """Return a route's `responses`."""
    return {
        status: {
            "model": Refusal,
            "description": _MEANINGS[status],
            **({"headers": _RETRY_HEADER} if status == 503 else {}),
        }
        for status in sorted(statuses)
    }


def refuse_in_words(app: FastAPI) -> None:
    """Make the application answer our own errors, and malformed requests, with a `Refusal`."""
    app.add_exception_handler(EchoChessError, _refusal)
    app.add_exception_handler(RequestValidationError, _malformed)
    describe = app.openapi

    def without_the_default_error() -> dict[str, Any]:
        # FastAPI describes its own kind of 422 for any route with a parameter, even one that takes any text.
        description = describe()
        for operation in (operation for path in description["paths"].values() for operation in path.values()):
            if "HTTPValidationError" in str(operation["responses"].get("422")):
                del operation["responses"]["422"]
        for name in ("HTTPValidationError", "ValidationError"):
            description["components"]["schemas"].pop(name, None)
        return description

    app.openapi = without_the_default_error  # type: ignore[method-assign]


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
