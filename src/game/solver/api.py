"""Solve levels given as text or as boards."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, repeat
from operator import getitem
from typing import Any, NamedTuple, overload

import numpy as np
from numpy.typing import NDArray

from ...errors import ConfigError, LevelError
from ...runtime.parallel import map_chunks, thread_count
from ..board import MOVE_NAMES, Board, Boards, Flags, checked, is_squad
from ..fen import parse_fen, parse_fens
from ..records import level_text, level_texts
from ..variants.rule_set import STANDARD, RuleSet, find_rules
from ..variants.rule_set import UNKNOWN as UNKNOWN_RULES
from .batch import Outcomes, solve_batch
from .best_first.frontier import BYTES_A_STATE
from .general import BYTES_A_POSITION, search_boards
from .single import lone_solver
from .verdict import INVALID, SOLVABLE, STATUSES, UNKNOWN, Status

_MOVE_NAMES = np.array(MOVE_NAMES, object)
_MOVE_WORDS = np.array([f"{name} " for name in MOVE_NAMES], "S5")
_STATUSES = np.array(STATUSES, object)
_FEWEST_ROWS, _MOST_ROWS = 64, 4096  # in a chunk
_MOST_STATES = 2**60 - 1


@dataclass(frozen=True)
class Budget:
    """The limits on states and memory for solving one level. A search that reaches them answers `unknown`.

    >>> solve("8/8/8/8/8/8/8/Kq6", budget=Budget(states=1000, memory_mb=16)).status == "solvable"
    True
    """

    states: int = 1_000_000
    memory_mb: int = 256  # for each thread
    pairing_search: bool = field(default=True, repr=False)  # tried on a squad that is still undecided

    def __post_init__(self) -> None:
        if self.states < 1 or self.memory_mb < 1:
            raise ConfigError("a search budget needs at least 1 state and 1 MB")
        if self.states > _MOST_STATES:
            raise ConfigError(f"a search budget can have at most {_MOST_STATES:,} states, and this has {self.states:,}")

    @property
    def stored_states(self) -> int:
        """How many positions a best-first search may store without exceeding `states` or `memory_mb`."""
        return min(self.states, self.memory_mb * 2**20 // BYTES_A_STATE)


DEFAULT_BUDGET = Budget()


class Solution(NamedTuple):
    """The verdict on one level, with the moves that clear it."""

    status: Status
    moves: list[str]  # such as ["c5e6", "e6d5"]; empty unless solvable
    error: str = ""  # why the level is invalid


class Solutions(Sequence[Solution]):
    """A sequence of `Solution`s, one for each level. They are stored as arrays, and converted when accessed."""

    def __init__(
        self, outcomes: Outcomes, errors: dict[int, str] | None = None, move_names: NDArray[Any] = _MOVE_NAMES
    ) -> None:
        self.outcomes = outcomes
        self.errors = errors or {}
        self.move_names = move_names  # by the numbers in `outcomes.moves`; other rules have moves of their own

    @property
    def solvable(self) -> Flags:
        """Which levels were solved. False covers unknown and invalid ones too."""
        return np.asarray(self.outcomes.verdicts == SOLVABLE)

    @property
    def decided(self) -> Flags:
        """Which levels are known to be solvable or unsolvable."""
        return self.outcomes.verdicts < UNKNOWN

    @property
    def statuses(self) -> list[Status]:
        """The status of each level."""
        statuses: list[Status] = _STATUSES[self.outcomes.verdicts].tolist()
        return statuses

    @property
    def move_texts(self) -> list[str]:
        """Each level's moves, with spaces between them."""
        if self.move_names is not _MOVE_NAMES:
            return [" ".join(solution.moves) for solution in self]
        _, starts, lengths, moves = self.outcomes
        text = _MOVE_WORDS[moves].tobytes().decode()
        begins = _MOVE_WORDS.itemsize * starts
        ends = begins + np.maximum(_MOVE_WORDS.itemsize * lengths - 1, 0)
        return list(map(getitem, repeat(text), map(slice, begins.tolist(), ends.tolist())))

    def of(self, rows: NDArray[np.intp]) -> "Solutions":
        """Return the results for the levels at these indices."""
        verdicts, starts, lengths, moves = self.outcomes
        return Solutions(Outcomes(verdicts[rows], starts[rows], lengths[rows], moves), None, self.move_names)

    def __len__(self) -> int:
        return len(self.outcomes.verdicts)

    def __iter__(self) -> Iterator[Solution]:
        _, starts, lengths, moves = self.outcomes
        names = self.move_names[moves].tolist()
        routes = map(getitem, repeat(names), map(slice, starts.tolist(), (starts + lengths).tolist()))
        errors = [""] * len(self)
        for row, cause in self.errors.items():
            errors[row] = cause
        # `map` avoids running Python code for each row, which would take longer than solving a small level.
        return map(tuple.__new__, repeat(Solution), zip(self.statuses, routes, errors, strict=True))

    @overload
    def __getitem__(self, row: int) -> Solution: ...
    @overload
    def __getitem__(self, row: slice) -> list[Solution]: ...
    def __getitem__(self, row: int | slice) -> Solution | list[Solution]:
        if isinstance(row, slice):
            return [self[each] for each in range(len(self))[row]]
        verdicts, starts, lengths, moves = self.outcomes
        names = self.move_names[moves[starts[row] : starts[row] + lengths[row]]].tolist()
        return Solution(STATUSES[verdicts[row]], names, self.errors.get(row % len(self), ""))


def solve(
    fen: str | Mapping[str, Any],
    *,
    shortest: bool = False,
    budget: Budget = DEFAULT_BUDGET,
    rules: str | RuleSet = STANDARD,
) -> Solution:
    """Decide one level exactly, and return its `status` and the `moves` of a solution.

    Args:
        fen: The level, as a compoundFEN or a record of the live game. A malformed one raises `LevelError`.
        shortest: Whether the solution must have the fewest moves, which takes longer.
        budget: What the search may spend before it answers `unknown`.
        rules: Other rules, such as "portals" or your own "MODULE.NAME". Their search is a thousand times as slow.

    >>> solve("8/8/8/8/8/8/8/Kq6").moves
    ['a1b1']
    """
    if rules is STANDARD and not shortest and isinstance(fen, str):
        verdict, moves = lone_solver().solve_text(fen, budget.states)
        if verdict != INVALID:
            return Solution(STATUSES[verdict], [MOVE_NAMES[move] for move in moves])
    rules = find_rules(rules)
    board = parse_fen(level_text(fen), rules)
    return solve_boards(board[np.newaxis], shortest=shortest, budget=budget, rules=rules)[0]


def solve_many(
    fens: Iterable[Any],
    threads: int | None = None,
    *,
    shortest: bool = False,
    budget: Budget = DEFAULT_BUDGET,
    rules: str | RuleSet = STANDARD,
) -> Solutions:
    """Decide many levels, and return a solution for each, in order. The keywords are as for `solve`.

    Args:
        fens: Levels, records or a table. A malformed level keeps its place, with the status `invalid` and an `error`.
        threads: How many cores to use. By default it uses all.

    >>> [str(solution.status) for solution in solve_many(["8/8/8/8/8/8/8/Bq6", "junk"])]
    ['unsolvable', 'invalid']
    """
    if isinstance(fens, str):
        raise LevelError("solve_many takes a list of levels; for one level, use solve")
    texts = level_texts(fens)
    rules = find_rules(rules)
    if not rules.is_standard:
        boards, valid, errors = parse_fens(texts, rules)
        found = solve_boards(boards, threads, shortest=shortest, budget=budget, rules=rules)
        return Solutions(_with_invalid_rows(found.outcomes, valid), errors, found.move_names)
    errors = {}

    def solve_chunk(rows: slice) -> Outcomes:
        boards, valid, faults = parse_fens(texts[rows])
        found = solve_batch(boards, shortest, budget.states, budget.stored_states, budget.pairing_search)
        errors.update({rows.start + row: cause for row, cause in faults.items()})
        return _with_invalid_rows(found, valid) if faults else found

    slow = shortest or (len(texts) > _FEWEST_ROWS and is_squad(parse_fens(texts[:_FEWEST_ROWS]).boards).any())
    return Solutions(_in_chunks(solve_chunk, len(texts), bool(slow), threads), errors)


def solve_boards(
    boards: Boards,
    threads: int | None = None,
    *,
    shortest: bool = False,
    budget: Budget = DEFAULT_BUDGET,
    rules: RuleSet = STANDARD,
) -> Solutions:
    """Solve an [n, 64] array of boards, and return a solution for each. A malformed board raises `LevelError`."""
    if shortest:
        rules.require_standard("the search for the fewest moves")
    if rules == UNKNOWN_RULES:
        return _from_lines([(UNKNOWN, [])] * len(boards))
    if not rules.is_standard:
        most_positions = min(budget.states, budget.memory_mb * 2**20 // BYTES_A_POSITION)
        return _from_lines(search_boards(boards, rules, most_positions, threads))

    def solve_chunk(rows: slice) -> Outcomes:
        return solve_batch(checked(boards[rows]), shortest, budget.states, budget.stored_states, budget.pairing_search)

    slow = shortest or is_squad(checked(boards[:_FEWEST_ROWS])).any()
    return Solutions(_in_chunks(solve_chunk, len(boards), bool(slow), threads))


def quickest_known(board: Board, budget: Budget = DEFAULT_BUDGET) -> Solution:
    """Return a solution with the fewest moves. If that search runs out of budget, fall back to any solution."""
    shortest = solve_boards(board[np.newaxis], shortest=True, budget=budget)[0]
    return solve_boards(board[np.newaxis], budget=budget)[0] if shortest.status == Status.UNKNOWN else shortest


def _from_lines(results: list[tuple[int, list[str]]]) -> Solutions:
    """Pack the general search's verdicts and lines of moves into `Solutions`."""
    verdicts = np.array([verdict for verdict, _ in results], np.uint8)
    lengths = np.array([len(line) for _, line in results], np.int64)
    names, moves = np.unique(np.array([move for _, line in results for move in line], object), return_inverse=True)
    return Solutions(Outcomes(verdicts, lengths.cumsum() - lengths, lengths, moves.astype(np.uint16)), None, names)


def _with_invalid_rows(found: Outcomes, valid: Flags) -> Outcomes:
    starts, lengths = np.zeros((2, len(valid)), np.int64)
    rows = Outcomes(np.full(len(valid), INVALID, np.uint8), starts, lengths, found.moves)
    rows.verdicts[valid] = found.verdicts
    rows.starts[valid] = found.starts
    rows.lengths[valid] = found.lengths
    return rows


def _in_chunks(solve_chunk: Callable[[slice], Outcomes], rows: int, slow: bool, threads: int | None) -> Outcomes:
    """Run `solve_chunk` over all rows on several threads, and join the results. `slow` levels get smaller chunks."""
    even_share = math.ceil(rows / thread_count(threads))
    chunk_rows = _FEWEST_ROWS if slow else min(max(even_share, _FEWEST_ROWS), _MOST_ROWS)
    chunks = map_chunks(solve_chunk, rows, chunk_rows, threads)
    offsets = accumulate((len(chunk.moves) for chunk in chunks), initial=0)
    shifted = [chunk._replace(starts=chunk.starts + at) for chunk, at in zip(chunks, offsets, strict=False)]
    return Outcomes(*map(np.concatenate, zip(*shifted, strict=True)))
