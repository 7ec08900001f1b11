"""Which source files some code can reach, found from its imports. Caches and dvc.yaml depend on these."""

import ast
import hashlib
import sys
from collections.abc import Collection, Iterable, Iterator
from functools import cache
from importlib.util import find_spec, resolve_name
from pathlib import Path
from typing import NamedTuple

_PACKAGE = __name__.partition(".")[0]


class Lineage(NamedTuple):
    """The source files and the libraries that some modules import, at any depth."""

    files: dict[str, Path]  # by module: ours, and the user's own
    libraries: dict[str, Path]  # each installed library's top file; its own imports are not followed

    def digest(self) -> str:
        """Of the source files alone."""
        state = hashlib.sha256()
        for module, path in sorted(self.files.items()):
            state.update(module.encode() + hashlib.sha256(path.read_bytes()).digest())
        return state.hexdigest()


def lineage_of(modules: Iterable[str], leaves: Collection[str] = ()) -> Lineage:
    """Everything that the modules import, at any depth, without importing it. `leaves` count, but not their imports."""
    found = Lineage({}, {})
    waiting = list(modules)
    seen = set()
    while waiting:
        module = waiting.pop()
        top = module.partition(".")[0]
        if module in seen or top in found.libraries or top in sys.stdlib_module_names:
            continue
        seen.add(module)
        find = _own_file if top == _PACKAGE else source_file
        top_file = find(top)
        if top != _PACKAGE and top_file and {"site-packages", "dist-packages"} & {*top_file.parts}:
            found.libraries[top] = top_file
        elif path := find(module):
            found.files[module] = path
            waiting.append(module.rpartition(".")[0] or top)
            if module not in leaves and path.suffix == ".py":
                waiting += _imports(module, path, path.stat().st_mtime_ns)
    return found


def source_file(module: str) -> Path | None:
    """None for what has no file, such as a notebook, or a name inside a module."""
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


_own_file = cache(source_file)  # ours stay where they are, and every kernel and stage asks for them


@cache
def _imports(module: str, path: Path, _modified: int) -> list[str]:
    """For `from a import b`, both `a` and `a.b`, since `b` may be a module."""
    package = module if path.name == "__init__.py" else module.rpartition(".")[0]
    names = []
    for statement in _statements(ast.parse(path.read_bytes())):
        if isinstance(statement, ast.Import):
            names += [alias.name for alias in statement.names]
        elif isinstance(statement, ast.ImportFrom) and (package or not statement.level):
            source = resolve_name("." * statement.level + (statement.module or ""), package)
            names += [source, *(f"{source}.{alias.name}" for alias in statement.names)]
    return names


def _statements(node: ast.AST) -> Iterator[ast.AST]:
    """At every depth, but for those that only a type checker reads."""
    if isinstance(node, ast.If) and isinstance(node.test, ast.Name) and node.test.id == "TYPE_CHECKING":
        return
    yield node
    for block in ("body", "orelse", "handlers", "finalbody", "cases"):
        for child in getattr(node, block, ()):
            yield from _statements(child)
