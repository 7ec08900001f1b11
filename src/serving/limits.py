"""Limits on the size and cost of an HTTP request. A request over a limit gets an error that names the limit."""

from fastapi import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_BODY_BYTES = 256 * 1024
MAX_BATCH_LEVELS = 1000
MAX_LEVEL_STATES = 200_000
MAX_REQUEST_STATES = 2_000_000  # levels times states
MAX_NEXT_LEVELS = 100
MAX_QUEUED = 32  # waiting or running requests, per queue and per worker
RETRY_AFTER = {"Retry-After": "2"}


def check_limit(name: str, value: int, limit: int, status: int = 413) -> None:
    """Refuse the request with this HTTP status if `value` is over `limit`."""
    if value > limit:
        raise HTTPException(status, f"{name} is {value:,}, over the limit of {limit:,}")


class BodyLimit:
    """Middleware that refuses a body that is too large. It counts the bytes, as a chunked request has no length."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        received = 0

        async def counting_receive() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > MAX_BODY_BYTES:
                raise HTTPException(413, f"the request body is over the limit of {MAX_BODY_BYTES:,} bytes")
            return message

        await self._app(scope, counting_receive, send)
