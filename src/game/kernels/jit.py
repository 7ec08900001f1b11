"""How this package uses numba.

Kernels never allocate: the caller passes outputs and scratch space. That lets them compile without reference counting,
which makes the searches two to four times as fast. The switch for that, `_nrt`, is private to numba, and has no
public equivalent.
"""

from collections.abc import Callable
from functools import cache, wraps
from pickle import UnpicklingError
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from ...runtime.progress import say
from ...runtime.source_code import files_digest, reachable_files

F = TypeVar("F", bound=Callable[..., Any])

_OPTIONS = {"_nrt": False, "error_model": "numpy"}
_DAMAGED_CACHE = (UnpicklingError, EOFError)
_KERNELS: set[Callable[..., Any]] = set()  # as plain functions


def helper(function: F) -> F:
    """Decorator: make a function callable from numba kernels. Called from Python, it runs as plain Python."""
    return cast(F, numba.extending.register_jitable(**_OPTIONS)(function))


def inlined(function: F) -> F:
    """Decorator: make a function callable from numba kernels and always inlined, so constant arguments are folded."""
    return cast(F, numba.extending.register_jitable(forceinline=True, **_OPTIONS)(function))


def kernel(function: F) -> F:
    """Decorator: compile a function with numba, for Python to call. It is cached on disk and releases the GIL."""
    # numba names its cache files after `__qualname__`. Without the digest, it would miss edits in other files.
    function.__qualname__ += f"_{_source_digest(function.__module__)}"
    _KERNELS.add(function)
    try:
        compiled = numba.njit(function, cache=True, nogil=True, **_OPTIONS)
    except RuntimeError:  # no folder is writable, so every process compiles for itself
        compiled = numba.njit(function, nogil=True, **_OPTIONS)
    return cast(F, wraps(compiled, updated=())(_with_cache_repair(compiled, compiled)))


def direct(compiled: F, *examples: Any) -> F:
    """Specialise a numba kernel to the types of `examples`, so that calls skip numba's type dispatch."""
    if numba.config.DISABLE_JIT:
        return compiled
    dispatcher = cast(Any, compiled).__wrapped__
    compile_for = _with_cache_repair(dispatcher.compile, dispatcher)
    return cast(F, compile_for(tuple(map(numba.typeof, examples))))


def _with_cache_repair(action: Callable[..., Any], dispatcher: Any) -> Callable[..., Any]:
    def repairing(*arguments: Any, **keywords: Any) -> Any:
        try:
            return action(*arguments, **keywords)
        except _DAMAGED_CACHE:
            dispatcher.recompile()  # which empties the kernel's cache
            return action(*arguments, **keywords)

    return repairing


@cache
def _source_digest(module: str) -> str:
    """Hash every file that a module's kernels could take a helper or a constant from."""
    return files_digest(reachable_files([module], top_only=True))[:12]


class _CompileNotice(event.Listener):  # type: ignore[misc]
    """A numba event listener that prints a notice when a kernel starts compiling, to explain the delay."""

    def on_start(self, compilation: Any) -> None:
        function = compilation.data["dispatcher"].py_func
        if function in _KERNELS and function.__module__.startswith("echochess."):
            name = function.__name__.strip("_").replace("_", " ")
            say(f"Compiling the '{name}' kernel (first use only)...")

    def on_end(self, compilation: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())
