"""Lists the test levels that the final model gets wrong, and finds what they have in common."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...data.io.reader import FEN_COLUMN, LABEL_COLUMN
from ...data.io.writer import write_table
from ...data.levels import Levels
from ...data.own_columns import OwnColumns, joined_header
from ...ensemble.predictions import Predictions
from ...game.board import BLACK, BOUNDARY, EMPTY, KIND_NAMES, OBSTACLE, SPECIAL, WHITE, Boards, Flags
from ...game.fen import to_fen, to_fens
from ...game.render.drawing import board_svg
from ...game.solver.api import Budget, solve_boards
from ...game.variants.rule_set import RuleSet
from ..evaluation.scored import Scored

_MISTAKES_SHOWN = 5
_BUDGET = Budget(states=20_000)  # the surest mistakes are often the slowest levels to solve
_FEWEST_MISTAKES = 10  # on the worse side of a pattern
_CLEAR_GAP = 4  # in standard errors, since many patterns are tried


def _surest_first(shipped: Predictions) -> NDArray[np.intp]:
    """Return the rows of the false positives and then of the misses, each with the most confident mistake first."""
    wrong = np.flatnonzero(shipped.accepted != shipped.labels)
    labels = shipped.labels[wrong]
    return wrong[np.lexsort((-abs(shipped.probabilities[wrong] - labels), labels))]


def write_mistakes(
    path: Path, levels: Levels, scored: Scored, shipped: Predictions, members: list[str], own: OwnColumns
) -> None:
    """Write a CSV of the false positives and then the false negatives, each with the most confident mistake first."""
    rows = _surest_first(shipped)
    columns = {
        FEN_COLUMN: to_fens(levels.boards[rows]),
        LABEL_COLUMN: levels.labels[rows].tolist(),
        "mistake": np.where(levels.labels[rows], "missed", "false positive").tolist(),
        "fresh": (~scored.in_split[rows]).tolist(),
        "probability": shipped.probabilities[rows].round(6).tolist(),
    }
    header = [*columns, *members]
    scores = scored.scores[rows].round(6).T.tolist()
    write_table(path, joined_header(header, own.names), [[*columns.values(), *scores, *own.of(levels.boards[rows])]])


def surest_mistakes(
    test: Levels, shipped: Predictions, votes: NDArray[np.intp], rules: RuleSet, label: bool
) -> list[dict[str, Any]]:
    """Return a picture and details of the most confidently misclassified test levels whose true label is `label`."""
    wrong = _surest_first(shipped)
    rows = wrong[test.labels[wrong] == label][:_MISTAKES_SHOWN]
    solutions = solve_boards(test.boards[rows], budget=_BUDGET, rules=rules)
    return [
        {
            "svg": board_svg(test.boards[row], solution.moves if rules.is_standard else ()),
            "moves": "" if rules.is_standard else " ".join(solution.moves),  # only standard moves can be drawn
            "fen": to_fen(test.boards[row]),
            "probability": shipped.probabilities[row],
            "votes": votes[row],
            "solver": solution.status,
        }
        for row, solution in zip(rows, solutions, strict=True)
    ]


def patterns(boards: Boards, shipped: Predictions) -> list[str]:
    """Return up to two sentences on the kinds of level with the most false negatives and the most false positives."""
    sentences = []
    is_wrong = shipped.accepted != shipped.labels
    for label, kind, fate in ((True, "solvable", "missed"), (False, "unsolvable", "accepted")):
        rows = shipped.labels == label
        found = max(_divisions(boards[rows], is_wrong[rows]), default=None)
        if found and found[0] > _CLEAR_GAP:
            _, (rate, worse), (other_rate, better) = found
            share, other_share = _in_percent(rate), _in_percent(other_rate)
            sentences.append(
                f"{share} of {kind} levels with {worse} are {fate}, and {other_share} of those with {better}."
            )
    return sentences


def _divisions(boards: Boards, is_wrong: Flags) -> Iterator[tuple[float, tuple[float, str], tuple[float, str]]]:
    """Try each way to divide the levels in two by a count, such as at most 3 obstacles against more than 3.

    For each, yield the gap between the two error rates in standard errors, and each side's (rate, name), worse first.
    """
    mistakes = int(is_wrong.sum())
    variance = is_wrong.var()
    for noun, counts in _counts(boards).items():
        levels_up_to = np.bincount(counts).cumsum()
        wrong_up_to = np.bincount(counts, is_wrong).cumsum()
        for most in np.flatnonzero(np.bincount(counts))[:-1].tolist():
            sizes = np.array([levels_up_to[most], len(boards) - levels_up_to[most]])
            wrong = np.array([wrong_up_to[most], mistakes - wrong_up_to[most]])
            rates = wrong / sizes
            if wrong[rates.argmax()] < _FEWEST_MISTAKES or not variance:
                continue
            error = np.sqrt(variance * (1 / sizes).sum())
            names = (
                f"at most {_counted(most, noun)}" if most else f"no {noun}",
                f"over {_counted(most, noun)}" if most else f"any {noun}",
            )
            worse, better = sorted(zip(rates.tolist(), names, strict=True), reverse=True)
            yield float(np.ptp(rates) / error), worse, better


def _counts(boards: Boards) -> dict[str, np.ndarray]:
    codes = SPECIAL + 1
    places = boards + codes * np.arange(len(boards), dtype=np.int32)[:, np.newaxis]
    cells = np.bincount(places.ravel(), minlength=codes * len(boards)).reshape(-1, codes)  # [level, cell code]
    counts = {f"black {name}": cells[:, BLACK + kind] for kind, name in enumerate(KIND_NAMES)}
    counts |= {"black piece": cells[:, BLACK:OBSTACLE].sum(axis=1), "white piece": cells[:, WHITE:BLACK].sum(axis=1)}
    counts["special square"] = cells[:, SPECIAL]
    return counts | {"square": 64 - cells[:, BOUNDARY], "obstacle": cells[:, OBSTACLE], "empty square": cells[:, EMPTY]}


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


def _in_percent(share: float) -> str:
    return f"{share * 100:.2g}%" if share < 0.1 else f"{share:.0%}"
