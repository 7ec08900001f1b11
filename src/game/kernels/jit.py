"""How this package uses numba.

Kernels never allocate: the caller passes outputs and scratch space. That lets them compile without
reference counting, which would otherwise dominate the cost of calling a small helper.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.core.caching import FunctionCache

from ...runtime.progress import say
from ...runtime.source_code import files_digest, reachable_files

F = TypeVar("F", bound=Callable[..., Any])

_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


def helper(function: F) -> F:
    """Compile a function into the kernels that call it. Called from Python, it stays plain Python."""
    return cast(F, numba.extending.register_jitable(**_OPTIONS)(function))


def kernel(function: F) -> F:
    """Compile a function for Python to call: cached on disk, and free of the GIL."""
    # numba names the cache's files after this. By itself it would miss an edit to a helper in another file.
    function.__qualname__ += f"_{_source_digest(function.__module__)}"
    compiled = numba.njit(nogil=True, **_OPTIONS)(function)
    with suppress(RuntimeError):  # no folder is writable, so every process compiles for itself
        compiled._cache = _SelfHealingCache(function)
    return cast(F, compiled)


def direct(compiled: F, *examples: Any) -> F:
    """Return a kernel for arguments of exactly the examples' types. It skips numba's slow look at them."""
    if numba.config.DISABLE_JIT:
        return compiled
    dispatcher: Any = compiled
    return cast(F, dispatcher.compile(tuple(map(numba.typeof, examples))))


class _SelfHealingCache(FunctionCache):  # type: ignore[misc]
    """Takes a damaged file for a missing one, so that the kernel is compiled and stored again."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return super().load_overload(signature, context)
        except Exception:  # unpickling raises nearly every type there is
            self.flush()
            return None


@cache
def _source_digest(module: str) -> str:
    """Hash every file that a module's kernels could take a helper or a constant from."""
    return files_digest(reachable_files([module]))[:12]


class _CompileNotice(event.Listener):  # type: ignore[misc]
    """Explains the pause on first use."""

    def on_start(self, compilation: Any) -> None:
        dispatcher = compilation.data["dispatcher"]
        function = dispatcher.py_func
        if dispatcher.targetoptions.get("nogil") and function.__module__.startswith("echochess."):
            name = function.__name__.strip("_").replace("_", " ")
            say(f"Compiling the '{name}' kernel (first use only)...", in_passing=True)

    def on_end(self, compilation: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())
