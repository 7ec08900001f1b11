"""Finds a table's header and its level and label columns: by name or, if there is no header, by content."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

from ...errors import DataError, LevelError
from ...game.records import (
    FEN_COLUMN,
    FEN_NAMES,
    LevelColumns,
    column_key,
    find_column,
    has_walls,
    is_level_column,
    lists_squares,
)
from .formats import PADDING, Record, is_level
from .labels import parse_label

LABEL_COLUMN = "solvability"
WON_COLUMN = "won"  # the label of a play log
PLAYER_COLUMN = "player"

_LABEL_NAMES = (LABEL_COLUMN, "solvable", "is_solvable", "label")
_PLAYER_NAMES = (PLAYER_COLUMN, "player_id")
_USUAL_NAMES = (*_LABEL_NAMES, WON_COLUMN, *_PLAYER_NAMES)
_IF_UNLABELLED = " To use unlabelled levels, set data.labels=solver in training, or --labels solver in evaluate."


@dataclass(frozen=True)
class Columns:
    """The user's settings for reading a table, such as the names of the level and label columns."""

    fen: str | None = None
    label: str | None = None
    true_labels: tuple[str, ...] = ()  # the only words for solvable or won, in place of the usual ones
    needed: dict[str, str] = field(default_factory=dict)  # further columns, by the setting that names each
    player: str | None = None
    must_be_a_log: bool = False  # whether the label must say who won, and not what is solvable
    keeps_the_rest: bool = False  # whether to read every other column too

    def is_header(self, cells: Sequence[str]) -> bool:
        """Return whether a row is the header, meaning that one of its cells is a name for the column of levels."""
        return not {*map(column_key, [self.fen] if self.fen else FEN_NAMES)}.isdisjoint(map(column_key, cells))

    def is_wanted(self, name: str) -> bool:
        """Return whether the reader may need the column called `name`. Other columns can be skipped."""
        names = filter(None, [self.fen, self.label, self.player, *self.needed.values(), *_USUAL_NAMES])
        return self.keeps_the_rest or is_level_column(name) or column_key(name) in map(column_key, names)


class Layout(NamedTuple):
    """The column positions of a table's level, its label and its other fields."""

    header: list[str]  # empty if the file has none
    level: LevelColumns
    label: int | None
    others: dict[str, int]  # by name
    needed: dict[str, int]  # by the setting that names each, and perhaps `PLAYER_COLUMN`

    @property
    def is_a_log(self) -> bool:
        """Whether the table is a play log, where each row is one player's attempt. Only the header decides this.

        It is a log if the label column is called `won`, or if there is a player column and the label column doesn't
        have one of the usual names for solvability.
        """
        if self.label is None or not self.header:
            return False
        label = column_key(self.header[self.label])
        return label == WON_COLUMN or (PLAYER_COLUMN in self.needed and label not in map(column_key, _LABEL_NAMES))


def layout_by_name(header: list[str], columns: Columns, labelled: bool) -> Layout:
    """Find the column positions from a header's names. Raise `DataError` if a column is missing or ambiguous."""

    def find(role: str, names: Sequence[str]) -> int | None:
        with _advising(role):
            return find_column(header, names)

    def place(role: str, *choices: Sequence[str]) -> int:
        for names in choices:
            if (at := find(role, names)) is not None:
                return at
        raise _missing(choices[0][0], role, header)

    usual_labels = [[WON_COLUMN]] if columns.must_be_a_log else [_LABEL_NAMES, [WON_COLUMN]]
    label = place("label", *([[columns.label]] if columns.label else usual_labels)) if labelled else None
    needed = {setting: place(setting, [name]) for setting, name in columns.needed.items()}
    if labelled:
        player = place("player", [columns.player]) if columns.player else find("player", _PLAYER_NAMES)
        needed |= {} if player is None else {PLAYER_COLUMN: player}
    with _advising("fen"):
        level = LevelColumns.find(header, columns.fen)
    assert level is not None
    # The columns fen, obstacles and width count as the user's own, so they are written back beside the compoundFEN.
    ours = {label, level.compound}
    return Layout(header, level, label, _the_rest(header, ours) if columns.keeps_the_rest else {}, needed)


def layout_by_content(rows: list[list[str]], columns: Columns, labelled: bool) -> Layout:
    """Infer the positions of the level and label columns from the first rows of a table that has no header."""
    for setting, name in columns.needed.items():
        raise _missing(name, setting, rows[0])
    if not (labelled or columns.fen or any(len(cells) > 1 for cells in rows)):  # one level a line
        return Layout([], LevelColumns(0), None, {}, {})
    if columns.fen or columns.label or not any(map(is_level, rows[0])):
        raise _missing(columns.fen or FEN_COLUMN, "fen", rows[0])
    fen_at = _column_of("levels", rows, is_level)
    if any(not has_walls(_cell(cells, fen_at)) and any(map(lists_squares, cells)) for cells in rows):
        raise DataError("there is no header, and a column may list obstacles; add one that names fen, obstacles, width")
    label_at = _column_of("labels", rows, lambda cell: parse_label(cell) is not None) if labelled else None
    others = _the_rest([""] * max(map(len, rows)), {fen_at, label_at}) if columns.keeps_the_rest else {}
    return Layout([], LevelColumns(fen_at), label_at, others, {})


def _the_rest(header: list[str], ours: set[int | None]) -> dict[str, int]:
    """Map column names to positions, skipping the positions in `ours`. A blank or repeated name gets a number."""
    others: dict[str, int] = {}
    for at, cell in enumerate(header):
        if at not in ours:
            name = cell.strip(PADDING) or f"column {at + 1}"
            others[f"{name} (column {at + 1})" if name in others else name] = at
    return others


def _column_of(what: str, rows: list[list[str]], fits: Callable[[str], bool]) -> int:
    """Return the index of the column in which most cells satisfy `fits`. Raise `DataError` unless exactly one does."""
    columns = range(max(map(len, rows)))
    found = [at for at in columns if 2 * sum(fits(_cell(cells, at)) for cells in rows) > len(rows)]
    counting = [str(number) for number in range(len(rows))]  # an index column, 0, 1, 2, could pass for labels
    found = [at for at in found if len(rows) < 3 or [_cell(cells, at) for cells in rows] != counting]
    if len(found) > 1:
        rivals = " and ".join(str(at + 1) for at in found)
        raise DataError(f"there is no header, and columns {rivals} could each hold the {what}; add one that names them")
    if not found:
        advice = _IF_UNLABELLED if what == "labels" else ""
        raise DataError(f"there is no header, and no column holds {what}.{advice}")
    return found[0]


def header_row(head: list[Record], columns: Columns) -> int:
    """Return the position of the header among a file's first rows, or -1 if there is none.

    A title above the table may read "FEN" and look like a header, so the last candidate before the first level wins.
    """
    headers = [at for at, (_, cells) in enumerate(head) if columns.is_header(cells)]
    first_level = next((at for at, (_, cells) in enumerate(head) if any(c.count("/") == 7 for c in cells)), len(head))
    if headers and first_level < headers[0]:
        raise DataError(f"line {head[first_level][0]} holds a level, but the header is on line {head[headers[0]][0]}")
    return max((at for at in headers if at <= first_level), default=-1)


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
    advice = _IF_UNLABELLED if name == LABEL_COLUMN else ""
    return DataError(f"no {name!r} column; the first row has {seen}. {_how_to_name(role)}{advice}")


def _how_to_name(role: str) -> str:
    if role not in ("fen", "label", "player"):
        return f"{role} takes the name of one column."
    return f"Name the column with --{role}-column, or data.{role}_column in training."
