"""The one reader of level files: finds the columns, and streams the rows in chunks."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Literal, NamedTuple

from ..errors import DataError
from .sources import HEADER_SEARCH_LINES, Record, records

FEN_COLUMN, LABEL_COLUMN = "compoundFen", "solvability"

_FEN_ALIASES, _LABEL_ALIASES = ("fen",), ("solvable", "issolvable", "label")
_LABELS = {
    **dict.fromkeys(("true", "1", "yes", "solvable"), True),
    **dict.fromkeys(("false", "0", "no", "unsolvable"), False),
}
_PADDING = " \t\r\n\"'\u00a0\u2018\u2019\u201c\u201d\u200b\u202f\ufeff"
_CHUNK_ROWS = 32_768


@dataclass(frozen=True)
class Columns:
    """Column names, for files that don't use the usual ones."""

    fen: str | None = None
    label: str | None = None


class Rows(NamedTuple):
    lines: list[int]
    fens: list[str]
    labels: list[str]  # as written; blank if they weren't asked for


def parse_label(text: str) -> bool | None:
    """None for anything that isn't clearly a yes or a no."""
    return _LABELS.get(re.sub(r"(?<=^[01])[.,]0+$", "", text.lower()))


def label_fault(text: str) -> str:
    return f"unknown label {text[:30]!r}" if text else "the label is blank"


def read_rows(
    source: str | Path, columns: Columns | None = None, labels: Literal["required", "ignored"] = "ignored"
) -> Iterator[Rows]:
    """Every row that isn't blank, in order. A file with no header is a list of one level a line."""
    try:
        yield from _read_rows(source, columns or Columns(), labels == "required")
    except DataError as error:
        raise DataError(f"{'standard input' if source == '-' else source}: {error}") from error


def _read_rows(source: str | Path, columns: Columns, labelled: bool) -> Iterator[Rows]:
    fen_names = (columns.fen,) if columns.fen else (FEN_COLUMN, *_FEN_ALIASES)
    label_names = (columns.label,) if columns.label else (LABEL_COLUMN, *_LABEL_ALIASES)
    fen_keys = set(map(_key, fen_names))

    def is_header(cells: Sequence[str]) -> bool:
        return any(_key(cell) in fen_keys for cell in cells)

    filled = (record for record in records(source, is_header) if "".join(record[1]).strip(_PADDING))
    head = list(islice(filled, HEADER_SEARCH_LINES))
    if not head:
        raise DataError("the file is empty")
    at = next((index for index, (_, cells) in enumerate(head) if is_header(cells)), -1)
    if at < 0 and (labelled or columns.fen or any(len(cells) > 1 for _, cells in head)):
        raise _missing(fen_names[0], "fen", head[0][1])
    for number, cells in head[: max(at, 0)]:
        if any(cell.count("/") == 7 for cell in cells):
            raise DataError(f"line {number} holds a level, but the header only comes on line {head[at][0]}")
    header = head[at][1] if at >= 0 else []
    fen_at = _find(header, fen_names, "fen") if header else 0
    label_at = _find(header, label_names, "label") if labelled else None
    body: Iterator[Record] = (record for record in chain(head[at + 1 :], filled) if record[1] != header)
    while chunk := list(islice(body, _CHUNK_ROWS)):
        yield Rows([number for number, _ in chunk], _column(chunk, fen_at), _column(chunk, label_at))


def _column(chunk: list[Record], at: int | None) -> list[str]:
    return [cells[at].strip(_PADDING) if at is not None and at < len(cells) else "" for _, cells in chunk]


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
    advice = " To train on unlabelled levels, set data.labels=solver." if role == "label" else ""
    return DataError(f"no {name!r} column; the first row has {seen}. {_how_to_name(role)}{advice}")


def _how_to_name(role: str) -> str:
    return f"Name the column with --{role}-column, or data.{role}_column in training."
