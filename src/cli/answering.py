"""Computes the output columns of the `solve`, `audit`, `review` and `predict` commands, a chunk of rows at a time."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from ..data.census import Census
from ..data.io.labels import label_fault, parse_label
from ..data.io.reader import Columns, Rows
from ..data.io.writer import Chunk
from ..errors import LevelError
from ..game.difficulty.exact import EXACT_STATES
from ..game.difficulty.rating import Rating, rate
from ..game.fen import parse_fens
from ..game.records import column_key
from ..game.solver.api import Budget, Solution, Solutions, solve_boards, solve_many
from ..game.solver.verdict import Status
from ..game.variants.rule_set import RuleSet
from ..runtime.parallel import map_chunks
from ..runtime.progress import progress_bar
from .tables import Faults

if TYPE_CHECKING:
    from ..bundle.predictor import Bundle

RATING_COLUMNS = ("difficulty", "exact", "carefulBits", "solutions")
REVIEW_COLUMNS = (
    *("compoundFen", "status", "reason", "fix", "squares", "difficulty", "fewestMoves", "needless", "solutions"),
    *("moves", "otherSolutions", "shortcut"),
)

_INTENDED_KEYS = ("intended", "intendedsolution", "intendedmoves", "solution", "moves")
_LABEL_OF = {Status.SOLVABLE: True, Status.UNSOLVABLE: False}


@dataclass
class RowSolver:
    """Solves or audits a file's rows chunk by chunk, and keeps the totals for the command's summary."""

    faults: Faults
    budget: Budget
    threads: int | None
    rules: RuleSet
    exact_states: int = EXACT_STATES
    columns: Columns = field(default_factory=Columns)  # for the words of the labels
    estimates: int = 0
    unrated: int = 0  # solvable, but with no figure for its difficulty
    statuses: Counter[Status] = field(default_factory=Counter)
    agreements: Counter[bool | None] = field(default_factory=Counter)
    census: Census = field(default_factory=Census)

    def solved(self, rows: Rows, shortest: bool, with_difficulty: bool) -> Chunk:
        """Solve a chunk. Return columns of levels, statuses and moves, and `RATING_COLUMNS` if `with_difficulty`."""
        solutions = self._solutions(rows, shortest)
        statuses = solutions.statuses
        self.statuses.update(statuses)
        columns: Chunk = [rows.fens, statuses, solutions.move_texts]
        return [*columns, *self._ratings(rows)] if with_difficulty else columns

    def audited(self, rows: Rows) -> Chunk:
        """Check a chunk's labels. Return columns of levels, labels, statuses, agreement, and disproving moves."""
        solutions = self._solutions(rows, shortest=False)
        columns = list(zip(*map(self._checked, rows.lines, rows.fens, rows.labels, solutions), strict=True))
        boards, valid, _ = parse_fens(rows.fens, self.rules)
        is_read = np.array(columns[2])[valid] != Status.INVALID
        is_labelled_solvable = np.array(columns[1]) == "True"
        is_solvable = np.where(solutions.decided, solutions.solvable, is_labelled_solvable)
        self.census.add(boards[is_read], is_solvable[valid][is_read])
        return columns

    def _solutions(self, rows: Rows, shortest: bool) -> Solutions:
        solutions = solve_many(rows.fens, self.threads, shortest=shortest, budget=self.budget, rules=self.rules)
        for row, cause in sorted(solutions.errors.items()):
            self.faults.add(rows.lines[row], cause)
        return solutions

    def _ratings(self, rows: Rows) -> Chunk:
        boards, valid, _ = parse_fens(rows.fens)
        solutions = solve_boards(boards, self.threads, budget=self.budget)
        ratings = [Rating()] * len(valid)
        rated = rate(boards, solutions.solvable, self.exact_states, self.threads)
        for row, rating in zip(np.flatnonzero(valid), rated, strict=True):
            ratings[row] = rating
        bits, exact, careful_bits, ways = zip(*ratings, strict=True)
        self.estimates += exact.count(False)
        self.unrated += int(solutions.solvable.sum()) - exact.count(True) - exact.count(False)
        return [_rounded(bits), exact, _rounded(careful_bits), ways]

    def _checked(self, line: int, fen: str, text: str | None, solution: Solution) -> tuple[object, ...]:
        label = parse_label(text, self.columns.true_labels, self.columns.false_labels)
        verdict = _LABEL_OF.get(solution.status)
        agrees = None if label is None or verdict is None else label == verdict
        self.agreements[agrees] += 1
        if label is not None:
            return fen, str(label), solution.status, agrees, " ".join(solution.moves) if agrees is False else ""
        if self.columns.false_labels and text is not None:  # another kind of event, which makes no claim
            return fen, text, solution.status, None, ""
        if not solution.error:
            self.faults.add(line, label_fault(text))
        return fen, text or "", Status.INVALID, None, ""


@dataclass
class RowReviewer:
    """Checks a file's levels for design flaws, chunk by chunk, and keeps totals for the `review` command."""

    faults: Faults
    budget: Budget
    threads: int | None
    most_solutions: int
    intended: str | None  # the author's solution, for rows that don't have their own
    counts: Counter[str] = field(default_factory=Counter)
    first_reason: str = ""

    def reviewed(self, rows: Rows) -> Chunk:
        """Review a chunk of a file, using any column of intended solutions, and return the `REVIEW_COLUMNS`."""
        by_key = {column_key(name): cells for name, cells in rows.others.items()}
        intended = next((by_key[key] for key in _INTENDED_KEYS if key in by_key), [""] * len(rows.fens))
        for row, cause in sorted(parse_fens(rows.fens).errors.items()):
            self.faults.add(rows.lines[row], cause)
        return self.of(rows.fens, [moves or self.intended for moves in intended])

    def of(self, fens: list[str], intended: Sequence[str | None]) -> Chunk:
        """Review some levels, each with its intended solution if it has one, and return the `REVIEW_COLUMNS`."""
        from ..puzzles.review import Review, review

        def one(rows: slice) -> Review:
            fen = fens[rows.start]
            try:
                return review(fen, intended[rows.start], most_solutions=self.most_solutions, budget=self.budget)
            except LevelError as error:
                return Review(fen, Status.INVALID, str(error))
            finally:
                bar.update()

        with progress_bar("reviewing", len(fens), " levels") as bar:
            reviews = map_chunks(one, len(fens), 1, self.threads)
        self.first_reason = self.first_reason or reviews[0].reason
        table = []
        for fen, found in zip(fens, reviews, strict=True):
            marks = {"fix": found.fix, "needless": found.needless, "shortcut": found.shortcut}
            self.counts.update([found.status, *(name for name, value in marks.items() if value)])
            first, *others = [" ".join(moves) for moves in found.solutions] or [""]
            finding = (fen, found.status, found.reason, found.fix or "", " ".join(found.squares))
            figures = (*_rounded([found.rating.bits]), found.fewest_moves, " ".join(found.needless or ()))
            table.append(
                (*finding, *figures, found.rating.solutions, first, ", ".join(others), " ".join(found.shortcut))
            )
        return list(zip(*table, strict=True))

    def summary(self) -> str:
        """Return a one-line summary of the levels reviewed so far. For a single level, return its finding."""
        counts = self.counts
        if sum(counts[status] for status in Status) == 1:
            return self.first_reason
        parts = [
            f"{counts[Status.SOLVABLE]:,} solvable, of which {counts['needless']:,} have a needless piece or wall and "
            f"{counts['shortcut']:,} a shortcut",
            f"{counts[Status.UNSOLVABLE]:,} unsolvable, of which {counts['fix']:,} have a fix",
            *(f"{counts[status]:,} {status}" for status in (Status.UNKNOWN, Status.INVALID) if counts[status]),
        ]
        return "; ".join(parts)


def predicted(bundle: "Bundle", rows: Rows, faults: Faults) -> Chunk:
    """Predict a chunk of rows and return the output columns, with None for NaN. Report invalid rows to `faults`."""
    table = bundle.columns(rows.fens)
    for row in np.flatnonzero(np.isnan(table["score" if "score" in table else "winRate"])):
        faults.add(rows.lines[row], table["reason"][row].removeprefix("invalid: "))
    fens, *arrays = table.values()
    return [fens, *(_with_blanks(each.round(6)) if each.dtype == float else each.tolist() for each in arrays)]


def _rounded(bits: Sequence[float | None]) -> list[float | None]:
    return [value and round(value, 4) for value in bits]


def _with_blanks(numbers: np.ndarray) -> list[float | None]:
    cells = numbers.astype(object)
    cells[np.isnan(numbers)] = None
    return cells.tolist()  # type: ignore[no-any-return]
