"""The input and output that commands share."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Literal

from ..data.io.cleaning import clean
from ..data.io.decoding import naming
from ..data.io.reader import Columns, Rows, read_rows
from ..data.io.writer import Chunk, write_csv, write_table
from ..data.levels import Levels
from ..errors import DataError
from ..runtime.progress import progress_bar, say

_FAULTS_SHOWN = 10


def read(
    file: str,
    fen_column: str | None,
    label_column: str | None,
    faults: "Faults",
    labels: Literal["required", "ignored"] = "ignored",
) -> Iterator[Rows]:
    """Yield the file's rows in chunks. The caller adds the bad ones to `faults`, and it is an error if all are."""
    count = 0
    with progress_bar("reading", None, " rows") as bar:
        for rows in read_rows(file, Columns(fen_column, label_column), labels):
            yield rows
            count += len(rows.lines)
            bar.total = max(rows.total, count)
            bar.update(len(rows.lines))
    faults.close()
    if faults.count >= count:
        with naming(file):
            raise DataError(f"no row can be used; {faults.first}" if count else "there is no level under its header")


def read_labelled(
    file: str, fen_column: str | None, label_column: str | None, with_labels: bool = True
) -> tuple[Levels, dict[str, int]]:
    """Return the file's distinct usable levels, and the counts of what was left out."""
    cleaned = clean(file, Columns(fen_column, label_column), with_labels)
    faults = Faults()
    for reject in cleaned.rejects:
        faults.add(reject.line, reject.cause)
    faults.close()
    if not len(cleaned.levels):
        wanted = "level and label" if with_labels else "level"
        raise DataError(f"{file}: no row has a usable {wanted}. {faults.first}".strip())
    return cleaned.levels, cleaned.counts


def write(out: Path | None, header: Sequence[str], chunks: Iterable[Chunk]) -> None:
    """Write a table to the file, or else to standard output."""
    if out:
        write_table(out, header, chunks)
    else:
        write_csv(sys.stdout, header, chunks)


class Faults:
    """Names the first few bad rows on standard error, and counts the rest."""

    def __init__(self) -> None:
        self.count = 0
        self.first = ""

    def add(self, line: int, cause: str) -> None:
        """Count one bad row."""
        self.count += 1
        self.first = self.first or f"line {line}: {cause}"
        if self.count <= _FAULTS_SHOWN:
            say(f"line {line}: {cause}")

    def close(self) -> None:
        """Say how many were not named."""
        if self.count > _FAULTS_SHOWN:
            say(f"... and {self.count - _FAULTS_SHOWN:,} more rows that can't be read")
