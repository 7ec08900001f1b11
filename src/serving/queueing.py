"""A bounded queue for slow requests. They share the CPU in time slices, and are cancelled if the client disconnects."""

import time
from collections.abc import Callable
from typing import TypeVar

import anyio
from fastapi import HTTPException, Request

from ..runtime.parallel import pausing_with
from . import limits

T = TypeVar("T")

_TURN_SECONDS = 0.02
_CLIENT_GONE = 499  # as nginx logs it; nobody is there to read it


class WorkQueue:
    """Runs slow requests on threads, in time slices of 20 ms.

    A request's first slice waits in one queue, and its later slices in another. So a quick request never waits behind
    long-running work.
    """

    def __init__(self) -> None:
        self._admitted = 0
        self._first_turn = anyio.Semaphore(1)
        self._later_turn = anyio.Semaphore(1)
        self._threads = anyio.CapacityLimiter(limits.MAX_QUEUED)  # apart from those that the light routes use

    async def run(self, request: Request, work: Callable[[], T]) -> T:
        """Run `work` on a thread and return its result. It may be paused wherever it calls `parallel.checkpoint`."""
        if self._admitted == limits.MAX_QUEUED:
            detail = f"the server is busy with {limits.MAX_QUEUED} such requests; try again shortly"
            raise HTTPException(503, detail, limits.RETRY_AFTER)
        turn = _Turn(request)

        def pause() -> None:
            if turn.is_over:
                anyio.from_thread.run(turn.queue_for, self._later_turn)

        def in_turns() -> T:
            with pausing_with(pause):
                return work()

        self._admitted += 1
        try:
            await turn.queue_for(self._first_turn)
            return await anyio.to_thread.run_sync(in_turns, limiter=self._threads)
        finally:
            turn.end()
            self._admitted -= 1


class _Turn:
    def __init__(self, request: Request) -> None:
        self._request = request
        self._held: anyio.Semaphore | None = None
        self._ends_at = 0.0

    @property
    def is_over(self) -> bool:
        return time.monotonic() > self._ends_at

    async def queue_for(self, lane: anyio.Semaphore) -> None:
        self.end()
        await lane.acquire()
        self._held = lane
        if await self._request.is_disconnected():
            raise HTTPException(_CLIENT_GONE, "the client has gone")
        self._ends_at = time.monotonic() + _TURN_SECONDS

    def end(self) -> None:
        if self._held:
            self._held.release()
            self._held = None
