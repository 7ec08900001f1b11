"""Reads a level that was pasted as text, with the reader that the commands use for files."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ..data.io.reader import read_rows
from ..errors import DataError, LevelError


def pasted_level(pasted: str | dict[str, Any]) -> str:
    """Return the compoundFEN of the one level in `pasted`, which may be a link, a table's row or a JSON record."""
    text = pasted if isinstance(pasted, str) else json.dumps(pasted, ensure_ascii=False)
    with TemporaryDirectory() as folder:
        path = Path(folder, "pasted")
        # With a byte-order mark, the reader guesses no encoding, and never takes the text for an archive to unpack.
        path.write_text(text, "utf-8-sig", errors="replace")
        try:
            fens = [fen for rows in read_rows(path) for fen in rows.fens] if text.strip() else []
        except DataError as error:
            cause = str(error).removeprefix(f"{path}: ")
            raise LevelError(cause.partition(". ")[0]) from error  # a second sentence names the commands' options
    if len(fens) != 1:
        raise LevelError(f"expected one level, found {len(fens)}")
    return fens[0]
