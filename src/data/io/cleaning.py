"""From a user's rows to distinct labelled levels. What can't be used is counted or rejected, never guessed."""

from dataclasses import dataclass
from itertools import compress
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...game.board import Flags
from ...game.fen import parse_fens, to_fens
from ...game.symmetry import board_ids
from ..levels import Levels
from ..own_columns import OwnColumns
from .formats import PADDING
from .labels import label_fault, parse_label
from .reader import Columns, Rows, read_rows

MAX_LISTED_REJECTS = 100_000


class Reject(NamedTuple):
    """A row that can't be used, and why."""

    line: int
    fen: str
    label: str
    cause: str


@dataclass(frozen=True)
class Cleaned:
    """A file's distinct usable levels, and an account of its other rows."""

    levels: Levels
    lines: NDArray[np.int64]  # where each level stands in the file
    rejects: list[Reject]  # at most MAX_LISTED_REJECTS
    counts: dict[str, int]  # read = undefined + rejected + repeats + kept
    groups: dict[str, list[int]]  # for each value in `Columns.group`, the levels that stand beside it
    own_columns: OwnColumns


def clean(source: str | Path, columns: Columns | None = None, labelled: bool = True) -> Cleaned:
    """Read a level file. With `labelled` off, labels are ignored and come back False."""
    parts: list[Levels] = []
    line_parts = [np.empty(0, np.int64)]
    rejects: list[Reject] = []
    others: dict[str, list[str]] = {}
    read = undefined = 0
    for rows in read_rows(source, columns, "required" if labelled else "ignored"):
        levels, usable, faults = _usable(rows, labelled)
        earlier = sum(len(part) for part in parts)
        for name in [*others, *(name for name in rows.others if name not in others)]:  # parts may differ in these
            cells = compress(rows.others.get(name, [""] * len(usable)), usable)
            others.setdefault(name, [""] * earlier).extend(cells)
        parts.append(levels)
        line_parts.append(np.array(rows.lines, np.int64)[usable])
        rejects += faults[: MAX_LISTED_REJECTS - len(rejects)]
        read += len(rows.lines)
        undefined += len(rows.lines) - len(levels) - len(faults)
    levels = Levels.concatenate(parts)
    lines = np.concatenate(line_parts)

    _, firsts, level_of_row = np.unique(board_ids(levels.boards), return_index=True, return_inverse=True)
    differs = levels.labels != levels.labels[firsts][level_of_row]
    disputed = np.isin(level_of_row, level_of_row[differs])
    listed = np.flatnonzero(disputed)[: MAX_LISTED_REJECTS - len(rejects)]
    for row, fen in zip(listed, to_fens(levels.boards[listed]), strict=True):
        cause = f"this level has both labels (it first appears on line {lines[firsts[level_of_row[row]]]})"
        rejects.append(Reject(int(lines[row]), fen, str(levels.labels[row]), cause))

    kept = np.sort(firsts[~disputed[firsts]])
    undisputed = int(np.count_nonzero(~disputed))
    counts = {
        "read": read,
        "undefined": undefined,
        "rejected": read - undefined - undisputed,
        "repeats": undisputed - len(kept),
        "kept": len(kept),
    }
    places = np.searchsorted(kept, firsts[level_of_row])
    groups = others.get(columns.group, []) if columns and columns.group else []
    by_group: dict[str, list[int]] = {}
    for row in np.flatnonzero(~disputed[: len(groups)]):
        by_group.setdefault(groups[row].strip(PADDING), []).append(places[row])
    own_rows = ([cells[row] for cells in others.values()] for row in kept.tolist())
    own = OwnColumns(list(others), dict(zip(to_fens(levels.boards[kept]), own_rows, strict=True)) if others else {})
    return Cleaned(levels[kept], lines[kept], sorted(rejects), counts, by_group, own)


def _usable(rows: Rows, labelled: bool) -> tuple[Levels, Flags, list[Reject]]:
    boards, valid, causes = parse_fens(rows.fens)
    meanings = {text: parse_label(text) if labelled else False for text in set(rows.labels)}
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
    levels = Levels(boards[usable[valid]], np.array(labels, np.bool_)[usable])
    return levels, usable, rejects
