"""The one reader of level files: finds the columns, and streams the rows in chunks."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice, repeat
from operator import contains, itemgetter
from pathlib import Path
from typing import Literal, NamedTuple

from ...errors import DataError
from ...runtime.progress import say
from .decoding import Part, naming, parts_of
from .formats import HEADER_SEARCH_LINES, PADDING, TABLE_SUFFIXES, IsHeader, Record, is_level, records

FEN_COLUMN = "compoundFen"
LABEL_COLUMN = "solvability"

_FEN_ALIASES = ("fen",)
_LABEL_ALIASES = ("solvable", "issolvable", "label")
_YES_AND_NO = [("true", "false"), ("1", "0"), ("yes", "no"), ("y", "n"), ("t", "f"), ("solvable", "unsolvable")]
# Excel's TRUE and FALSE in other languages, by the code page in which it saves their CSV files.
_EXCEL_BOOLEANS = {
    "cp1252": "WAHR/FALSCH VRAI/FAUX VERDADERO/FALSO VERDADEIRO/FALSO VERO/FALSO WAAR/ONWAAR SANT/FALSKT SAND/FALSK "
    "SANN/USANN TOSI/EPÄTOSI",
    "cp1250": "PRAWDA/FAŁSZ PRAVDA/NEPRAVDA IGAZ/HAMIS",
    "cp1251": "ИСТИНА/ЛОЖЬ",
    "cp1254": "DOĞRU/YANLIŞ",
}
_LABELS = {word: meaning for pair in _YES_AND_NO for word, meaning in zip(pair, (True, False), strict=True)} | {
    spelling.lower(): meaning
    for code_page, pairs in _EXCEL_BOOLEANS.items()
    for pair in pairs.split()
    for word, meaning in zip(pair.split("/"), (True, False), strict=True)
    for spelling in (word, word.encode(code_page).decode("cp1252"))  # as it reads here
}
_IF_UNLABELLED = " To use unlabelled levels, set data.labels=solver in training, or --labels solver in evaluate."
_BLOCK_ROWS = 512  # held whole, with the columns that are not wanted
_CHUNK_ROWS = 32_768
_LONGEST_CELL = 1000  # far beyond any level or label; the rest is dropped, which bounds a chunk's memory


@dataclass(frozen=True)
class Columns:
    """Column names, for files that don't use the usual ones."""

    fen: str | None = None
    label: str | None = None
    group: str | None = None  # a further column to read, by which levels are sliced


class Rows(NamedTuple):
    """A chunk of a file. The parts of a folder or a zip are numbered on, as if they were joined."""

    lines: list[int]
    fens: list[str]
    labels: list[str | None]  # as written; blank if they weren't asked for; None if the row overflows the header
    groups: list[str]  # blank if no such column was asked for
    total: int = 0  # about how many rows the source has, as far as is known by now


class _Layout(NamedTuple):
    fen_at: int
    label_at: int | None
    width: int  # 0 for a file with no header
    group_at: int | None = None


def parse_label(text: str | None) -> bool | None:
    """Return a label's meaning, or None for anything that isn't clearly a yes or a no."""
    return _LABELS.get(re.sub(r"(?<=^[01])[.,]0+$", "", (text or "").lower()))


def label_fault(text: str | None) -> str:
    """Return why `parse_label` gave None."""
    if text is None:
        return "the row has more cells than the header, so its label is uncertain; is a comma unquoted?"
    if not text:
        return "the label is blank"
    accepted = ", ".join(map("/".join, _YES_AND_NO))
    return f"unknown label {text[:30]!r}; use {accepted}, or Excel's words for those, such as WAHR/FALSCH"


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
    fen_names = (columns.fen,) if columns.fen else (FEN_COLUMN, *_FEN_ALIASES)
    label_names = (columns.label,) if columns.label else (LABEL_COLUMN, *_LABEL_ALIASES)
    fen_keys = set(map(_key, fen_names))
    wanted_keys = set(map(_key, [*fen_names, *label_names, columns.group or FEN_COLUMN]))

    def is_header(cells: Sequence[str]) -> bool:
        return any(_key(cell) in fen_keys for cell in cells)

    def layout_of(header: list[str]) -> _Layout:
        label_at = _find(header, label_names, "label") if labelled else None
        group_at = _find(header, [columns.group], "group") if columns.group else None
        return _Layout(_find(header, fen_names, "fen"), label_at, len(header), group_at)

    def picked(body: Iterator[Record], layout: _Layout) -> Iterator[Rows]:
        chunk = Rows([], [], [], [])
        while block := list(islice(body, _BLOCK_ROWS)):
            rows = _tidy_rows(block, layout)
            if rows is None:
                rows, layout = untidy_rows(block, layout)
            chunk.lines.extend(rows.lines)
            chunk.fens.extend(rows.fens)
            chunk.labels.extend(rows.labels)
            chunk.groups.extend(rows.groups)
            if len(chunk.lines) >= _CHUNK_ROWS:
                yield chunk
                chunk = Rows([], [], [], [])
        if chunk.lines:
            yield chunk

    def untidy_rows(block: list[Record], layout: _Layout) -> tuple[Rows, _Layout]:
        rows = Rows([], [], [], [])
        for number, cells in block:
            fen = _cell(cells, layout.fen_at)
            if "/" not in fen and layout.width and is_header(cells):  # files that were joined, each with its header
                layout = layout_of(cells)
            elif _filled(cells):
                overflows = labelled and layout.width and _filled(cells[layout.width :])
                rows.lines.append(number)
                rows.fens.append(fen)
                rows.labels.append(None if overflows else _cell(cells, layout.label_at))
                rows.groups.append(_cell(cells, layout.group_at))
        return rows, layout

    everything = records(part, is_header, lambda name: _key(name) in wanted_keys)
    filled = (record for record in everything if _filled(record[1]))
    head = list(islice(filled, HEADER_SEARCH_LINES))
    if not head and part.name:  # Spark writes such parts
        return iter(())
    if not head:
        raise DataError("the file is empty")
    at = _header_row(head, is_header)
    if at >= 0:
        headers.append(head[at][1])
        return picked(chain(head[at + 1 :], everything), layout_of(head[at][1]))
    rows = [cells for _, cells in head]
    if headers and len(rows[0]) == len(headers[-1]):
        return picked(chain(head, everything), layout_of(headers[-1]))
    if columns.group:
        raise _missing(columns.group, "group", rows[0])
    if not (labelled or columns.fen or any(len(cells) > 1 for cells in rows)):  # one level a line
        return picked(chain(head, everything), _Layout(0, None, 0))
    if columns.fen or columns.label or not any(map(is_level, rows[0])):
        raise _missing(fen_names[0], "fen", rows[0])
    fen_at = _column_of("levels", rows, is_level)
    label_at = _column_of("labels", rows, lambda cell: parse_label(cell) is not None) if labelled else None
    if label_at is not None and not part.name:
        say(f"There is no header, so the levels are taken from column {fen_at + 1} and the labels from {label_at + 1}.")
    return picked(chain(head, everything), _Layout(fen_at, label_at, 0))


def _tidy_rows(block: list[Record], layout: _Layout) -> Rows | None:
    """A whole column at a time, which is several times faster. None if any row needs a closer look."""
    lines, table = zip(*block, strict=True)
    width = layout.width or 1 + max(layout.fen_at, layout.label_at or 0)
    if set(map(len, table)) != {width}:
        return None

    def column(at: int | None) -> list[str]:
        if at is None:
            return [""] * len(block)
        return list(map(str.strip, map(itemgetter(at), table), repeat(PADDING)))

    fens = column(layout.fen_at)
    labels = column(layout.label_at)
    groups = column(layout.group_at)
    if not all(map(contains, fens, repeat("/"))) or max(map(len, chain(fens, labels, groups))) > _LONGEST_CELL:
        return None
    return Rows(list(lines), fens, [*labels], groups)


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


def _header_row(head: list[Record], is_header: IsHeader) -> int:
    """The last row that could be the header before the first level, since a title may read "FEN". Else -1."""
    headers = [at for at, (_, cells) in enumerate(head) if is_header(cells)]
    first_level = next((at for at, (_, cells) in enumerate(head) if any(c.count("/") == 7 for c in cells)), len(head))
    if headers and first_level < headers[0]:
        raise DataError(f"line {head[first_level][0]} holds a level, but the header is on line {head[headers[0]][0]}")
    return max((at for at in headers if at <= first_level), default=-1)


def _filled(cells: list[str]) -> bool:
    return bool("".join(cells).strip(PADDING))


def _cell(cells: list[str], at: int | None) -> str:
    return cells[at].strip(PADDING)[:_LONGEST_CELL] if at is not None and at < len(cells) else ""


def _key(name: str) -> str:
    return "".join(filter(str.isalnum, name.casefold()))


def _find(header: list[str], names: Sequence[str], role: str) -> int:
    """The column with the first of `names`, else the only one with any of the others."""
    for wanted in ({_key(names[0])}, set(map(_key, names))):
        found = [at for at, cell in enumerate(header) if _key(cell) in wanted]
        if len(found) > 1:
            rivals = " and ".join(repr(header[at]) for at in found)
            raise DataError(f"{rivals} could each be the {role} column. {_how_to_name(role)}")
        if found:
            return found[0]
    raise _missing(names[0], role, header)


def _missing(name: str, role: str, header: list[str]) -> DataError:
    seen = ", ".join(repr(cell.strip()[:30]) for cell in header[:8])
    advice = _IF_UNLABELLED if role == "label" else ""
    return DataError(f"no {name!r} column; the first row has {seen}. {_how_to_name(role)}{advice}")


def _how_to_name(role: str) -> str:
    if role == "group":
        return "--by takes the name of one column."
    return f"Name the column with --{role}-column, or data.{role}_column in training."
