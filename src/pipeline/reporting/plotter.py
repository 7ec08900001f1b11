"""Draws plots in other processes, while the run goes on to export and log its model."""

from collections.abc import Callable
from concurrent.futures import Executor, Future
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, TypeAlias

from ...runtime.parallel import thread_count
from ...runtime.processes import background_pool
from ..cache import Cache, key_of_call
from .canvas import as_png

if TYPE_CHECKING:
    from functools import partial

    from matplotlib.figure import Figure

Plots: TypeAlias = "dict[str, partial[Figure]]"  # for each name, a call that makes the figure

_MOST_PROCESSES = 4


@cache
def start_plotter() -> Executor:
    """Start the processes that draw. Call this early, so that they load their libraries while the run does."""
    pool = background_pool(min(max(thread_count() // 2, 1), _MOST_PROCESSES), prepare=_load_libraries)
    pool.submit(int)  # the processes start with the first task
    return pool


def start_drawing(plots: Plots, cache: Cache) -> Callable[[], dict[str, bytes]]:
    """Start on the plots that the cache lacks. Return a function that waits for all of them, as PNG files."""
    keys = {name: key_of_call(_draw, plot) for name, plot in plots.items()}
    pictures = {name: cache.load(key) for name, key in keys.items()}
    drawing: dict[str, Future[bytes]] = {
        name: start_plotter().submit(_draw, plots[name]) for name, picture in pictures.items() if picture is None
    }

    def finished() -> dict[str, bytes]:
        for name, future in drawing.items():
            pictures[name] = future.result()
            cache.store(keys[name], pictures[name])
        return pictures

    return finished


def _draw(plot: "partial[Figure]") -> bytes:
    return as_png(plot())


def _load_libraries() -> None:
    for module in ("matplotlib.backends.backend_agg", "matplotlib.figure", f"{__package__}.score_plots"):
        import_module(module)
