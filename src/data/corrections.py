"""What becomes of a file's labels. Training, `evaluate` and `promote` all settle them here."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..errors import DataError
from .io.cleaning import Cleaned
from .labelling import Labeller
from .levels import Levels

LabelMode: TypeAlias = Literal["correct", "given", "audit", "solver"]

MAX_DISPUTED_SHARE = 0.2
_DESCRIPTIONS = {
    "generated": "solver-labelled generated levels",
    "solver": "the file's levels, solver-labelled",
    "correct": "the file's own labels, corrected where the solver has a proof",
    "audit": "the file's own labels, audited by the solver and left as they are",
    "given": "the file's own labels, unchecked",
}


@dataclass(frozen=True)
class Settled:
    """Levels with the labels that will be used. Rows count the levels as they were given."""

    levels: Levels
    rows: NDArray[np.intp]  # of `levels`; only the mode "solver" leaves any out, namely those that it can't decide
    disproved: NDArray[np.intp]  # the rows whose given label the solver disproves
    summary: dict[str, str | int]  # a report's `labels`


def settle_labels(cleaned: Cleaned, mode: LabelMode | Literal["generated"], labeller: Labeller) -> Settled:
    """Keep, check, correct or replace the labels. A level that the solver can't decide is never corrected."""
    levels = given = cleaned.levels
    rows = np.arange(len(given))
    disproved = rows[:0]
    summary: dict[str, str | int] = {"source": mode, "description": _DESCRIPTIONS[mode]}
    if mode == "solver":
        verdicts = labeller.label(given.boards)
        levels = verdicts.labelled()
        rows = rows[verdicts.decided]
    elif mode == "given" and cleaned.has_both_labels.any():
        verdicts = labeller.label(given.boards[cleaned.has_both_labels])
        levels = Levels(given.boards, given.labels.copy())
        levels.labels[cleaned.has_both_labels] = verdicts.solvable | ~verdicts.decided
    elif mode in ("audit", "correct"):
        verdicts = labeller.label(given.boards)
        # A lost attempt makes no claim about its level, so there is nothing in it to correct.
        is_open = ~given.labels & cleaned.is_a_log if mode == "correct" else cleaned.has_both_labels
        levels = given = Levels(given.boards, np.where(is_open & verdicts.decided, verdicts.solvable, given.labels))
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
    """Raise `DataError` if so many rows can't be read that the others are no fair sample of the file."""
    defined = counts["read"] - counts["undefined"]
    if counts["rejected"] > max_share * defined:
        raise DataError(
            f"{source}: {counts['rejected']:,} of {defined:,} rows were rejected, which is more than "
            f"{max_share * 100:g}%. Fix them, or raise {setting}."
        )


def check_disputed_share(cleaned: Cleaned, settled: Settled, max_share: float, source: object, remedy: str) -> None:
    """Raise `DataError` if so many labels were corrected that the file must mean something else by them."""
    corrected = int(settled.summary.get("corrected", 0))
    levels = len(settled.levels) - cleaned.levels.negatives * cleaned.is_a_log  # in a log, only a win can be wrong
    if corrected > max_share * levels:
        raise DataError(
            f"{source}: the solver disproves {corrected:,} of {levels:,} labels ({corrected / levels:.1%}), which is "
            f"more than {max_share * 100:g}%. The labels may be inverted (True must mean solvable), or follow other "
            f"rules. {remedy}"
        )


def describe_labels(summary: dict[str, str | int]) -> str:
    """Return one sentence on where the labels came from, with the counts of any corrections."""
    if "corrected" not in summary:
        disputed = summary.get("disagreements")
        return f"{summary['description']}{f' (it disproves {disputed:,})' if disputed else ''}."
    to_solvable = summary["corrected_to_solvable"]
    to_unsolvable = summary["corrected_to_unsolvable"]
    return f"{summary['description']} ({to_solvable:,} to solvable, {to_unsolvable:,} to unsolvable)."
