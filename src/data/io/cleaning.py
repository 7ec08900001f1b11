"""Turns a user's rows into distinct labelled levels. A row that can't be used is counted or rejected."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...errors import DataError
from ...game.board import Flags
from ...game.fen import parse_fens
from ...game.symmetry import board_ids, first_occurrences
from ...game.variants.rule_set import STANDARD, RuleSet
from ..levels import Levels
from ..own_columns import OwnColumns
from ..plays import PlayLog, places_of
from .decoding import naming
from .labels import label_fault, parse_label
from .layout import PLAYER_COLUMN
from .reader import Columns, Rows, read_rows

MAX_LISTED_REJECTS = 100_000


class Reject(NamedTuple):
    """A row that can't be used, and why."""

    line: int
    fen: str
    label: str
    cause: str


class UsableRows(NamedTuple):
    """The rows of a file that have a valid level and label, including repeats. In a play log, each is an attempt."""

    levels: NDArray[np.int32]  # for each row, the index of its level among the distinct levels
    labels: Flags
    cells: dict[str, NDArray[Any]]  # the text in each of `Rows.needed`


@dataclass(frozen=True)
class Cleaned:
    """The result of cleaning a level file: its distinct valid levels, its rejected rows and its row counts."""

    levels: Levels  # a level is labelled solvable if any of its rows says so
    lines: NDArray[np.int64]  # the line on which each level first appears
    rows: UsableRows
    rejects: list[Reject]  # at most MAX_LISTED_REJECTS
    counts: dict[str, int]  # read = undefined + rejected + repeats + kept
    own_columns: OwnColumns
    is_a_log: bool  # in a play log, False means that an attempt was lost, not that the level is unsolvable


def clean(
    source: str | Path, columns: Columns | None = None, labelled: bool = True, rules: RuleSet = STANDARD
) -> Cleaned:
    """Read a level file, dropping duplicates and invalid rows. If `labelled` is False, all labels come back False."""
    columns = columns or Columns()
    gathered = _Gathered(columns, labelled, rules)
    for rows in read_rows(source, columns, "required" if labelled else "ignored"):
        gathered.add(rows)
    cleaned = gathered.cleaned()
    if labelled and columns.true_labels and len(cleaned.levels) and not cleaned.levels.labels.any():
        seen = ", ".join(map(repr, sorted(gathered.words)[:8]))
        with naming(source):
            raise DataError(f"no row has the label {' or '.join(map(repr, columns.true_labels))}; it has {seen}")
    return cleaned


def play_log(*files: Cleaned) -> PlayLog:
    """Merge the attempts in these files into one play log. A player name that is in several files is one player."""
    boards = np.concatenate([file.levels.boards for file in files])
    boards = boards[first_occurrences(boards)]
    levels = np.concatenate([places_of(file.levels.boards, boards)[file.rows.levels] for file in files])
    names = [file.rows.cells.get(PLAYER_COLUMN, np.full(len(file.rows.labels), "", "T")) for file in files]
    return PlayLog.of(boards, levels, np.concatenate([file.rows.labels for file in files]), np.concatenate(names))


class _Gathered:
    """Collects a file's chunks into a `Cleaned`. Each level is stored once, so that a huge log fits in memory."""

    def __init__(self, columns: Columns, labelled: bool, rules: RuleSet) -> None:
        self._rules = rules
        self.words: set[str] = set()
        self._true_labels = columns.true_labels
        self._labelled = labelled
        self._places: dict[bytes, int] = {}
        self._lines: list[int] = []
        self._own: dict[str, list[str]] = {}
        self._parts = [UsableRows(np.empty(0, np.int32), np.empty(0, np.bool_), {})]
        self._rejects: list[Reject] = []
        self._players: set[str] = set()  # what the column of players is called in each part
        self._read = self._rejected = 0
        self._is_a_log = columns.must_be_a_log

    def add(self, rows: Rows) -> None:
        levels, usable, rejects = self._usable(rows)
        known = len(self._places)
        places = [self._places.setdefault(board, len(self._places)) for board in board_ids(levels.boards).tolist()]
        distinct, firsts = np.unique(places, return_index=True)
        new_rows = np.flatnonzero(usable)[firsts[distinct >= known]].tolist()
        self._lines += [rows.lines[row] for row in new_rows]
        for name in self._own | rows.others:  # the files of a folder may have different columns
            cells = rows.others.get(name)
            self._own.setdefault(name, [""] * known).extend(cells[row] if cells else "" for row in new_rows)
        needed = {setting: np.array(cells, "T")[usable] for setting, cells in rows.needed.items()}
        self._parts.append(UsableRows(np.array(places, np.int32), levels.labels, needed))
        self._rejects += rejects[: MAX_LISTED_REJECTS - len(self._rejects)]
        self._read += len(rows.lines)
        self._rejected += len(rejects)
        self._is_a_log |= rows.layout.is_a_log
        self._players |= {
            name for name, at in rows.layout.others.items() if at == rows.layout.needed.get(PLAYER_COLUMN)
        }

    def _usable(self, rows: Rows) -> tuple[Levels, Flags, list[Reject]]:
        boards, valid, causes = parse_fens(rows.fens, self._rules)
        meanings = {text: self._labelled and parse_label(text, self._true_labels) for text in set(rows.labels)}
        self.words = self.words or set(filter(None, meanings))
        labels = [meanings[text] for text in rows.labels]
        usable = valid.copy()
        for row, label in enumerate(labels):
            if label is None and valid[row]:
                usable[row] = False
                causes[row] = label_fault(rows.labels[row])
        rejects = [
            Reject(rows.lines[row], rows.fens[row], rows.labels[row] or "", cause)
            for row, cause in sorted(causes.items())
            if rows.fens[row].lower() != "undefined"
        ]
        return Levels(boards[usable[valid]], np.array(labels, np.bool_)[usable]), usable, rejects

    def cleaned(self) -> Cleaned:
        parts = self._parts
        cells = {
            setting: np.concatenate([part.cells.get(setting, np.full(len(part.levels), "", "T")) for part in parts])
            for setting in dict.fromkeys(setting for part in parts for setting in part.cells)
        }
        places = np.concatenate([part.levels for part in parts])
        rows = UsableRows(places, np.concatenate([part.labels for part in parts]), cells)
        boards = np.frombuffer(bytearray().join(self._places), np.uint8).reshape(-1, 64)
        trues = np.bincount(places[rows.labels], minlength=len(boards))
        counts = {
            "read": self._read,
            "undefined": self._read - self._rejected - len(places),
            "rejected": self._rejected,
            "repeats": len(places) - len(boards),
            "kept": len(boards),
        }
        # Drop a log's column of players, so that no player's name reaches a run's output.
        own = {name: cells for name, cells in self._own.items() if not (self._is_a_log and name in self._players)}
        return Cleaned(
            levels=Levels(boards, trues > 0),
            lines=np.array(self._lines, np.int64),
            rows=rows,
            rejects=self._rejects,
            counts=counts,
            own_columns=OwnColumns(list(own), boards, np.array(list(own.values()), object)),
            is_a_log=self._is_a_log,
        )
