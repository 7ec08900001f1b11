"""Turns a user's rows into distinct labelled levels. A row that can't be used is counted or rejected."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...errors import DataError
from ...game.board import Flags
from ...game.fen import parse_fens
from ...game.symmetry import board_ids
from ...game.variants.rule_set import STANDARD, RuleSet
from ..levels import Levels
from ..own_columns import OwnColumns
from .decoding import naming
from .labels import check_words, label_fault, parse_count, parse_label
from .layout import ATTEMPTS_COLUMN, PLAYER_COLUMN
from .reader import Columns, Rows, read_rows

MAX_LISTED_REJECTS = 100_000
_EXAMPLES = 5


class Reject(NamedTuple):
    """A row that can't be used, and why."""

    line: int
    fen: str
    label: str
    cause: str


class UsableRows(NamedTuple):
    """The rows of a file that have a valid level and label, including repeats."""

    levels: NDArray[np.int32]  # for each row, the index of its level among the distinct levels
    labels: Flags
    cells: dict[str, NDArray[Any]]  # the text in each of `Rows.needed`
    tallies: NDArray[np.int64] = np.empty((0, 2), np.int64)  # each row's attempts and wins, if the file counts them


@dataclass(frozen=True)
class Cleaned:
    """The result of cleaning a level file: its distinct valid levels, its rejected rows and its row counts."""

    levels: Levels  # a level is labelled solvable if any of its rows says so
    lines: NDArray[np.int64]  # the line on which each level first appears
    rows: UsableRows
    rejects: list[Reject]  # at most MAX_LISTED_REJECTS
    counts: dict[str, int]  # read = undefined + rejected + repeats + kept, and left_out if there are any
    own_columns: OwnColumns
    is_a_log: bool  # in a play log, False means that an attempt was lost, not that the level is unsolvable
    left_out: list[str]  # a phrase for each kind of row that was not used, such as "3 rows rejected"


def clean(
    source: str | Path, columns: Columns | None = None, labelled: bool = True, rules: RuleSet = STANDARD
) -> Cleaned:
    """Read a level file, dropping duplicates and invalid rows. If `labelled` is False, all labels come back False."""
    columns = columns or Columns()
    gathered = _Gathered(columns, labelled, rules)
    for rows in read_rows(source, columns, "required" if labelled else "ignored"):
        gathered.add(rows)
    with naming(source):
        gathered.check()
    return gathered.cleaned()


class _Gathered:
    """Collects a file's chunks into a `Cleaned`. Each level is stored once, so that a huge log fits in memory."""

    def __init__(self, columns: Columns, labelled: bool, rules: RuleSet) -> None:
        self._rules = rules
        self._columns = columns
        self._words: Counter[str] = Counter()
        self._other_words: Counter[str] = Counter()
        self._unknown_ids: Counter[str] = Counter()
        self._labelled = labelled
        self._places: dict[bytes, int] = {}
        self._lines: list[int] = []
        self._own: dict[str, list[str]] = {}
        self._parts = [UsableRows(np.empty(0, np.int32), np.empty(0, np.bool_), {})]
        self._rejects: list[Reject] = []
        self._players: set[str] = set()  # what the column of players is called in each part
        self._read = self._rejected = self._unplayed = 0
        self._is_a_log = columns.must_be_a_log

    def add(self, rows: Rows) -> None:
        tallies = self._tallies(rows)
        levels, usable, rejects = self._usable(rows, tallies)
        known = len(self._places)
        places = [self._places.setdefault(board, len(self._places)) for board in board_ids(levels.boards).tolist()]
        distinct, firsts = np.unique(places, return_index=True)
        new_rows = np.flatnonzero(usable)[firsts[distinct >= known]].tolist()
        self._lines += [rows.lines[row] for row in new_rows]
        for name in self._own | rows.others:  # the files of a folder may have different columns
            cells = rows.others.get(name)
            self._own.setdefault(name, [""] * known).extend(cells[row] if cells else "" for row in new_rows)
        needed = {setting: np.array(cells, "T")[usable] for setting, cells in rows.needed.items()}
        tallies = tallies[usable] if len(tallies) else tallies
        self._parts.append(UsableRows(np.array(places, np.int32), levels.labels, needed, tallies))
        self._rejects += rejects[: MAX_LISTED_REJECTS - len(self._rejects)]
        self._read += len(rows.lines)
        self._rejected += len(rejects)
        self._is_a_log |= rows.layout.is_a_log
        self._players |= {
            name for name, at in rows.layout.others.items() if at == rows.layout.needed.get(PLAYER_COLUMN)
        }

    def _tallies(self, rows: Rows) -> NDArray[np.int64]:
        """Return each row's attempts and wins, with -1 for what can't be read. It is empty without such counts."""
        if ATTEMPTS_COLUMN not in rows.needed:
            return np.empty((0, 2), np.int64)
        attempts = {text: parse_count(text) for text in set(rows.needed[ATTEMPTS_COLUMN])}
        wins = {text: parse_count(text) for text in set(rows.labels)}
        wins |= {text: self._meaning(text) for text in wins if wins[text] is None and not _has_digits(text)}
        pairs = [(attempts[n], wins[w]) for n, w in zip(rows.needed[ATTEMPTS_COLUMN], rows.labels, strict=True)]
        return np.asarray(np.nan_to_num(np.array(pairs, float), nan=-1), np.int64)

    def _meaning(self, label: str | None) -> bool | None:
        return self._labelled and parse_label(label, self._columns.true_labels, self._columns.false_labels)

    def _usable(self, rows: Rows, tallies: NDArray[np.int64]) -> tuple[Levels, Flags, list[Reject]]:
        """Return the levels of the usable rows, a mask of those rows, and the rejects. Count what is left out."""
        is_left_out = np.zeros(len(rows.lines), np.bool_)
        if len(tallies):
            attempts, wins = tallies.T
            labels = wins > 0
            has_a_label = (wins >= 0) & (wins <= attempts)
            is_left_out = (attempts == 0) & (wins <= 0)
            self._unplayed += int(is_left_out.sum())
        else:
            words = Counter(rows.labels)
            meanings = {text: self._meaning(text) for text in words}
            self._words.update({text: count for text, count in words.items() if text})
            labels = np.array([meanings[text] is True for text in rows.labels], np.bool_)
            has_a_label = np.array([meanings[text] is not None for text in rows.labels], np.bool_)
            if self._columns.false_labels:
                is_left_out = ~has_a_label & np.array([text is not None for text in rows.labels])
                self._other_words.update(
                    {text: words[text] for text in words if text is not None and meanings[text] is None}
                )
        self._unknown_ids.update(name for row, name in rows.unknown_ids.items() if not is_left_out[row])
        is_left_out[list(rows.unknown_ids)] = True

        kept = np.flatnonzero(~is_left_out)
        boards, valid, faults = parse_fens([rows.fens[row] for row in kept.tolist()], self._rules)
        causes = {int(kept[place]): cause for place, cause in faults.items()}
        for row in kept[valid & ~has_a_label[kept]].tolist():
            causes[row] = _count_fault(rows, row) if len(tallies) else label_fault(rows.labels[row])
        rejects = [
            Reject(rows.lines[row], rows.fens[row], rows.labels[row] or "", cause)
            for row, cause in sorted(causes.items())
            if rows.fens[row].lower() != "undefined"
        ]
        usable = np.zeros(len(rows.lines), np.bool_)
        usable[kept[valid]] = has_a_label[kept[valid]]
        return Levels(boards[usable[kept[valid]]], labels[usable]), usable, rejects

    def check(self) -> None:
        """Raise `DataError` if the file as a whole doesn't fit the settings with which it was read."""
        columns = self._columns
        if self._words:
            check_words(self._words, columns.true_labels, columns.false_labels, self._is_a_log)
        if self._unknown_ids and not self._places:
            raise DataError(f"{columns.levels_path} has no level for its ids, such as {_examples(self._unknown_ids)}")

    def cleaned(self) -> Cleaned:
        parts = self._parts
        cells = {
            setting: np.concatenate([part.cells.get(setting, np.full(len(part.levels), "", "T")) for part in parts])
            for setting in dict.fromkeys(setting for part in parts for setting in part.cells)
        }
        places = np.concatenate([part.levels for part in parts])
        tallies = np.concatenate([part.tallies for part in parts])
        rows = UsableRows(places, np.concatenate([part.labels for part in parts]), cells, tallies)
        boards = np.frombuffer(bytearray().join(self._places), np.uint8).reshape(-1, 64)
        trues = np.bincount(places[rows.labels], minlength=len(boards))
        left_out = self._other_words.total() + self._unknown_ids.total() + self._unplayed
        counts = {
            "read": self._read,
            "undefined": self._read - self._rejected - left_out - len(places),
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
            counts=counts | ({"left_out": left_out} if left_out else {}),
            own_columns=OwnColumns(list(own), boards, np.array(list(own.values()), object)),
            is_a_log=self._is_a_log,
            left_out=self._describe_left_out(counts["undefined"]),
        )

    def _describe_left_out(self, undefined: int) -> list[str]:
        ids = f"{len(self._unknown_ids):,} in all, such as {_examples(self._unknown_ids)}"
        kinds = {
            f"with other words ({_examples(self._other_words)})": self._other_words.total(),
            f"with ids that have no level ({ids})": self._unknown_ids.total(),
            "with no attempt": self._unplayed,
            "with an undefined level": undefined,
            "rejected": self._rejected,
        }
        return [f"{count:,} {'row' if count == 1 else 'rows'} {kind}" for kind, count in kinds.items() if count]


def _has_digits(text: str | None) -> bool:
    return any(map(str.isdigit, text or ""))


def _count_fault(rows: Rows, row: int) -> str:
    wins, attempts = rows.labels[row], rows.needed[ATTEMPTS_COLUMN][row]
    if wins is None:
        return label_fault(wins)
    return f"{wins[:30]!r} wins in {attempts[:30]!r} attempts: use plain whole numbers, and no more wins than attempts"


def _examples(texts: Counter[str]) -> str:
    return ", ".join(repr(text[:30]) for text, _ in texts.most_common(_EXAMPLES))
