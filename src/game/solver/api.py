"""Solve levels given as text or as boards."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, overload

import numpy as np
from numpy.typing import NDArray

from ...errors import ConfigError, LevelError
from ...parallel import map_chunks
from ..board import SQUARE_NAMES, Boards, Flags, checked, is_squad
from ..fen import parse_fen, parse_fens
from .batch import Outcomes, solve_batch
from .frontier import BYTES_A_STATE
from .verdict import INVALID, SOLVABLE, STATUSES, UNKNOWN, Status

_MOVE_NAMES = [origin + target for origin in SQUARE_NAMES for target in SQUARE_NAMES]
_CHUNK_ROWS, _SLOW_CHUNK_ROWS = 2048, 64


@dataclass(frozen=True)
class Budget:
    """What the search of one level may spend before it answers `unknown`."""

    states: int = 1_000_000
    memory_mb: int = 256  # for each thread

    def __post_init__(self) -> None:
        if not (1 <= self.states < 2**60 and self.memory_mb >= 1):
            raise ConfigError("a search budget needs at least 1 state and 1 MB")

    @property
    def stored_states(self) -> int:
        return min(self.states, self.memory_mb * 2**20 // BYTES_A_STATE)


DEFAULT_BUDGET = Budget()


class Solution(NamedTuple):
    status: Status
    moves: list[str]  # such as ["c5e6", "e6d5"]; empty unless solvable
    error: str = ""  # why the level is invalid


class Solutions(Sequence[Solution]):
    """The results of a batch, in order. They are held as arrays, and become text when read."""

    def __init__(self, outcomes: Outcomes, errors: dict[int, str] | None = None) -> None:
        self.outcomes = outcomes
        self._errors = errors or {}

    @property
    def solvable(self) -> Flags:
        return np.asarray(self.outcomes.verdicts == SOLVABLE)

    @property
    def decided(self) -> Flags:
        return self.outcomes.verdicts < UNKNOWN

    def __len__(self) -> int:
        return len(self.outcomes.verdicts)

    @overload
    def __getitem__(self, row: int) -> Solution: ...
    @overload
    def __getitem__(self, row: slice) -> list[Solution]: ...
    def __getitem__(self, row: int | slice) -> Solution | list[Solution]:
        if isinstance(row, slice):
            return [self[each] for each in range(len(self))[row]]
        verdicts, starts, lengths, moves = self.outcomes
        names = [_MOVE_NAMES[move] for move in moves[starts[row] : starts[row] + lengths[row]].tolist()]
        return Solution(STATUSES[verdicts[row]], names, self._errors.get(row % len(self), ""))


def solve(fen: str, *, shortest: bool = False, budget: Budget = DEFAULT_BUDGET) -> Solution:
    """Solve one compoundFEN. A malformed one raises `LevelError`."""
    return solve_boards(parse_fen(fen)[np.newaxis], shortest=shortest, budget=budget)[0]


def solve_many(
    fens: Iterable[str], threads: int | None = None, *, shortest: bool = False, budget: Budget = DEFAULT_BUDGET
) -> Solutions:
    """Solve compoundFENs on `threads` cores (default: all). A malformed one keeps its place, as `invalid`."""
    if isinstance(fens, str):
        raise LevelError("solve_many takes a list of levels; for one level, use solve")
    boards, valid, errors = parse_fens(list(fens))
    found = solve_boards(boards, threads, shortest=shortest, budget=budget).outcomes
    starts, lengths = np.zeros((2, len(valid)), np.int64)
    rows = Outcomes(np.full(len(valid), INVALID, np.uint8), starts, lengths, found.moves)
    rows.verdicts[valid], rows.starts[valid], rows.lengths[valid] = (found.verdicts, found.starts, found.lengths)
    return Solutions(rows, errors)


def solve_boards(
    boards: Boards, threads: int | None = None, *, shortest: bool = False, budget: Budget = DEFAULT_BUDGET
) -> Solutions:
    def solve_chunk(rows: slice) -> Outcomes:
        return solve_batch(checked(boards[rows]), shortest, budget.states, budget.stored_states)

    slow = shortest or is_squad(boards[:_SLOW_CHUNK_ROWS]).any()  # small chunks then keep every core busy
    chunks = map_chunks(solve_chunk, len(boards), _SLOW_CHUNK_ROWS if slow else _CHUNK_ROWS, threads)
    offsets: NDArray[np.int64] = np.cumsum([0] + [len(chunk.moves) for chunk in chunks[:-1]])
    shifted = [chunk._replace(starts=chunk.starts + at) for chunk, at in zip(chunks, offsets, strict=True)]
    return Solutions(Outcomes(*map(np.concatenate, zip(*shifted, strict=True))))
