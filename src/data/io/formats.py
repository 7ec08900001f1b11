"""Reads a table's rows as lists of strings, from delimited text, JSON, an Excel workbook or Parquet."""

import csv
import json
import zipfile
from collections.abc import Callable, Iterator
from itertools import chain, islice
from pathlib import PurePath
from typing import Any, TypeAlias
from urllib.parse import unquote

from ...errors import DataError
from ...game.records import unlinked
from .decoding import MAX_LINE_LENGTH, PARQUET_MAGIC, ZIP_MAGIC, Part, Tally, check_size, readable
from .json_rows import MAX_DOCUMENT_CHARACTERS, IsHeader, is_json, json_records

Record: TypeAlias = tuple[int, list[str]]  # a line number, and the cells that start on that line

TABLE_SUFFIXES = (".csv", ".tsv", ".parquet", ".xlsx", ".json", ".jsonl", ".ndjson", ".zip")
MAX_WORKBOOK_BYTES = 512 * 2**20  # lower, because a workbook's strings are all held in memory
HEADER_SEARCH_LINES = 100

PADDING = " \t\r\n\"'\u00a0\u2018\u2019\u201c\u201d\u200b\u202f\ufeff\ufffd\0\x1a"  # around a cell's text
_STREAMED_SAMPLE_BYTES = 200_000
_HIVE_BLANK = "__HIVE_DEFAULT_PARTITION__"
_DELIMITERS = ",;\t|"


def records(
    part: Part,
    is_header: IsHeader,
    is_wanted: Callable[[str], bool],
    streamed: bool = False,
    has_a_label: IsHeader | None = None,
) -> Iterator[Record]:
    """Yield a file's rows as (line number, cells), detecting its format from its content.

    Columns that fail `is_wanted` may come back blank. A text file's size is checked first, unless `streamed` is set.
    If the rows need labels, `has_a_label` says which of a JSON record's nested lists holds them.
    """
    magic = part.start(4)
    if magic == PARQUET_MAGIC:
        with readable("Parquet file"):
            yield from _parquet_records(part, is_wanted)
    elif magic == ZIP_MAGIC:
        with readable("Excel workbook"):
            yield from _workbook_records(part)
    else:
        if not streamed:
            part.measure()
        encoding = part.encoding(sample=part.start(_STREAMED_SAMPLE_BYTES) if streamed else None)
        yield from _text_records(part, encoding, is_header, has_a_label)


def _text_records(part: Part, encoding: str, is_header: IsHeader, has_a_label: IsHeader | None) -> Iterator[Record]:
    if not is_json(part.opening(encoding)):
        yield from _delimited_records(part.lines(encoding), is_header)
        return
    with readable("JSON table"):
        for number, values in json_records(part.lines(encoding, MAX_DOCUMENT_CHARACTERS), is_header, has_a_label):
            yield number, list(map(_cell_text, values))


def _delimited_records(lines: Iterator[str], is_header: IsHeader) -> Iterator[Record]:
    """Yield the rows of a CSV-like text. If the text has no delimiter, each line is a row of one cell."""
    head = list(islice(lines, HEADER_SEARCH_LINES))
    delimiter = delimiter_of(head, is_header)
    if delimiter is None:
        yield from ((number, [line]) for number, line in enumerate(chain(head, lines), start=1))
        return
    reader = csv.reader(chain(head, lines), delimiter=delimiter, skipinitialspace=True)
    number = 1
    try:
        for cells in reader:
            if reader.line_num > number and any(_swallowed_a_level(cell) for cell in cells):
                raise csv.Error("it takes in the rows below")
            yield number, cells
            number = reader.line_num + 1
    except csv.Error as error:
        raise DataError(f"line {number} opens a quote that is never closed ({error})") from error


def _swallowed_a_level(cell: str) -> bool:
    return any(line.count("/") >= 7 for line in cell.splitlines()[1:])


def delimiter_of(head: list[str], is_header: IsHeader) -> str | None:
    """Detect a text file's delimiter from its first lines. Return None if it seems to have only one column.

    Prefer a delimiter that splits some line into a valid header, and otherwise one that occurs in most lines.
    """
    splits = [
        (mark, next(csv.reader([line], delimiter=mark, skipinitialspace=True))) for line in head for mark in _DELIMITERS
    ]
    if headers := [(mark, len(cells)) for mark, cells in splits if is_header(cells)]:
        return max(headers, key=lambda header: header[1])[0]
    filled = [line.strip() for line in head if line.strip()]
    common = (mark for mark in _DELIMITERS if 2 * sum(mark in line for line in filled) > len(filled))
    return next(common, None)


def _cell_text(value: Any) -> str:
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, dict | list):
        return json.dumps(value, ensure_ascii=False, default=str)
    return "" if value is None else str(value)


def _workbook_records(part: Part) -> Iterator[Record]:
    """Yield the rows of the Excel sheet that holds levels, and of any later sheets that continue the same table."""
    import openpyxl

    with zipfile.ZipFile(part.path) as archive:
        size = sum(entry.file_size for entry in archive.infolist())
    check_size(size, MAX_WORKBOOK_BYTES)
    part.tally.add(size)
    with part.path.open("rb") as file:  # given a path, openpyxl would go by its suffix
        sheets = openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets
        with_levels = list(filter(_level_columns, sheets))
        if not all(_continues(sheet, with_levels[0]) for sheet in with_levels[1:]):
            names = ", ".join(sheet.title for sheet in with_levels)
            raise DataError(f"several sheets hold levels ({names}); keep one, or save each as a CSV file in one folder")
        for number, cells in enumerate(chain.from_iterable(map(_sheet_rows, with_levels or sheets[:1])), start=1):
            part.tally.add(lines=1)
            yield number, cells


def _sheet_rows(sheet: Any) -> Iterator[list[str]]:
    sheet.reset_dimensions()  # some writers record a wrong size, which would cut the table short
    return (list(map(_cell_text, row)) for row in sheet.iter_rows(values_only=True))


def _level_columns(sheet: Any, rows: int = HEADER_SEARCH_LINES) -> set[int]:
    """Return the columns that have a level in any of the sheet's first rows."""
    head = islice(filter(any, _sheet_rows(sheet)), rows)
    return {column for cells in head for column, cell in enumerate(cells) if is_level(cell)}


def _continues(sheet: Any, first: Any) -> bool:
    """Return whether `sheet` continues the table of sheet `first`: it has no header, and levels in the same column."""
    return _level_columns(sheet, rows=1) == _level_columns(first)


def is_level(cell: str) -> bool:
    """Return whether a table cell looks like a level (seven slashes, or "undefined"), even an invalid one."""
    return unlinked(cell).count("/") == 7 or cell.strip(PADDING) == "undefined"


def _partition_of(path: str) -> dict[str, str]:
    """Return the columns that a Hive-style path holds, such as the day of "day=2026-03-01/part-0.parquet"."""
    folders = [folder.split("=", 1) for folder in PurePath(path).parent.parts if "=" in folder]
    return {unquote(name): "" if value == _HIVE_BLANK else unquote(value) for name, value in folders}


def _parquet_records(part: Part, is_wanted: Callable[[str], bool]) -> Iterator[Record]:
    """Yield a Parquet file's header as line 1, and then its rows. Only the wanted columns are read from the disk."""
    import pyarrow.parquet as pq

    # Text stays dictionary-coded until its size is checked, since one long value may stand for millions of rows.
    flat = [field.name for field in pq.read_schema(part.path) if not field.type.num_fields]
    with pq.ParquetFile(part.path, read_dictionary=flat) as file:
        metadata = file.metadata
        size = sum(metadata.row_group(group).total_byte_size for group in range(metadata.num_row_groups))
        part.tally.add(size, metadata.num_rows)
        header = file.schema_arrow.names
        wanted = list(filter(is_wanted, header))
        constants = {name: value for name, value in _partition_of(part.name).items() if name not in header}
        constants |= {name: "" for name in header if name not in wanted}
        yield 1, [*wanted, *constants]
        number = 2
        text = Tally()
        for batch in file.iter_batches(2048, columns=wanted):
            columns = [list(map(_cell_text, _decoded(column, text).to_pylist())) for column in batch.columns]
            columns += [[value] * batch.num_rows for value in constants.values()]
            yield from enumerate(map(list, zip(*columns, strict=True)), start=number)
            number += batch.num_rows


def _decoded(column: Any, tally: Tally) -> Any:
    """Decode a dictionary-encoded Arrow column. Raise `DataError` if a cell or the total text would be too large."""
    import pyarrow.compute as pc

    if not hasattr(column, "dictionary"):
        return column
    lengths = pc.binary_length(column.dictionary).take(column.indices)
    if (pc.max(lengths).as_py() or 0) > MAX_LINE_LENGTH:
        raise DataError(f"a cell is longer than the limit of {MAX_LINE_LENGTH:,} characters")
    tally.add(pc.sum(lengths).as_py() or 0)
    return column.dictionary_decode()
