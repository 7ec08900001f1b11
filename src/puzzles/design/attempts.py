"""Runs numbered level design searches. A seed and a search number always give the same level, on any thread."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...game.board import Board, Boards
from ...game.difficulty.exact import measure, new_tally
from ...game.difficulty.squads import new_squad_tally
from ...game.fen import to_fens
from ...game.kernels.bits import Bitboard, Words
from ...game.solver.api import solve_boards
from ...runtime.parallel import checkpoint, map_chunks
from .annealing import Kinds, anneal, new_annealing_state
from .brief import Brief, Goal
from .lengths import new_shortest_search, new_trail

_WORK = 700_000  # states for one search, at an effort of 1: about 0.15 s
_TIDYING = 3  # the tidying phase gets this many times the work that the first phase left over
_STRETCH = 100_000  # states searched between checks for cancellation


class Design(NamedTuple):
    """A designed level with its exact measures, and a solution with the fewest moves."""

    fen: str
    difficulty: float  # in bits
    solutions: int
    moves: list[str]
    careful_bits: float


class SearchResults(NamedTuple):
    """The best board from each design search, and its distance from the requirements (0 if it meets them)."""

    boards: Boards
    distances: NDArray[np.float64]


def attempt(brief: Brief, seed: int, start: int, count: int, threads: int | None = None) -> SearchResults:
    """Run `count` design searches for a level that meets `brief`, numbered from `start`. Return their best boards."""
    found = SearchResults(np.empty((count, 64), np.uint8), np.full(count, np.inf))
    goal, looser_goal = brief.goal, brief.looser_goal
    is_varied = brief.tidy and brief.white_pieces == 1
    regions = brief.regions
    kinds = np.array(brief.kind_codes, np.uint8)

    def search(rows: slice) -> None:
        row = rows.start
        # The bits and `unique` are mixed into the seed, so that one seed gives unrelated levels for different briefs.
        entropy = np.random.SeedSequence([seed, round(100 * brief.bits), int(brief.unique), start + row])
        random = entropy.generate_state(1, np.uint64).astype(np.uint64)
        region = np.uint64(regions[int(random[0]) % len(regions)].squares)
        # Draw the kind that is captured last. Otherwise most levels that have a pawn would end by taking it.
        endings = np.unique(kinds)
        last_kind = int(endings[int(random[0] >> np.uint64(32)) % len(endings)]) if is_varied else -1
        for each in (goal, looser_goal):
            distance, nearest = _nearest(
                each._replace(last_kind=last_kind), region, kinds, random, _WORK * brief.effort
            )
            if distance < found.distances[row]:
                found.distances[row] = distance
                found.boards[row] = nearest
            if distance == 0:
                break

    map_chunks(search, count, 1, threads)
    return found


def _nearest(goal: Goal, region: Bitboard, kinds: Kinds, random: Words, work: int) -> tuple[float, Board]:
    search = new_annealing_state(goal, region, kinds, random)
    is_squad = goal.white_pieces > 1
    memory = (
        new_tally(0 if is_squad else goal.states),
        new_trail(),
        new_squad_tally(goal.states) if is_squad else None,
        new_shortest_search(goal.states) if is_squad and (goal.fewest_moves or goal.is_tidy) else None,
    )
    # Tidiness takes a measure for each piece and wall, so it is left until all the other wishes have been met.
    steps = [goal._replace(is_tidy=False, last_kind=-1), goal] if goal.is_tidy else [goal]
    for step in steps:
        distance = search.distances[:] = np.inf
        while work > 0 and distance > 0:
            checkpoint()
            distance, spent = anneal(search, step, region, kinds, min(work, _STRETCH), *memory)
            work -= spent
        if distance > 0:
            break
        work = _TIDYING * max(work, _WORK // 2)
    return distance, search.nearest


def finished(boards: Boards, brief: Brief, threads: int | None = None) -> Iterator[Design | None]:
    """Measure and solve each board, and yield it as a `Design`, or yield None if no shortest solution is found."""
    measures = measure(boards, brief.looser_goal.states, threads)
    solutions = solve_boards(boards, threads, shortest=True)
    for fen, solution, bits, careful_bits, ways, _ in zip(to_fens(boards), solutions, *measures, strict=True):
        yield Design(fen, float(bits), int(ways), solution.moves, float(careful_bits)) if solution.moves else None
