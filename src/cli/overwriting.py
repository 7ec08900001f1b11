"""Checks that stop a command's output from overwriting its input or another file that the user needs."""

import os
import stat
import sys
from collections.abc import Mapping
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any

from ..errors import ConfigError, DataError
from ..pipeline.layout import bundle_at

_INPUTS = ("file", "like", "data", "bundle", "bundles", "database", "plan", "levels", "avoid")
_RUNS = ("run", "runs")
_PICTURE_OPENINGS = {".png": (b"\x89PNG",), ".svg": (b"<svg", b"<?xml")}
_DATABASE_OPENING = b"SQLite format"
# The columns that identify a table as the output of solve or audit, of predict, or of attempt.
_ANSWERS = ({"status", "moves"}, {"solvable", "reason"}, {"won", "winChance"})


def check_outputs(command: str, given: Mapping[str, Any]) -> None:
    """Raise `ConfigError` if an output is one of the command's inputs, or would replace a file of another kind."""
    sources = _values(given, _INPUTS) + list(filter(None, map(bundle_at, _values(given, _RUNS))))
    for name in ("out", "plot", "sheet"):
        if given.get(name) and any(_is_part_of(Path(given[name]), source) for source in sources):
            raise ConfigError(f"--{name} would overwrite the input, or become a part of it: {given[name]}")
    if given.get("plot"):
        check_picture("--plot", Path(given["plot"]), (".png",))
    if not given.get("out"):
        return
    out = Path(given["out"])
    opening = _opening(out)
    if opening.startswith(_DATABASE_OPENING):
        raise ConfigError(f"--out would overwrite a database: {out}")
    if command in ("export", "reproduce") and opening and out.resolve().suffix.lower() not in (".zip", ".onnx"):
        raise ConfigError(f"--out would overwrite {out}, which is no .zip or .onnx file")
    # A pipe doesn't say which file it comes from.
    if "-" in sources and not _stdin_is_a_file() and opening and _is_a_level_file(out):
        raise ConfigError(f"--out would overwrite the levels in {out}, which may be the input; choose a new name")


def check_picture(flag: str, path: Path, suffixes: tuple[str, ...] = (".png", ".svg")) -> None:
    """Raise `ConfigError` if the output `path` has none of `suffixes`, or would overwrite a non-image file."""
    if path.suffix.lower() not in suffixes:
        raise ConfigError(f"{flag} must end in {' or '.join(suffixes)}, unlike {path}")
    opening = _opening(path)
    if opening and not opening.startswith(_PICTURE_OPENINGS[path.suffix.lower()]):
        raise ConfigError(f"{flag} would overwrite {path}, which is not such a picture")


def _values(given: Mapping[str, Any], names: tuple[str, ...]) -> list[Any]:
    values = filter(None, map(given.get, names))
    return list(chain.from_iterable(value if isinstance(value, list | tuple) else [value] for value in values))


def _is_part_of(out: Path, source: str | Path) -> bool:
    """Return whether `out` is `source` or lies inside it, even through a link or as redirected standard input."""
    with suppress(OSError):  # one of them is not there
        if os.path.samestat(out.stat(), os.fstat(sys.stdin.fileno()) if source == "-" else Path(source).stat()):
            return True
    return source != "-" and out.resolve().is_relative_to(Path(source).resolve())


def _stdin_is_a_file() -> bool:
    with suppress(OSError):
        return stat.S_ISREG(os.fstat(sys.stdin.fileno()).st_mode)
    return False


def _opening(path: Path) -> bytes:
    if not path.is_file():
        return b""
    with path.open("rb") as file:
        return file.read(16)


def _is_a_level_file(path: Path) -> bool:
    """Return whether a file holds levels. The output of an earlier command, such as `solve`, doesn't count."""
    from ..data.io.decoding import parts_of
    from ..data.io.formats import HEADER_SEARCH_LINES, TABLE_SUFFIXES, records

    with suppress(DataError):
        for part in parts_of(path, TABLE_SUFFIXES):
            rows = records(part, lambda cells: "compoundFen" in cells, lambda _: True, streamed=True)
            cells = {cell for _, row in islice(rows, HEADER_SEARCH_LINES) for cell in row}
            return any(cell.count("/") >= 7 for cell in cells) and not any(columns <= cells for columns in _ANSWERS)
    return False
