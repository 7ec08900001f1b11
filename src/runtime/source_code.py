"""Finds the source files that modules import. Their hash is the cache key of compiled kernels and data shards."""

import ast
import hashlib
import re
import sys
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.util import find_spec, resolve_name
from pathlib import Path

_PACKAGE = __name__.partition(".")[0]
_DEFINITION = re.compile(rb"\n\n\n(?=def |class |@)")


def reachable_files(modules: Iterable[str], top_only: bool = False) -> dict[str, Path]:
    """Return the source file of each of these modules and of all that they import, without importing anything.

    Installed libraries are left out. With `top_only`, only the imports above a file's first function or class count,
    which is much quicker.
    """
    files: dict[str, Path] = {}
    waiting = list(modules)
    seen = set()
    while waiting:
        module = waiting.pop()
        top = module.partition(".")[0]
        if module in seen or top in sys.stdlib_module_names:
            continue
        seen.add(module)
        path = _own_file(module) if top == _PACKAGE else source_file(module)
        if path and (top == _PACKAGE or not is_installed(path)):
            files[module] = path
            waiting.append(module.rpartition(".")[0] or top)
            if path.suffix == ".py":
                source = _DEFINITION.split(path.read_bytes(), 1)[0] if top_only else path.read_bytes()
                waiting += _imports(module, path.name == "__init__.py", source)
    return files


def files_digest(files: dict[str, Path]) -> str:
    """Return a SHA-256 of the files' content, and of the names under which they are listed."""
    state = hashlib.sha256()
    for name, path in sorted(files.items()):
        state.update(name.encode() + hashlib.sha256(path.read_bytes()).digest())
    return state.hexdigest()


def is_installed(path: Path) -> bool:
    """Return whether a path lies where pip installs libraries."""
    return bool({"site-packages", "dist-packages"} & {*path.parts})


def source_file(module: str) -> Path | None:
    """Return a module's source file, or None if it has none (as for a notebook, or a name that is not a module)."""
    top, *parts = module.split(".")
    if top in sys.modules:
        origin = getattr(sys.modules[top], "__file__", None)
        folders = getattr(sys.modules[top], "__path__", ())
    elif spec := find_spec(top):
        origin = spec.origin
        folders = spec.submodule_search_locations or ()
    else:
        return None
    stems = [Path(folder, *parts) for folder in folders]
    inside = [path for stem in stems for path in (stem / "__init__.py", stem.with_name(f"{stem.name}.py"))]
    candidates = inside if parts else [Path(origin or "")]
    return next(filter(Path.is_file, candidates), None)


_own_file = cache(source_file)  # the package's own files don't move, and are looked up for every kernel


@cache
def _imports(module: str, is_package: bool, source_code: bytes) -> list[str]:
    """List the names that a module's source imports. `from a import b` gives `a` and `a.b`, as `b` may be a module."""
    package = module if is_package else module.rpartition(".")[0]
    names = []
    for statement in _statements(ast.parse(source_code)):
        if isinstance(statement, ast.Import):
            names += [alias.name for alias in statement.names]
        elif isinstance(statement, ast.ImportFrom) and (package or not statement.level):
            source = resolve_name("." * statement.level + (statement.module or ""), package)
            names += [source, *(f"{source}.{alias.name}" for alias in statement.names)]
    return names


def _statements(node: ast.AST) -> Iterator[ast.AST]:
    """Yield the statements at every depth, except those under `if TYPE_CHECKING`."""
    if isinstance(node, ast.If) and isinstance(node.test, ast.Name) and node.test.id == "TYPE_CHECKING":
        return
    yield node
    for block in ("body", "orelse", "handlers", "finalbody", "cases"):
        for child in getattr(node, block, ()):
            yield from _statements(child)
