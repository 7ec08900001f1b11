"""Reads level files of every supported format, and streams their rows in chunks."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, islice
from operator import itemgetter
from pathlib import Path
from typing import Literal, NamedTuple

from ...errors import DataError
from ...game.fen import marked_invalid
from ...game.records import FEN_COLUMN
from ...runtime.progress import say
from .decoding import Part, naming, parts_of
from .formats import HEADER_SEARCH_LINES, PADDING, TABLE_SUFFIXES, Record, is_level, records
from .labels import without_decimals
from .layout import ID_COLUMN, LABEL_COLUMN, Columns, Layout, header_row, layout_by_content, layout_by_name

__all__ = ["FEN_COLUMN", "LABEL_COLUMN", "Columns", "Rows", "read_rows"]

_CHUNK_ROWS = 32_768
_CHUNK_CELLS = 2**20  # so that a wide table takes no more memory
_LONGEST_CELL = 1000  # far beyond any level or label; the rest is dropped


class Rows(NamedTuple):
    """A chunk of a file's rows, stored by column. Line numbers continue across the files of a folder or a zip."""

    lines: list[int]
    fens: list[str]  # compoundFENs, built where the file has the live game's form
    labels: list[str | None]  # as written; blank if they weren't asked for; None if the row overflows the header
    others: dict[str, list[str]]  # the user's own columns if they were asked for, by name and as written
    layout: Layout
    needed: dict[str, list[str]]  # see `Layout.needed`
    total: int = 0  # about how many rows the source has, as far as is known by now
    unknown_ids: Mapping[int, str] = {}  # by row, the ids that the table of levels lacks


def read_rows(
    source: str | Path, columns: Columns | None = None, labels: Literal["required", "ignored"] = "ignored"
) -> Iterator[Rows]:
    """Yield a level file's non-blank rows in chunks. With no header, the columns are inferred from their content."""
    columns = columns or Columns()
    levels = _levels_by_id(columns) if columns.levels_path else None
    with naming(source):
        lines_before = 0
        headers: list[list[str]] = []
        for part in parts_of(source, TABLE_SUFFIXES):
            lines = [lines_before]
            with naming(part.name):
                for rows in _rows_of(part, columns, labels == "required", headers):
                    lines = [lines_before + line for line in rows.lines]
                    joined = rows if levels is None else _joined(rows, levels)
                    yield joined._replace(lines=lines, total=part.tally.lines)
            lines_before = lines[-1]


def _levels_by_id(columns: Columns) -> dict[str, str]:
    """Read the table of levels that a file's ids refer to. Raise `DataError` if an id has two different boards."""
    assert columns.levels_path
    assert columns.level_id
    levels: dict[str, str] = {}
    table = Columns(columns.fen, needed={ID_COLUMN: columns.level_id}, keeps_the_rest=True)
    for rows in read_rows(columns.levels_path, table):
        for line, name, fen in zip(rows.lines, rows.needed[ID_COLUMN], rows.fens, strict=True):
            earlier = levels.setdefault(without_decimals(name), fen) if name and fen else fen
            if earlier.split()[:1] != fen.split()[:1]:  # the rest of a FEN says nothing of the board
                raise DataError(f"{columns.levels_path}: the id {name!r} has a second board on line {line}")
    return levels


def _joined(rows: Rows, levels: dict[str, str]) -> Rows:
    """Replace the ids in `rows.fens` with their levels."""
    fens = {name: levels.get(without_decimals(name)) for name in set(rows.fens)}
    unknown = {row: name for row, name in enumerate(rows.fens) if not fens[name]}
    joined = [fens[name] or marked_invalid("", f"no level has the id {name[:30]!r}") for name in rows.fens]
    return rows._replace(fens=joined, unknown_ids=unknown)


def _rows_of(part: Part, columns: Columns, labelled: bool, headers: list[list[str]]) -> Iterator[Rows]:
    """Find one file's header and columns, and return its rows in chunks.

    `headers` lists the headers of the earlier files in the folder. A file without a header uses the last of them.
    """
    body = records(part, columns.is_header, columns.is_wanted, has_a_label=columns.has_a_label if labelled else None)
    head = list(islice((record for record in body if _filled(record[1])), HEADER_SEARCH_LINES))
    if not head and part.name:  # Spark writes empty files among the others
        return iter(())
    if not head:
        raise DataError("the file is empty")
    at = header_row(head, columns)
    if at >= 0:
        headers.append(head[at][1])
    if at >= 0 or (headers and len(head[0][1]) == len(headers[-1])):
        layout = layout_by_name(headers[-1], columns, labelled)
    else:
        layout = layout_by_content([cells for _, cells in head], columns, labelled)
        if layout.label is not None and not part.name:
            levels_at, labels_at = layout.level.places[0] + 1, layout.label + 1
            say(f"There is no header, so the levels are taken from column {levels_at} and the labels from {labels_at}.")
    return _in_chunks(chain(head[at + 1 :], body), layout, columns, labelled)


def _in_chunks(body: Iterator[Record], layout: Layout, columns: Columns, labelled: bool) -> Iterator[Rows]:
    """Yield the rows in chunks, and skip blank ones.

    A header in mid-file, as where two files were concatenated, sets the columns for the rows below it.
    """
    is_finished = False
    ids: set[str] = set()  # a row with an id that has been seen is no header, which saves checking it
    while not is_finished:
        lines: list[int] = []
        table: list[tuple[str, ...]] = []
        size = 0
        next_layout = layout
        fen_at = layout.level.places[0]
        for number, cells in body:
            if len(cells) <= fen_at or ("/" not in cells[fen_at] and cells[fen_at] not in ids):
                if not _filled(cells) or cells == layout.header:
                    continue
                if layout.header and columns.is_header(cells) and not any(map(is_level, cells)):
                    next_layout = layout_by_name(cells, columns, labelled)
                    break
                if columns.level_id:
                    ids.update(filter(str.strip, cells[fen_at : fen_at + 1]))
            lines.append(number)
            table.append(tuple(cells))  # the garbage collector soon stops visiting a tuple, unlike a list
            size += len(cells)
            if len(lines) == _CHUNK_ROWS or size > _CHUNK_CELLS:
                break
        else:
            is_finished = True
        if lines:
            yield _picked(lines, table, layout)
        layout = next_layout


def _picked(lines: list[int], table: list[tuple[str, ...]], layout: Layout) -> Rows:
    """Build a `Rows` chunk from raw table rows, by extracting the columns that `layout` locates."""
    widths = set(map(len, table))

    def as_written(at: int) -> Iterator[str]:
        return map(itemgetter(at), table) if at < min(widths) else ("".join(row[at : at + 1]) for row in table)

    def column(at: int | None) -> list[str]:
        if at is None:
            return [""] * len(table)
        return [cell.strip(PADDING)[:_LONGEST_CELL] for cell in as_written(at)]

    level_cells = {at: column(at) for at in layout.level.places}
    fens = layout.level.levels(level_cells)
    labels: list[str | None] = [*column(layout.label)]
    if layout.header and max(widths) > len(layout.header):
        for row in (row for row, cells in enumerate(table) if _filled(cells[len(layout.header) :])):
            if layout.label is not None:
                labels[row] = None
            is_built = all(fens[row] != cells[row] for cells in level_cells.values())
            if is_built:
                fens[row] = marked_invalid("", "the row has more cells than the header; is a list unquoted?")
    others = {name: list(as_written(at)) for name, at in layout.others.items()}
    return Rows(lines, fens, labels, others, layout, {setting: column(at) for setting, at in layout.needed.items()})


def _filled(cells: Sequence[str]) -> bool:
    return bool("".join(cells).strip(PADDING))
