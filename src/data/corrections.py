"""Checks and corrects a file's labels with the solver, for training, `evaluate` and `promote`."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from ..errors import DataError
from ..game.board import Flags
from ..game.fen import to_fens
from .io.cleaning import Cleaned
from .labelling import Labeller
from .levels import MAX_DISPUTED_SHARE, LabelMode, Levels

_MOST_LOST_WINS = 0.02  # the share of a file's "solvable" labels that may be wrong
_SLIPS_IN_ANY_FILE = 2
_DESCRIPTIONS = {
    "generated": "solver-labelled generated levels",
    "solver": "the file's levels, solver-labelled",
    "correct": "the file's own labels, corrected where the solver has a proof",
    "audit": "the file's own labels, audited by the solver and left as they are",
    "given": "the file's own labels, unchecked",
}


@dataclass(frozen=True)
class Settled:
    """A file's levels after the solver has checked or corrected their labels. Row numbers index the original levels."""

    levels: Levels
    rows: NDArray[np.intp]  # the rows that were kept; the mode "solver" drops those that it can't decide
    disproved: NDArray[np.intp]  # the rows whose given label the solver disproves
    summary: dict[str, str | int]  # the `labels` section of a run's report


def settle_labels(cleaned: Cleaned, mode: LabelMode | Literal["generated"], labeller: Labeller) -> Settled:
    """Keep, audit, correct or replace a file's labels with the solver, as `mode` says.

    A level that the solver can't decide is never corrected.
    """
    levels = given = cleaned.levels
    rows = np.arange(len(given))
    disproved = rows[:0]
    summary: dict[str, str | int] = {"source": mode, "description": _DESCRIPTIONS[mode]}
    if mode == "solver":
        verdicts = labeller.label(given.boards)
        levels = verdicts.labelled()
        rows = rows[verdicts.decided]
    elif mode in ("audit", "correct"):
        verdicts = labeller.label(given.boards)
        if cleaned.is_a_log and mode == "correct":
            # A lost attempt doesn't claim that its level is unsolvable, so a solution disproves nothing.
            given = Levels(given.boards, given.labels | (verdicts.decided & verdicts.solvable))
        is_disproved = verdicts.decided & (verdicts.solvable != given.labels)
        disproved = rows[is_disproved]
        summary["disagreements"] = len(disproved)
        if mode == "correct":
            levels = Levels(given.boards, given.labels ^ is_disproved)
            summary["corrected"] = len(disproved)
            summary["corrected_to_solvable"] = given[disproved].negatives
            summary["corrected_to_unsolvable"] = len(disproved) - given[disproved].negatives
            summary["given_hash"] = given.digest()
    return Settled(levels, rows, disproved, summary | {"unknown": labeller.unknown})


def check_rejected_share(counts: dict[str, int], max_share: float, source: object, setting: str) -> None:
    """Raise `DataError` if over `max_share` of a file's rows were unreadable, as the rest may be a biased sample."""
    defined = counts["read"] - counts["undefined"] - counts.get("left_out", 0)
    if counts["rejected"] > max_share * defined:
        raise DataError(
            f"{source}: {counts['rejected']:,} of {defined:,} rows were rejected, which is more than "
            f"{max_share * 100:g}%. Fix them, or raise {setting}."
        )


def check_corrections(cleaned: Cleaned, settled: Settled, max_share: float) -> None:
    """Raise `DataError` if the solver corrected so many labels that the file probably follows other rules.

    The limit is stricter for "solvable" labels, because somebody who calls a level solvable has usually won it.
    """
    if "corrected" not in settled.summary:
        return
    given = cleaned.levels
    most_lost_wins = max_share if max_share > MAX_DISPUTED_SHARE else _MOST_LOST_WINS
    lost_wins = settled.disproved[given.labels[settled.disproved]]
    _check_wins(cleaned, lost_wins, "the solver disproves", most_lost_wins)

    corrected = len(settled.disproved)
    claims = len(given) - given.negatives if cleaned.is_a_log else len(given)
    if corrected > max_share * claims:
        raise DataError(
            f"the solver disproves {corrected:,} of {claims:,} labels ({corrected / claims:.1%}), which is more than "
            f"{max_share * 100:g}%. If each row is one attempt, call the label column `won`. To take the solver's "
            "labels, set data.labels=solver (--labels solver), or in training raise data.max_disputed_share."
        )


def prefiltered_wins(cleaned: Cleaned, is_rejected: Flags) -> int:
    """Count the levels labelled solvable that the pre-filter proves unsolvable. Raise `DataError` if too many."""
    lost_wins = np.flatnonzero(cleaned.levels.labels & is_rejected)
    _check_wins(cleaned, lost_wins, "the pre-filter rejects", _MOST_LOST_WINS)
    return len(lost_wins)


def _check_wins(cleaned: Cleaned, lost_wins: NDArray[np.intp], finding: str, max_share: float) -> None:
    wins = len(cleaned.levels) - cleaned.levels.negatives
    if len(lost_wins) <= max(max_share * wins, _SLIPS_IN_ANY_FILE):
        return
    shown = lost_wins[:3]
    examples = zip(cleaned.lines[shown], to_fens(cleaned.levels.boards[shown]), strict=True)
    lines = [
        f"{finding} {len(lost_wins):,} of the {wins:,} levels that the file calls solvable "
        f"({len(lost_wins) / wins:.1%}). The labels seem to follow other rules, or may be inverted. For example:",
        *(f"  line {line}: {fen}" for line, fen in examples),
        "To keep your labels, train with rules=unknown, or name your rules; see docs/rules.md.",
        "To replace them with the solver's, set data.labels=solver (--labels solver).",
        "Win rates need the standard rules, so for those remove such rows. `echochess audit` lists them all.",
    ]
    raise DataError("\n".join(lines))


def describe_labels(summary: dict[str, str | int]) -> str:
    """Return one sentence on where the labels came from, with the counts of any corrections."""
    if "corrected" not in summary:
        disputed = summary.get("disagreements")
        return f"{summary['description']}{f' (it disproves {disputed:,})' if disputed else ''}."
    to_solvable = summary["corrected_to_solvable"]
    to_unsolvable = summary["corrected_to_unsolvable"]
    return f"{summary['description']} ({to_solvable:,} to solvable, {to_unsolvable:,} to unsolvable)."
