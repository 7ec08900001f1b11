"""The one reader of level files: finds the columns, and streams the rows in chunks."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, islice
from operator import itemgetter
from pathlib import Path
from typing import Literal, NamedTuple

from ...errors import DataError, LevelError
from ...game.fen import marked_invalid
from ...game.records import FEN_COLUMN as FEN_COLUMN
from ...game.records import FEN_NAMES, LevelColumns, column_key, find_column, has_walls, is_level_column, lists_squares
from ...runtime.progress import say
from .decoding import Part, naming, parts_of
from .formats import HEADER_SEARCH_LINES, PADDING, TABLE_SUFFIXES, Record, is_level, records

LABEL_COLUMN = "solvability"

_LABEL_NAMES = (LABEL_COLUMN, "solvable", "is_solvable", "label")
_YES_AND_NO = "true/false, 1/0, yes/no, y/n, t/f, solvable/unsolvable"
_EXCEL_BOOLEANS = (
    "WAHR/FALSCH, VRAI/FAUX, VERDADERO/FALSO, VERDADEIRO/FALSO, VERO/FALSO, WAAR/ONWAAR, SANT/FALSKT, SAND/FALSK, "
    "SANN/USANN, TOSI/EPÄTOSI, PRAWDA/FAŁSZ, PRAVDA/NEPRAVDA, IGAZ/HAMIS, ИСТИНА/ЛОЖЬ, DOĞRU/YANLIŞ"
)
_PAIRS = [pair.split("/") for pair in f"{_YES_AND_NO}, {_EXCEL_BOOLEANS}".lower().split(", ")]
_LABELS = {word: word == yes for yes, no in _PAIRS for word in (yes, no)}
_EXCEL_CODE_PAGES = ("cp1250", "cp1251", "cp1254")  # one word in a file is too little for chardet to tell them apart
_IF_UNLABELLED = " To use unlabelled levels, set data.labels=solver in training, or --labels solver in evaluate."
_CHUNK_ROWS = 32_768
_CHUNK_CELLS = 2**20  # so that a wide table takes no more memory
_LONGEST_CELL = 1000  # far beyond any level or label; the rest is dropped


@dataclass(frozen=True)
class Columns:
    """Column names, for files that don't use the usual ones."""

    fen: str | None = None
    label: str | None = None
    group: str | None = None  # a further column to read, by which levels are sliced


class Rows(NamedTuple):
    """A chunk of a file. The parts of a folder or a zip are numbered on, as if they were joined."""

    lines: list[int]
    fens: list[str]  # compoundFENs, built where the file has the live game's form
    labels: list[str | None]  # as written; blank if they weren't asked for; None if the row overflows the header
    others: dict[str, list[str]]  # the further columns that were asked for, by name
    total: int = 0  # about how many rows the source has, as far as is known by now


class _Layout(NamedTuple):
    """The places of a table's columns."""

    header: list[str]  # empty if the file has none
    level: LevelColumns
    label: int | None
    others: dict[str, int]


def parse_label(text: str | None) -> bool | None:
    """Return a label's meaning, or None for anything that isn't clearly a yes or a no."""
    word = re.sub(r"(?<=^[01])[.,]0+$", "", text or "")
    spellings = (word.encode("cp1252", "replace").decode(page, "replace") for page in _EXCEL_CODE_PAGES)
    return next((_LABELS[each.lower()] for each in chain([word], spellings) if each.lower() in _LABELS), None)


def label_fault(text: str | None) -> str:
    """Return why `parse_label` gave None."""
    if text is None:
        return "the row has more cells than the header, so its label is uncertain; is a comma unquoted?"
    if not text:
        return "the label is blank"
    return f"unknown label {text[:30]!r}; use {_YES_AND_NO}, or Excel's words for those, such as WAHR/FALSCH"


def read_rows(
    source: str | Path, columns: Columns | None = None, labels: Literal["required", "ignored"] = "ignored"
) -> Iterator[Rows]:
    """Yield every row that isn't blank. A file needs no header if its columns can be told by what they hold."""
    with naming(source):
        lines_before = 0
        headers: list[list[str]] = []
        for part in parts_of(source, TABLE_SUFFIXES):
            lines = [lines_before]
            with naming(part.name):
                for rows in _rows_of(part, columns or Columns(), labels == "required", headers):
                    lines = [lines_before + line for line in rows.lines]
                    yield rows._replace(lines=lines, total=part.tally.lines)
            lines_before = lines[-1]


def _rows_of(part: Part, columns: Columns, labelled: bool, headers: list[list[str]]) -> Iterator[Rows]:
    """`headers` gathers those of the parts so far. A part without one continues the part before it."""
    fen_keys = set(map(column_key, [columns.fen] if columns.fen else FEN_NAMES))
    wanted_keys = set(map(column_key, filter(None, [columns.fen, columns.label, columns.group, *_LABEL_NAMES])))

    def is_header(cells: Sequence[str]) -> bool:
        return any(column_key(cell) in fen_keys for cell in cells)

    body = records(part, is_header, lambda name: is_level_column(name) or column_key(name) in wanted_keys)
    head = list(islice((record for record in body if _filled(record[1])), HEADER_SEARCH_LINES))
    if not head and part.name:  # Spark writes such parts
        return
    if not head:
        raise DataError("the file is empty")
    at = _header_row(head, [is_header(cells) for _, cells in head])
    if at >= 0:
        headers.append(head[at][1])
    if at >= 0 or (headers and len(head[0][1]) == len(headers[-1])):
        layout = _layout_by_name(headers[-1], columns, labelled)
    else:
        layout = _layout_by_content([cells for _, cells in head], columns, labelled)
        if layout.label is not None and not part.name:
            levels_at, labels_at = layout.level.places[0] + 1, layout.label + 1
            say(f"There is no header, so the levels are taken from column {levels_at} and the labels from {labels_at}.")

    lines: list[int] = []
    table: list[tuple[str, ...]] = []
    size = 0
    width, fen_at = len(layout.header) or len(head[0][1]), layout.level.places[0]
    for number, cells in chain(head[at + 1 :], body):
        if len(cells) != width or fen_at >= width or "/" not in cells[fen_at]:
            if not _filled(cells) or cells == layout.header:
                continue
            if layout.header and is_header(cells) and not any(map(is_level, cells)):  # files that were joined
                yield from _chunk(lines, table, layout)
                lines, table, size = [], [], 0
                layout = _layout_by_name(cells, columns, labelled)
                width, fen_at = len(cells), layout.level.places[0]
                continue
        lines.append(number)
        table.append(tuple(cells))  # which the garbage collector, unlike a list, soon stops visiting
        size += len(cells)
        if len(lines) == _CHUNK_ROWS or size > _CHUNK_CELLS:
            yield from _chunk(lines, table, layout)
            lines, table, size = [], [], 0
    yield from _chunk(lines, table, layout)


def _chunk(lines: list[int], table: list[tuple[str, ...]], layout: _Layout) -> Iterator[Rows]:
    """Yield the wanted columns of some rows, unless there are none."""
    if not lines:
        return
    widths = set(map(len, table))

    def column(at: int | None) -> list[str]:
        if at is None:
            return [""] * len(table)
        cells = map(itemgetter(at), table) if at < min(widths) else ("".join(row[at : at + 1]) for row in table)
        return [cell.strip(PADDING)[:_LONGEST_CELL] for cell in cells]

    places = layout.level.places
    is_one_column = len(places) == 1
    if is_one_column:
        fens = column(places[0])
    else:
        rows = zip(*map(column, places), strict=True)
        fens = [layout.level.level(dict(zip(places, row, strict=True))) for row in rows]
    labels: list[str | None] = [*column(layout.label)]
    if layout.header and max(widths) > len(layout.header):
        for row, cells in enumerate(table):
            if _filled(cells[len(layout.header) :]):
                labels[row] = None if layout.label is not None else ""
                is_built = fens[row] not in (cell.strip(PADDING) for cell in cells)
                if is_built and not is_one_column:
                    fen = _cell(cells, layout.level.fen or places[0])
                    fens[row] = marked_invalid(fen, "the row has more cells than the header; is a list unquoted?")
    yield Rows(lines, fens, labels, {name: column(at) for name, at in layout.others.items()})


def _layout_by_name(header: list[str], columns: Columns, labelled: bool) -> _Layout:
    def place(role: str, names: Sequence[str]) -> int:
        with _advising(role):
            at = find_column(header, names)
        if at is None:
            raise _missing(names[0], role, header)
        return at

    label = place("label", [columns.label] if columns.label else _LABEL_NAMES) if labelled else None
    others = {columns.group: place("group", [columns.group])} if columns.group else {}
    with _advising("fen"):
        level = LevelColumns.find(header, columns.fen)
    assert level is not None
    return _Layout(header, level, label, others)


def _layout_by_content(rows: list[list[str]], columns: Columns, labelled: bool) -> _Layout:
    if columns.group:
        raise _missing(columns.group, "group", rows[0])
    if not (labelled or columns.fen or any(len(cells) > 1 for cells in rows)):  # one level a line
        return _Layout([], LevelColumns(0), None, {})
    if columns.fen or columns.label or not any(map(is_level, rows[0])):
        raise _missing(columns.fen or FEN_COLUMN, "fen", rows[0])
    fen_at = _column_of("levels", rows, is_level)
    if any(not has_walls(_cell(cells, fen_at)) and any(map(lists_squares, cells)) for cells in rows):
        raise DataError("there is no header, and a column may list obstacles; add one that names fen, obstacles, width")
    label_at = _column_of("labels", rows, lambda cell: parse_label(cell) is not None) if labelled else None
    return _Layout([], LevelColumns(fen_at), label_at, {})


def _column_of(what: str, rows: list[list[str]], fits: Callable[[str], bool]) -> int:
    """In a file with no header, the only column in which most cells fit."""
    columns = range(max(map(len, rows)))
    found = [at for at in columns if 2 * sum(fits(_cell(cells, at)) for cells in rows) > len(rows)]
    counting = [str(number) for number in range(len(rows))]  # a short index begins like labels
    found = [at for at in found if len(rows) < 3 or [_cell(cells, at) for cells in rows] != counting]
    if len(found) > 1:
        rivals = " and ".join(str(at + 1) for at in found)
        raise DataError(f"there is no header, and columns {rivals} could each hold the {what}; add one that names them")
    if not found:
        advice = _IF_UNLABELLED if what == "labels" else ""
        raise DataError(f"there is no header, and no column holds {what}.{advice}")
    return found[0]


def _header_row(head: list[Record], could_be: list[bool]) -> int:
    """The last row that could be the header before the first level, since a title may read "FEN". Else -1."""
    headers = [at for at in range(len(head)) if could_be[at]]
    first_level = next((at for at, (_, cells) in enumerate(head) if any(c.count("/") == 7 for c in cells)), len(head))
    if headers and first_level < headers[0]:
        raise DataError(f"line {head[first_level][0]} holds a level, but the header is on line {head[headers[0]][0]}")
    return max((at for at in headers if at <= first_level), default=-1)


def _filled(cells: Sequence[str]) -> bool:
    return bool("".join(cells).strip(PADDING))


def _cell(cells: Sequence[str], at: int) -> str:
    return cells[at].strip(PADDING) if at < len(cells) else ""


@contextmanager
def _advising(role: str) -> Iterator[None]:
    try:
        yield
    except LevelError as error:
        raise DataError(f"{error}. {_how_to_name(role)}") from error


def _missing(name: str, role: str, header: list[str]) -> DataError:
    seen = ", ".join(repr(cell.strip()[:30]) for cell in header[:8])
    advice = _IF_UNLABELLED if role == "label" else ""
    return DataError(f"no {name!r} column; the first row has {seen}. {_how_to_name(role)}{advice}")


def _how_to_name(role: str) -> str:
    if role == "group":
        return "--by takes the name of one column."
    return f"Name the column with --{role}-column, or data.{role}_column in training."
