"""Prometheus metrics. With several workers, each writes its own to a shared folder, and a scrape adds them up."""

import os
import time
from http import HTTPMethod

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, generate_latest
from prometheus_client.multiprocess import MultiProcessCollector
from starlette.types import ASGIApp, Message, Receive, Scope, Send

FOLDER_VARIABLE = "PROMETHEUS_MULTIPROC_DIR"  # the library reads it when it is imported

_BUCKETS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30)


class Metrics:
    """One application's Prometheus metrics. `identity` gives the labels that name its version and bundle."""

    def __init__(self, **identity: str) -> None:
        own = self._registry = CollectorRegistry()
        self._requests = Counter(
            "echochess_requests", "Requests that were answered", ["method", "route", "status"], registry=own
        )
        self._seconds = Histogram(
            "echochess_request_seconds",
            "The time to an answer, with any wait in a queue",
            ["route"],
            registry=own,
            buckets=_BUCKETS,
        )
        info = Gauge("echochess_info", "The version and the bundle", identity, registry=own, multiprocess_mode="max")
        info.labels(**identity).set(1)

    def exposition(self) -> bytes:
        """Return every worker's metrics together, in Prometheus's text format."""
        if FOLDER_VARIABLE not in os.environ:
            return generate_latest(self._registry)
        combined = CollectorRegistry()
        MultiProcessCollector(combined)  # type: ignore[no-untyped-call]
        return generate_latest(combined)

    def record(self, scope: Scope, status: int, seconds: float) -> None:
        """Record a request's count and latency by route pattern. Unknown paths and methods are labelled `other`."""
        route = getattr(scope.get("route"), "path", "") or ("/static" if "/static/" in scope["path"] else "other")
        method = scope["method"] if scope["method"] in HTTPMethod.__members__ else "other"
        self._requests.labels(method, route, status).inc()
        self._seconds.labels(route).observe(seconds)


class Measuring:
    """Middleware that records each request's status and duration."""

    def __init__(self, app: ASGIApp, metrics: Metrics) -> None:
        self._app = app
        self._metrics = metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started = time.perf_counter()
        status = 500  # unless the application begins an answer

        async def noting_send(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            await self._app(scope, receive, noting_send)
        finally:
            if scope["type"] == "http":
                self._metrics.record(scope, status, time.perf_counter() - started)
