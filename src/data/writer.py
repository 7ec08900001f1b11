"""Writes tables as CSV or Parquet, chunk by chunk."""

import csv
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import IO, Any, TypeAlias

from ..files import replacing

Chunk: TypeAlias = Sequence[Sequence[Any]]  # a list of values for each column


# These may be blank all through a chunk, which would leave Parquet no type to infer.
_OPTIONAL_COLUMNS = {"agrees": "bool", "difficulty": "float64", "score": "float64", "probability": "float64"}


def as_text(cell: str) -> str:
    """A user's text, marked so that a spreadsheet won't run it as a formula."""
    cell = cell.replace("\r", "\n")  # which, unlike a carriage return, the csv module always quotes
    return "'" + cell if cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def write_csv(file: IO[str], header: Sequence[str], chunks: Iterable[Chunk]) -> None:
    """Nothing is written until the first chunk is ready, so an input that is refused leaves no header."""
    writer = csv.writer(file, lineterminator="\n")
    pending = [header]
    for columns in chunks:
        safe = [map(as_text, column) if column and isinstance(column[0], str) else column for column in columns]
        writer.writerows(pending)
        writer.writerows(zip(*safe, strict=True))
        pending = []
    writer.writerows(pending)


def write_table(path: Path, header: Sequence[str], chunks: Iterable[Chunk]) -> None:
    """Parquet if the name ends in .parquet, else CSV. The file appears only when it is whole."""
    with replacing(path) as partial:
        if path.suffix.lower() == ".parquet":
            _write_parquet(partial, header, chunks)
        else:
            with partial.open("w", encoding="utf-8", newline="") as file:
                write_csv(file, header, chunks)


def _write_parquet(path: Path, header: Sequence[str], chunks: Iterable[Chunk]) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    def table_of(columns: Chunk) -> Any:
        types = (_OPTIONAL_COLUMNS.get(name) for name in header)
        return pa.table([pa.array(values, kind) for values, kind in zip(columns, types, strict=True)], list(header))

    tables = map(table_of, chunks)
    first = next(tables, pa.table([pa.array([], pa.string())] * len(header), names=list(header)))
    with pq.ParquetWriter(path, first.schema) as writer:
        writer.write_table(first)
        for table in tables:
            writer.write_table(table)
