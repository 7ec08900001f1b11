"""Reads level files of every supported format, and streams their rows in chunks."""

from collections.abc import Iterator, Sequence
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
from .layout import LABEL_COLUMN, Columns, Layout, header_row, layout_by_content, layout_by_name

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


def read_rows(
    source: str | Path, columns: Columns | None = None, labels: Literal["required", "ignored"] = "ignored"
) -> Iterator[Rows]:
    """Yield a level file's non-blank rows in chunks. With no header, the columns are inferred from their content."""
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
    """Find one file's header and columns, and return its rows in chunks.

    `headers` lists the headers of the earlier files in the folder. A file without a header uses the last of them.
    """
    body = records(part, columns.is_header, columns.is_wanted)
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
    while not is_finished:
        lines: list[int] = []
        table: list[tuple[str, ...]] = []
        size = 0
        next_layout = layout
        fen_at = layout.level.places[0]
        for number, cells in body:
            if len(cells) <= fen_at or "/" not in cells[fen_at]:
                if not _filled(cells) or cells == layout.header:
                    continue
                if layout.header and columns.is_header(cells) and not any(map(is_level, cells)):
                    next_layout = layout_by_name(cells, columns, labelled)
                    break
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
