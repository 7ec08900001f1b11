"""The rows of a table as cells of text, whether it is delimited text, JSON, an Excel workbook or Parquet."""

import csv
import json
import zipfile
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice
from pathlib import PurePath
from typing import Any, TypeAlias
from urllib.parse import unquote

from ...errors import DataError
from ...game.records import unlinked
from ...runtime.progress import say
from .decoding import (
    MAX_LINE_LENGTH,
    MAX_UNPACKED_BYTES,
    PARQUET_MAGIC,
    ZIP_MAGIC,
    Part,
    check_size,
    readable,
    too_long,
)
from .json_rows import MAX_DOCUMENT_CHARACTERS, is_json, json_records

Record: TypeAlias = tuple[int, list[str]]  # a line number, and the cells that start on that line
IsHeader: TypeAlias = Callable[[Sequence[str]], bool]

TABLE_SUFFIXES = (".csv", ".tsv", ".parquet", ".xlsx", ".json", ".jsonl", ".ndjson", ".zip")
MAX_WORKBOOK_BYTES = 512 * 2**20  # lower, because a workbook's strings are all held in memory
HEADER_SEARCH_LINES = 100

PADDING = " \t\r\n\"'\u00a0\u2018\u2019\u201c\u201d\u200b\u202f\ufeff\ufffd\0\x1a"  # around a cell's text
_STREAMED_SAMPLE_BYTES = 200_000
_HIVE_BLANK = "__HIVE_DEFAULT_PARTITION__"
_DELIMITERS = ",;\t|"
_OTHER_FORMATS = {
    b"\xd0\xcf\x11\xe0": "an old Excel file (.xls); save it as .xlsx or CSV",
    b"%PDF": "a PDF file, not a table",
    b"\x89PNG": "a picture, not a table",
    b"\xff\xd8\xff": "a picture, not a table",
    b"SQLite format": "a SQLite database; export its table as CSV, or use `echochess export-labels` for the game's",
    b"ARROW1": "an Arrow or Feather file; save it as Parquet or CSV",
}


def records(
    part: Part, is_header: IsHeader, is_wanted: Callable[[str], bool], streamed: bool = False
) -> Iterator[Record]:
    """Yield a file's rows, in whichever format its content shows. Columns whose name isn't wanted may come back blank.

    The size of a text file is checked before its first row, unless it is `streamed`.
    """
    magic = part.start(16)
    for start, what in _OTHER_FORMATS.items():
        if magic.startswith(start):
            raise DataError(f"this is {what}")
    if magic.startswith(PARQUET_MAGIC):
        with readable("Parquet file"):
            yield from _parquet_records(part, is_wanted)
    elif magic.startswith(ZIP_MAGIC):
        with readable("Excel workbook"):
            yield from _workbook_records(part, is_header)
    else:
        if not streamed:
            part.measure()
        encoding = part.encoding(sample=part.start(_STREAMED_SAMPLE_BYTES) if streamed else None)
        yield from _text_records(part, encoding, is_header)


def _text_records(part: Part, encoding: str, is_header: IsHeader) -> Iterator[Record]:
    if not is_json(part.opening(encoding)):
        yield from _delimited_records(part.lines(encoding), is_header)
        return
    with readable("JSON table"):
        for number, values in json_records(part.lines(encoding, MAX_DOCUMENT_CHARACTERS), is_header):
            yield number, list(map(_cell_text, values))


def _delimited_records(lines: Iterator[str], is_header: IsHeader) -> Iterator[Record]:
    """Lines that share no delimiter are rows of one cell."""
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
    """Return the delimiter that reveals a header, else one that most lines use, else None for a plain list."""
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


def _workbook_records(part: Part, is_header: IsHeader) -> Iterator[Record]:
    import openpyxl

    with zipfile.ZipFile(part.file) as archive:
        size = sum(entry.file_size for entry in archive.infolist())
    check_size(size, MAX_WORKBOOK_BYTES)
    part.tally.add(size)
    sheets = openpyxl.load_workbook(part.file, read_only=True, data_only=True).worksheets

    def rows(sheet: Any) -> Iterator[list[str]]:
        sheet.reset_dimensions()  # some writers record a wrong size, which would cut the table short
        return ([_cell_text(value) for value in row] for row in sheet.iter_rows(values_only=True))

    heads = {sheet: list(islice(filter(any, rows(sheet)), HEADER_SEARCH_LINES)) for sheet in sheets}
    table = chain.from_iterable(map(rows, _level_sheets(heads, is_header)))
    for number, cells in enumerate(table, start=1):
        part.tally.add(lines=1)
        yield number, cells


def _level_sheets(heads: dict[Any, list[list[str]]], is_header: IsHeader) -> list[Any]:
    """Return the sheet with the table of levels, and those that it continues on. `heads` has each one's first rows."""
    with_header = [sheet for sheet, head in heads.items() if any(map(is_header, head))]
    places = {sheet: _level_places(head, is_header) for sheet, head in heads.items()}
    first, *more = [sheet for sheet in heads if places[sheet]] or with_header[:1] or list(heads)[:1]
    names = ", ".join(sheet.title for sheet in (first, *more))
    # A sheet with a header of its own may be a copy, or another set of levels.
    if any(sheet in with_header or places[sheet] != places[first] for sheet in more):
        raise DataError(f"several sheets hold levels ({names}); keep one, or join them")
    if more:
        say(f"The rows continue from sheet to sheet ({names}), and are numbered as if they stood on one.")
    for sheet, head in heads.items():
        if sheet not in (first, *more) and any(map(is_level, chain.from_iterable(head))):
            say(f"Left out the sheet {sheet.title}, where only a few rows hold a level.")
    return [first, *more]


def _level_places(head: list[list[str]], is_header: IsHeader) -> set[int]:
    """Return the columns in which most rows hold a level, below any header. A legend with an example has none."""
    start = next((at + 1 for at, cells in enumerate(head) if is_header(cells)), 0)
    body = head[start:]
    counts = Counter(at for cells in body for at, cell in enumerate(cells) if is_level(cell))
    return {at for at, count in counts.items() if 2 * count > len(body)}


def is_level(cell: str) -> bool:
    """Return whether a cell is meant as a level, be it well formed or not."""
    return unlinked(cell).count("/") == 7 or cell.strip(PADDING) == "undefined"


def _partition_of(path: str) -> dict[str, str]:
    """Return the columns that a Hive-style path holds, such as the day of "day=2026-03-01/part-0.parquet"."""
    folders = [folder.split("=", 1) for folder in PurePath(path).parent.parts if "=" in folder]
    return {unquote(name): "" if value == _HIVE_BLANK else unquote(value) for name, value in folders}


def _parquet_records(part: Part, is_wanted: Callable[[str], bool]) -> Iterator[Record]:
    """Rows are numbered as in a CSV of the same table: the header is line 1."""
    import pyarrow as pa
    import pyarrow.compute as pc
    import pyarrow.parquet as pq

    file = part.file
    metadata = pq.read_metadata(file)
    stored = sum(metadata.row_group(group).total_byte_size for group in range(metadata.num_row_groups))
    part.tally.add(stored, metadata.num_rows)
    schema = pq.read_schema(file)
    header = schema.names
    flat = [field.name for field in schema if not pa.types.is_nested(field.type)]
    names = list(filter(is_wanted, header))
    partition = {name: value for name, value in _partition_of(part.name).items() if name not in header}
    yield 1, [*names, *partition, *(name for name in header if name not in names)]
    number = 2
    unpacked = 0
    # Text stays dictionary-coded until its length is checked: one long value may stand for millions of rows.
    for batch in pq.ParquetFile(file, read_dictionary=flat).iter_batches(2048, columns=names):
        columns = []
        for column in batch.columns:
            if pa.types.is_dictionary(column.type):
                lengths = pc.binary_length(column.dictionary).take(column.indices)
                if (pc.max(lengths).as_py() or 0) > MAX_LINE_LENGTH:
                    raise too_long("a cell")
                unpacked += pc.sum(lengths).as_py() or 0
                check_size(unpacked, MAX_UNPACKED_BYTES)
                column = column.dictionary_decode()
            columns.append([_cell_text(value) for value in column.to_pylist()])
        columns += [[value] * batch.num_rows for value in partition.values()]
        columns += [[""] * batch.num_rows] * (len(header) - len(names))
        yield from enumerate(map(list, zip(*columns, strict=True)), start=number)
        number += batch.num_rows
