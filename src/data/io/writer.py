"""Writes tables as CSV, JSON, Parquet or a workbook, chunk by chunk."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from operator import itemgetter
from pathlib import Path
from typing import IO, Any, TypeAlias

from pydantic_core import to_json
from xopen import xopen

from ...errors import DataError
from ...runtime.files import remove_partials, replacing

Chunk: TypeAlias = Sequence[Sequence[Any]]  # a list of values for each column

_COMPRESSED = (".gz", ".bz2", ".xz", ".zst")
_NOT_WRITTEN = (".zip", ".xls", ".xlsm", ".ods", ".feather", ".arrow", ".tar", ".7z")
_JSON_LINES = (".jsonl", ".ndjson")
_SIGNED_NUMBER = re.compile(r"[-+]\d+([.,]\d+)?")
_WORKBOOK_ROWS = 1_048_576
# These may be blank all through a chunk, which would leave Parquet no type to infer.
_OPTIONAL_COLUMNS = {
    **dict.fromkeys(("solutions", "tries", "fewestMoves"), "int64"),
    **dict.fromkeys(("agrees", "exact"), "bool"),
    **dict.fromkeys(("difficulty", "carefulBits", "score", "probability", "winChance", "winRate"), "float64"),
}


def as_text(cell: str) -> str:
    """Escape a cell with a leading apostrophe if a spreadsheet would otherwise run it as a formula."""
    cell = cell.replace("\r", "\n")  # which, unlike a carriage return, the csv module always quotes
    is_a_formula = cell.lstrip().startswith(("=", "+", "-", "@")) and not _SIGNED_NUMBER.fullmatch(cell)
    return "'" + cell if is_a_formula else cell


def write_csv(file: IO[str], header: Sequence[str], chunks: Iterable[Chunk], delimiter: str = ",") -> None:
    """Write a table as CSV. Nothing is written until the first chunk is ready, so invalid input leaves no output."""
    writer = csv.writer(file, delimiter=delimiter, lineterminator="\n")
    chunks = iter(chunks)
    first = list(islice(chunks, 1))
    writer.writerow(map(as_text, header))
    for columns in chain(first, chunks):
        cells = list(map(_cells, columns))
        text = "".join(map("".join, cells))
        if len(cells) == 1 or any(mark in text for mark in (delimiter, '"', "\n")):
            writer.writerows(zip(*cells, strict=True))
        else:  # there is nothing to quote, and the csv module would add almost half to the time of `solve`
            file.write("\n".join([*map(delimiter.join, zip(*cells, strict=True)), ""]))


def _cells(column: Sequence[Any]) -> Sequence[str]:
    """Convert a column's values to strings, escaping any that a spreadsheet would run as a formula."""
    if not (column and isinstance(column[0], str)):
        return ["" if value is None else str(value) for value in column]
    openings = "".join(set(map(itemgetter(slice(1)), column)))
    is_harmless = (openings.isalnum() or not openings) and "\r" not in "".join(column)
    return column if is_harmless else list(map(as_text, column))


def write_table(path: Path, header: Sequence[str], chunks: Iterable[Chunk]) -> None:
    """Write a table atomically, in the format that the path's suffix names. The default is CSV."""
    compression = path.suffix.lower()[1:] if path.suffix.lower() in _COMPRESSED else None
    kind = (path.with_suffix("") if compression else path).suffix.lower()
    if kind in _NOT_WRITTEN or (compression and kind in (".parquet", ".xlsx")):
        raise DataError(f"{path} can't be written in that format; use .csv, .tsv, .json, .parquet, .xlsx or .csv.gz")
    remove_partials(path)
    with replacing(path) as partial:
        if kind == ".parquet":
            _write_parquet(partial, header, chunks)
        elif kind == ".xlsx":
            _write_workbook(partial, header, chunks)
        else:
            with xopen(partial, "wt", threads=0, format=compression, encoding="utf-8", newline="") as file:
                if kind == ".json":
                    _write_json(file, _json_rows(header, chunks))
                elif kind in _JSON_LINES:
                    file.writelines(f"{row}\n" for row in _json_rows(header, chunks))
                else:
                    write_csv(file, header, chunks, "\t" if kind == ".tsv" else ",")


def _json_rows(header: Sequence[str], chunks: Iterable[Chunk]) -> Iterator[str]:
    for columns in chunks:
        for row in zip(*columns, strict=True):
            yield to_json(dict(zip(header, row, strict=True)), inf_nan_mode="null").decode()


def _write_json(file: IO[str], rows: Iterable[str]) -> None:
    file.write("[")
    file.writelines(f"{',' if number else ''}\n{row}" for number, row in enumerate(rows))
    file.write("\n]\n")


def _write_workbook(path: Path, header: Sequence[str], chunks: Iterable[Chunk]) -> None:
    from openpyxl import Workbook
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell

    workbook = Workbook(write_only=True)
    sheet = workbook.create_sheet()

    def text_cell(text: str) -> Any:
        cell = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub("\ufffd", text))
        cell.data_type = "s"  # or a leading = would make it a formula
        return cell

    sheet.append(list(map(text_cell, header)))
    rows = 1
    try:
        for columns in chunks:
            rows += len(columns[0])
            if rows > _WORKBOOK_ROWS:
                raise DataError(f"a workbook holds only {_WORKBOOK_ROWS:,} rows; use .csv or .parquet")
            for row in zip(*columns, strict=True):
                sheet.append([text_cell(value) if isinstance(value, str) else value for value in row])
    except BaseException:
        sheet.close()  # or it would complain at exit
        raise
    workbook.save(path)


def _write_parquet(path: Path, header: Sequence[str], chunks: Iterable[Chunk]) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    def table_of(columns: Chunk) -> Any:
        is_text = [bool(values) and isinstance(values[0], str) for values in columns]  # as a user's own `score` is
        types = (None if text else _OPTIONAL_COLUMNS.get(name) for name, text in zip(header, is_text, strict=True))
        return pa.table([pa.array(values, kind) for values, kind in zip(columns, types, strict=True)], list(header))

    tables = map(table_of, chunks)
    first = next(tables, pa.table([pa.array([], pa.string())] * len(header), names=list(header)))
    with pq.ParquetWriter(path, first.schema) as writer:
        writer.write_table(first)
        for table in tables:
            writer.write_table(table)
