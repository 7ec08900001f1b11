"""Opens a user's file, whatever it was saved as, and yields its rows as cells of text."""

import codecs
import csv
import gzip
import io
import sys
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any, TypeAlias, cast

from ..errors import DataError

Record: TypeAlias = tuple[int, list[str]]  # a line number, and the cells that start on that line
IsHeader: TypeAlias = Callable[[Sequence[str]], bool]

MAX_LINE_LENGTH = 65_536
MAX_LINES = 20_000_000
MAX_UNPACKED_BYTES = 2 * 2**30
MAX_WORKBOOK_BYTES = 512 * 2**20  # lower, because a workbook's strings are all held in memory
HEADER_SEARCH_LINES = 100

_DELIMITERS = ",;\t|"
_BLOCK = 2**20


def _as_windows_1252(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error("windows-1252-fallback", _as_windows_1252)


def records(source: str | Path, is_header: IsHeader, is_wanted: Callable[[str], bool]) -> Iterator[Record]:
    """The rows of a text, gzip, Excel or Parquet file; `-` is standard input. Content decides the format.

    Columns whose name isn't wanted may come back blank.
    """
    with _opened(source) as file:
        magic = file.read(4)
        file.seek(0)
        if magic == b"\xd0\xcf\x11\xe0":
            raise DataError("this is an old Excel file (.xls); save it as .xlsx or CSV")
        if magic not in (b"PAR1", b"PK\x03\x04"):
            yield from _text_records(file, is_header)
            return
        kind = "Parquet file" if magic == b"PAR1" else "Excel workbook"
        try:
            yield from _parquet_records(file, is_wanted) if magic == b"PAR1" else _workbook_records(file, is_header)
        except (DataError, ImportError):
            raise
        except Exception as error:  # on damaged input, these readers raise nearly every type there is
            raise DataError(f"not a readable {kind} ({error})") from error


@contextmanager
def opened_text(source: str | Path) -> Iterator[IO[str]]:
    """For text that isn't a table. It may be gzipped, and in any encoding that a table may."""
    with _opened(source) as file:
        yield _as_text(file)


@contextmanager
def _opened(source: str | Path) -> Iterator[IO[bytes]]:
    """A seekable, unpacked stream that is known to be within the limits."""
    with ExitStack() as stack:
        try:
            file: IO[bytes] = sys.stdin.buffer if source == "-" else stack.enter_context(Path(source).open("rb"))
        except OSError as error:
            raise DataError(f"can't be opened: {error.strerror}") from error
        if source == "-" or not file.seekable():
            spool = stack.enter_context(tempfile.TemporaryFile())
            while block := file.read(_BLOCK):
                spool.write(block)
                _check_size(spool.tell())
            file = spool
            file.seek(0)
        is_gzip = file.read(2) == b"\x1f\x8b"
        file.seek(0)
        try:
            yield (cast(IO[bytes], stack.enter_context(gzip.GzipFile(fileobj=file, mode="rb"))) if is_gzip else file)
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise DataError(f"the gzip data are damaged or cut short ({error})") from error


def _check_size(size: int, limit: int = MAX_UNPACKED_BYTES) -> None:
    if size > limit:
        raise DataError(f"larger than the limit of {limit // 2**20:,} MB unpacked; split the file")


def _check_lines(lines: int) -> None:
    if lines > MAX_LINES:
        raise DataError(f"longer than the limit of {MAX_LINES:,} rows; split the file")


def _too_long(where: str) -> DataError:
    return DataError(f"{where} is longer than the limit of {MAX_LINE_LENGTH:,} characters")


def _as_text(file: IO[bytes]) -> IO[str]:
    _scan_limits(file)
    encoding = _encoding(file.read(4))
    file.seek(0)
    return io.TextIOWrapper(file, encoding, errors="windows-1252-fallback")


def _text_records(file: IO[bytes], is_header: IsHeader) -> Iterator[Record]:
    lines = _lines(_as_text(file))
    head = list(islice(lines, HEADER_SEARCH_LINES))
    delimiter = _delimiter(head, is_header)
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


def _scan_limits(file: IO[bytes]) -> None:
    """One fast pass, so that an oversized file is refused before any work is done on it."""
    feeds = returns = 0
    while block := file.read(_BLOCK):
        if len(block) == _BLOCK and b"\n" not in block and b"\r" not in block:
            raise _too_long(f"line {max(feeds, returns) + 1}")
        feeds += block.count(b"\n")
        returns += block.count(b"\r")
        _check_lines(max(feeds, returns))
        _check_size(file.tell())
    file.seek(0)


def _encoding(start: bytes) -> str:
    if start in (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE):
        return "utf-32"
    if start[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE):
        return "utf-16"
    if len(start) == 4 and start.count(0) == 2 and start[0::2].count(0) != 1:
        return "utf-16-le" if start[0] else "utf-16-be"
    return "utf-8-sig"


def _lines(text: IO[str]) -> Iterator[str]:
    for number, line in enumerate(iter(lambda: text.readline(MAX_LINE_LENGTH + 2), ""), start=1):
        if len(line) > MAX_LINE_LENGTH + 1:
            raise _too_long(f"line {number}")
        yield line


def _delimiter(head: list[str], is_header: IsHeader) -> str | None:
    """The delimiter that reveals a header, else one that most lines use, else None for a plain list."""
    splits = [
        (mark, next(csv.reader([line], delimiter=mark, skipinitialspace=True))) for line in head for mark in _DELIMITERS
    ]
    if headers := [(mark, len(cells)) for mark, cells in splits if is_header(cells)]:
        return max(headers, key=lambda header: header[1])[0]
    filled = [line.strip() for line in head if line.strip()]
    common = (mark for mark in _DELIMITERS if 2 * sum(mark in line for line in filled) > max(len(filled), 2))
    return next(common, None)


def _cell_text(value: Any) -> str:
    return "" if value is None else value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def _workbook_records(file: IO[bytes], is_header: IsHeader) -> Iterator[Record]:
    import openpyxl

    with zipfile.ZipFile(file) as archive:
        _check_size(sum(entry.file_size for entry in archive.infolist()), MAX_WORKBOOK_BYTES)
    sheets = openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets

    def rows(sheet: Any) -> Iterator[list[str]]:
        sheet.reset_dimensions()  # some writers record a wrong size, which would cut the table short
        return ([_cell_text(value) for value in row] for row in sheet.iter_rows(values_only=True))

    tables = [sheet for sheet in sheets if any(map(is_header, islice(rows(sheet), HEADER_SEARCH_LINES)))]
    if len(tables) > 1:
        raise DataError(f"several sheets hold levels ({', '.join(sheet.title for sheet in tables)}); keep one")
    for number, cells in enumerate(rows((tables or sheets)[0]), start=1):
        _check_lines(number)
        yield number, cells


def _parquet_records(file: IO[bytes], is_wanted: Callable[[str], bool]) -> Iterator[Record]:
    """Rows are numbered as in a CSV of the same table: the header is line 1."""
    import pyarrow as pa
    import pyarrow.compute as pc
    import pyarrow.parquet as pq

    metadata = pq.read_metadata(file)
    _check_lines(metadata.num_rows)
    _check_size(sum(metadata.row_group(group).total_byte_size for group in range(metadata.num_row_groups)))
    flat = [field.name for field in pq.read_schema(file) if not pa.types.is_nested(field.type)]
    names = list(filter(is_wanted, flat))
    yield 1, names + [name for name in flat if name not in names]
    number = 2
    unpacked = 0
    # Text stays dictionary-coded until its length is checked: one long value may stand for millions of rows.
    for batch in pq.ParquetFile(file, read_dictionary=names).iter_batches(2048, columns=names) if names else ():
        columns = []
        for column in batch.columns:
            if pa.types.is_dictionary(column.type):
                lengths = pc.binary_length(column.dictionary).take(column.indices)
                if (pc.max(lengths).as_py() or 0) > MAX_LINE_LENGTH:
                    raise _too_long("a cell")
                _check_size(unpacked := unpacked + (pc.sum(lengths).as_py() or 0))
                column = column.dictionary_decode()
            columns.append([_cell_text(value) for value in column.to_pylist()])
        yield from enumerate(map(list, zip(*columns, strict=True)), start=number)
        number += batch.num_rows
