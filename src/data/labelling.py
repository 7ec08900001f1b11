"""Labels many levels with the solver, in resumable shards, on this machine's cores or on a Dask cluster."""

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain, islice
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from ..errors import DataError
from ..game.board import Boards, Flags, checked, is_squad
from ..game.generator import LevelSource
from ..game.solver.api import DEFAULT_BUDGET, Budget, solve_boards
from ..game.solver.general import code_of
from ..game.solver.labels import solvable_and_decided
from ..game.variants.rule_set import STANDARD, RuleSet
from ..runtime.files import digest
from ..runtime.parallel import chunks_of, map_chunks, prefetched, thread_count
from ..runtime.processes import connected_cluster
from ..runtime.progress import progress_bar
from .levels import Levels
from .shards import NO_STORE, ShardStore, code_digest

SHARD_LEVELS = 25_000
_SLOW_SHARD_LEVELS = 1000  # under other rules
MAX_GENERATED = 10**9
_MOST_A_ROUND = 1000 * SHARD_LEVELS
_PART = SHARD_LEVELS // 8  # for one thread at a time
_SLOW_PART = 64
_MANY_SQUADS = 0.2
_FEWEST_TRIES = 1000
_SQUAD_STATES_TO_MEASURE = 20_000
_SQUAD_STATES_TO_TRAIN = 2000


def budget_to_measure(squad_share: float, budget: Budget = DEFAULT_BUDGET) -> Budget:
    """Return the solver's budget for labelling evaluation data. `squad_share` of it has several white pieces.

    The slowest of those levels are the likeliest false positives, so skipping them would understate the FPR.
    Their state limit is lowered because the fallback, the pairing search, decides nearly all of them far sooner.
    """
    return replace(budget, states=min(budget.states, _SQUAD_STATES_TO_MEASURE)) if squad_share else budget


def budget_to_train(squad_share: float, budget: Budget = DEFAULT_BUDGET) -> Budget:
    """Return the solver's budget for labelling training data, where slow levels can simply be skipped.

    The budget is cut if any levels have several white pieces (`squad_share` > 0), as a few would take most of the time.
    """
    if not squad_share:
        return budget
    return replace(budget, states=min(budget.states, _SQUAD_STATES_TO_TRAIN), pairing_search=False)


class Shard(NamedTuple):
    """A batch of boards, with whether the solver decided each one and whether it is solvable."""

    boards: Boards
    solvable: Flags
    decided: Flags

    @classmethod
    def joined(cls, shards: Iterable["Shard"]) -> "Shard":
        """Concatenate one or more shards."""
        return cls(*map(np.concatenate, zip(*shards, strict=True)))

    def labelled(self) -> Levels:
        """Return the boards and labels of the levels that the solver decided, dropping those that ran out of budget."""
        return Levels(self.boards, self.solvable)[self.decided]


_Source: TypeAlias = Callable[[slice], Boards]
_Job: TypeAlias = tuple[str, _Source, int]  # what identifies some boards, how to get them, and their number


@dataclass
class Labeller:
    """Labels levels with the solver. The labels depend on the rules and the budget, not on the threads or cluster."""

    budget: Budget = DEFAULT_BUDGET
    threads: int | None = field(default=None, compare=False)
    cluster: str | None = field(default=None, compare=False)  # a Dask scheduler's address, or "local:N" for N workers
    shards: ShardStore = field(default=NO_STORE, compare=False)  # keeps finished work, so that a killed job resumes
    unknown: int = field(default=0, compare=False)  # how many levels have run out of budget so far
    rules: RuleSet = STANDARD

    @property
    def shard_levels(self) -> int:
        """How many levels are solved, and saved, at a time."""
        return SHARD_LEVELS if self.rules.is_standard else _SLOW_SHARD_LEVELS

    def generate(self, generator: LevelSource, count: int, seed: int) -> Iterator[Levels]:
        """Generate and label `count` levels, in batches. A level that the solver can't decide is replaced."""
        if count > MAX_GENERATED:
            raise DataError(
                f"{count:,} levels would fill about {count * 70 / 2**30:,.0f} GB; the limit is {MAX_GENERATED:,}"
            )
        # The pairing search would decide a few more squads, and so change which levels a seed gives.
        budget = replace(self.budget, pairing_search=False)
        drawn = kept = 0
        with (
            connected_cluster(self.cluster if count else None) as client,
            progress_bar("generating", count, " levels") as bar,
        ):
            while kept < count:
                if kept == 0 and drawn >= _FEWEST_TRIES:
                    raise DataError(f"the solver decided none of {drawn:,} levels; raise its budget of states")
                stop = drawn + min(count - kept, _MOST_A_ROUND)
                for shard in self._run(self._drawing(generator, seed, drawn, stop), budget, client):
                    levels = shard.labelled()
                    kept += len(levels)
                    bar.update(len(levels))
                    yield levels
                drawn = stop

    def draw(self, source: LevelSource, count: int, seed: int) -> Generator[Shard, None, None]:
        """Generate and solve `count` levels, and yield them all, decided or not, in shards of `shard_levels`."""
        jobs = self._drawing(source, seed, 0, count)
        if count and (self.cluster or not self.rules.is_standard):
            with connected_cluster(self.cluster) as client:
                yield from self._run(jobs, self.budget, client, may_decide_more=True)
            return
        # The threads work on into the next shard, so none is idle while the caller looks at this one.
        threads = thread_count(self.threads)
        size = _SLOW_PART if source.squad_share > _MANY_SQUADS else _PART
        by_shard = [
            [partial(_solve_part, boards_of, self.budget, True, part) for part in chunks_of(rows, size)]
            for _, boards_of, rows in jobs
        ]
        ahead = max(SHARD_LEVELS // size // 2, 2 * threads)
        with closing(prefetched(chain.from_iterable(by_shard), ahead, threads)) as solved:
            for tasks in by_shard:
                yield Shard.joined(islice(solved, len(tasks)))

    def label(self, boards: Boards) -> Shard:
        """Solve the boards, and return them in order with the solver's verdicts."""
        pieces = [boards[rows] for rows in chunks_of(len(boards), self.shard_levels)]
        jobs: list[_Job] = [(digest(piece), partial(_rows_of, piece), len(piece)) for piece in pieces]
        shards = []
        with connected_cluster(self.cluster) as client, progress_bar("solving", len(boards), " levels") as bar:
            for shard in self._run(jobs, self.budget, client):
                bar.update(len(shard.boards))
                shards.append(shard)
        return Shard.joined(shards)

    def _run(self, jobs: Sequence[_Job], budget: Budget, client: Any, may_decide_more: bool = False) -> Iterator[Shard]:
        solving = (self.rules, budget, may_decide_more)
        code = code_of(self.rules)
        tasks = [(digest(key, code, *solving), partial(_solve_shard, of, rows, *solving)) for key, of, rows in jobs]
        for shard in self.shards.run(tasks, Shard, client, self.threads):
            self.unknown += int(np.count_nonzero(~shard.decided))
            yield shard

    def _drawing(self, source: LevelSource, seed: int, start: int, stop: int) -> list[_Job]:
        code = code_digest(type(source).__module__)
        spans = [(min(self.shard_levels, stop - at), at) for at in range(start, stop, self.shard_levels)]
        return [
            (digest(source, code, rows, seed, at), partial(_generated, source, seed, at), rows) for rows, at in spans
        ]


def _solve_shard(
    boards_of: _Source, rows: int, rules: RuleSet, budget: Budget, may_decide_more: bool, threads: int | None
) -> Shard:
    if not rules.is_standard:
        boards = boards_of(slice(0, rows))
        solutions = solve_boards(boards, threads, budget=budget, rules=rules)
        return Shard(boards, solutions.solvable, solutions.decided)
    is_slow = is_squad(boards_of(slice(0, min(rows, _SLOW_PART)))).sum() > _SLOW_PART * _MANY_SQUADS
    solve = partial(_solve_part, boards_of, budget, may_decide_more)
    return Shard.joined(map_chunks(solve, rows, _SLOW_PART if is_slow else _PART, threads))


def _solve_part(boards_of: _Source, budget: Budget, may_decide_more: bool, part: slice) -> Shard:
    boards = boards_of(part)
    return Shard(boards, *solvable_and_decided(boards, budget, 1, may_decide_more))


def _rows_of(boards: Boards, rows: slice) -> Boards:
    return checked(boards[rows], may_be_special=True)


def _generated(generator: LevelSource, seed: int, start: int, rows: slice) -> Boards:
    return generator.generate(rows.stop - rows.start, seed, start + rows.start)
