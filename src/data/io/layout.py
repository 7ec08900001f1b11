"""Finds a table's header and its level and label columns: by name or, if there is no header, by content."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from ...errors import ConfigError, DataError, LevelError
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
from .labels import NAME_THE_ATTEMPTS, parse_label

LABEL_COLUMN = "solvability"
WON_COLUMN = "won"  # the label of a play log
PLAYER_COLUMN = "player"
ATTEMPTS_COLUMN = "attempts"
ID_COLUMN = "id"

_LABEL_NAMES = (LABEL_COLUMN, "solvable", "is_solvable", "label")
_PLAYER_NAMES = (PLAYER_COLUMN, "player_id", "user_id")
_COUNTS_KEY = re.compile(
    r"(n|nb|num|numberof|total)?(attempts|tries|plays|starts|losses|fails|failures)(count|total)?"
    r"|(attempt|try|play|fail)count"
)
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
    false_labels: tuple[str, ...] = ()  # the only words for unsolvable or lost; a row with any other is left out
    attempts: str | None = None  # a column of numbers of attempts, beside which the label is a number of wins
    levels_path: Path | None = None  # a table of levels, for a file that has only their ids
    level_id: str | None = None  # the column of those ids

    def __post_init__(self) -> None:
        if bool(self.levels_path) != bool(self.level_id):
            raise ConfigError("data.levels_path and data.id_column (--levels and --id-column) each need the other")
        if both := {*self.true_labels} & {*self.false_labels}:
            raise ConfigError(f"the label {min(both)!r} is named as both true and false")

    def is_header(self, cells: Sequence[str]) -> bool:
        """Return whether a row is the header, meaning that one of its cells is a name for the column of levels."""
        name = self.level_id or self.fen
        return _has_any(cells, [name] if name else FEN_NAMES)

    def has_a_label(self, cells: Sequence[str]) -> bool:
        """Return whether one of a header's cells is a name for the column of labels."""
        return _has_any(cells, [self.label] if self.label else [*_LABEL_NAMES, WON_COLUMN])

    def is_wanted(self, name: str) -> bool:
        """Return whether the reader may need the column called `name`. Other columns can be skipped."""
        named = [self.fen, self.label, self.player, self.attempts, self.level_id, *self.needed.values()]
        names = [*filter(None, named), *_USUAL_NAMES]
        return self.keeps_the_rest or is_level_column(_inner_name(name)) or _has_any([name], names)


def _inner_name(name: str) -> str:
    """Return the last part of a nested column's dotted name, such as "fen" for "puzzle.fen"."""
    return name.rpartition(".")[2]


@lru_cache(maxsize=1024)  # each record of a JSON file asks again
def _keys(name: str) -> tuple[str, str]:
    return column_key(name), column_key(_inner_name(name))


def _has_any(cells: Sequence[str], names: Sequence[str]) -> bool:
    wanted = {_keys(name)[0] for name in names}
    return any(not wanted.isdisjoint(_keys(cell)) for cell in cells)


class Layout(NamedTuple):
    """The column positions of a table's level, its label and its other fields."""

    header: list[str]  # empty if the file has none
    level: LevelColumns
    label: int | None
    others: dict[str, int]  # by name
    needed: dict[str, int]  # by the setting that names each, and perhaps `PLAYER_COLUMN` and `ATTEMPTS_COLUMN`

    @property
    def is_a_log(self) -> bool:
        """Whether the table is a play log, where each row is one player's attempt. Only the header decides this.

        It is a log if the label column is called `won`, or if there is a player column and the label column doesn't
        have one of the usual names for solvability. A table that counts attempts is one too.
        """
        if self.label is None or not self.header:
            return False
        if ATTEMPTS_COLUMN in self.needed:
            return True
        label = column_key(_inner_name(self.header[self.label]))
        return label == WON_COLUMN or (PLAYER_COLUMN in self.needed and label not in map(column_key, _LABEL_NAMES))


def layout_by_name(header: list[str], columns: Columns, labelled: bool) -> Layout:
    """Find the column positions from a header's names. Raise `DataError` if a column is missing or ambiguous."""

    def find(role: str, names: Sequence[str]) -> int | None:
        with _advising(role):
            return _find(header, names)

    def place(role: str, *choices: Sequence[str]) -> int:
        for names in choices:
            if (at := find(role, names)) is not None:
                return at
        raise _missing(choices[0][0], role, header)

    usual_labels = [[WON_COLUMN]] if columns.must_be_a_log else [_LABEL_NAMES, [WON_COLUMN]]
    label = place("label", *([[columns.label]] if columns.label else usual_labels)) if labelled else None
    needed = {
        role: place(role, [name], *([[_inner_name(name)], [ID_COLUMN]] if role == ID_COLUMN else []))
        for role, name in columns.needed.items()
    }
    if labelled:
        usual_players = (find("player", [name]) for name in _PLAYER_NAMES)
        if columns.player:
            needed[PLAYER_COLUMN] = place("player", [columns.player])
        elif (player := next((at for at in usual_players if at is not None), None)) is not None:
            needed[PLAYER_COLUMN] = player
        if columns.attempts:
            needed[ATTEMPTS_COLUMN] = place(ATTEMPTS_COLUMN, [columns.attempts])
        elif columns.must_be_a_log and not columns.false_labels:
            _refuse_counts(header)
    if columns.level_id:
        level = LevelColumns(place(ID_COLUMN, [columns.level_id]))
    else:
        with _advising("fen"):
            level = _level_columns(header, columns.fen)
    # A level's id, or its fen, obstacles and width, count as the user's own, so they are written back beside the level.
    ours = {label, None if columns.level_id else level.compound}
    return Layout(header, level, label, _the_rest(header, ours) if columns.keeps_the_rest else {}, needed)


def _find(header: list[str], names: Sequence[str]) -> int | None:
    """Find a column by its whole name, or else by the last part of a dotted one."""
    at = find_column(header, names)
    if at is None:
        nested = [cell for cell in header if _has_any([cell], names)]
        if len(nested) > 1:
            raise LevelError(f"{' and '.join(map(repr, nested))} could each be the {names[0]} column")
        at = header.index(nested[0]) if nested else None
    return at


def _level_columns(header: list[str], name: str | None) -> LevelColumns:
    """Find the columns that describe a level. Beside `puzzle.fen`, the obstacles are in `puzzle.obstacles`."""
    if not name and (level := LevelColumns.find(header)):
        return level
    at = _find(header, [name] if name else FEN_NAMES)
    assert at is not None
    outer, dot, inner = header[at].rpartition(".")
    siblings = {cell.removeprefix(outer + dot) for cell in header if dot and cell.startswith(outer + dot)}
    names = ["" if cell in siblings else cell.removeprefix(outer + dot) for cell in header]
    level = LevelColumns.find(names, inner if name else None)
    assert level is not None
    return level


def _refuse_counts(header: list[str]) -> None:
    """Raise `DataError` if a column seems to count attempts, since its rows' labels of 0 or 1 would pass for one."""
    for cell in header:
        if _COUNTS_KEY.fullmatch(column_key(_inner_name(cell))):
            raise DataError(
                f"the column {cell.strip()!r} suggests that a row may stand for several attempts. If so, "
                f"{NAME_THE_ATTEMPTS}. If each row is one attempt, name the word for a loss with "
                "data.false_labels=[WORD], or --false-label"
            )


def layout_by_content(rows: list[list[str]], columns: Columns, labelled: bool) -> Layout:
    """Infer the positions of the level and label columns from the first rows of a table that has no header."""
    for role, name in [(ID_COLUMN, columns.level_id), *columns.needed.items(), (ATTEMPTS_COLUMN, columns.attempts)]:
        if name:
            raise _missing(name, role, rows[0])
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
    if columns.level_id:  # no level marks where the table starts, but a title has only one cell
        return next((at for at in headers if sum(map(bool, map(str.strip, head[at][1]))) > 1), max(headers, default=-1))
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
    if role == "fen":
        advice = " If the rows have ids of levels, set data.levels_path and data.id_column (--levels, --id-column)."
    return DataError(f"no {name!r} column; the first row has {seen}. {_how_to_name(role)}{advice}")


def _how_to_name(role: str) -> str:
    if role not in ("fen", "label", PLAYER_COLUMN, ATTEMPTS_COLUMN, ID_COLUMN):
        return f"{role} takes the name of one column."
    return f"Name the column with --{role}-column, or data.{role}_column in training."
