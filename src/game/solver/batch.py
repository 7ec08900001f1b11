"""Runs the solver's searches over a batch of boards, and expands the captures they find into chess moves."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..board import Boards, is_squad
from ..kernels.bits import Words, count
from ..kernels.jit import helper, kernel
from ..kernels.position import Position, play, position_of
from .best_first.search import BestFirstSearch, new_best_first_search, solve_best_first
from .pairing import PairingSearch, new_pairing_search, solve_by_pairing
from .routes import MAX_MOVES, Moves, ends_of, write_route
from .solo import SoloSearch, solve_solo
from .verdict import SOLVABLE, UNKNOWN, UNSOLVABLE
from .workspace import workspace

_STATES_A_PAIRING_STEP = 20  # so that the pairing search takes less time than the best-first one


class Outcomes(NamedTuple):
    """The verdicts and moves of a batch. Level i's solution is `moves[starts[i] : starts[i] + lengths[i]]`."""

    verdicts: NDArray[np.uint8]
    starts: NDArray[np.int64]
    lengths: NDArray[np.int64]
    moves: Moves


def solve_batch(boards: Boards, shortest: bool, max_states: int, stored_states: int, pairing_search: bool) -> Outcomes:
    """Solve a batch of boards on the calling thread, and return their verdicts and moves.

    `max_states` limits the search for levels with one white piece. `stored_states` limits the best-first search, which
    handles several white pieces and shortest solutions.
    """
    rows = len(boards)
    # Room for the worst case. Only the pages that get written take memory.
    room = np.empty(rows * MAX_MOVES + 64, np.uint16)
    found = Outcomes(np.full(rows, UNKNOWN, np.uint8), np.zeros(rows, np.int64), np.zeros(rows, np.int64), room)
    work = workspace()
    plan = work.plan
    layers = work.layers
    used = solve_lone_pieces(boards, work.first_number(rows), max_states, work.search, plan, layers, found)
    undecided = np.flatnonzero(found.verdicts == UNKNOWN)
    squads = undecided[is_squad(boards[undecided])]
    if len(squads) or shortest:
        search = new_best_first_search(stored_states)
        used = _search_squads_or_shortest(boards, squads, False, search, plan, layers, found, used)
        squads = squads[found.verdicts[squads] == UNKNOWN]
        if pairing_search and len(squads):
            steps = stored_states // _STATES_A_PAIRING_STEP
            used = _pair_up_squads(boards, squads, steps, new_pairing_search(), plan, layers, found, used)
        if shortest:  # deciding comes first, because A* is slow to give up on an unsolvable level
            solvable = np.flatnonzero(found.verdicts == SOLVABLE)
            used = _search_squads_or_shortest(boards, solvable, True, search, plan, layers, found, 0)
    return found._replace(moves=room[:used].copy())


@kernel
def solve_lone_pieces(
    boards: Boards, first_number: int, max_states: int, search: SoloSearch, plan: Moves, layers: Words, found: Outcomes
) -> int:
    """Solve the boards that have one white piece, writing the results into `found`. Return the total moves written."""
    used = 0
    for row in range(len(boards)):
        level = position_of(boards[row])
        if not level.black:
            found.verdicts[row] = UNSOLVABLE
        elif count(level.white) == 1:
            found.verdicts[row], _ = solve_solo(level, first_number + row, max_states, search)
            if found.verdicts[row] == SOLVABLE:
                captures = count(level.black)
                for step in range(captures):
                    plan[captures - 1 - step] = 64 * search.order[step] + search.order[step + 1]
                used = _spell_out(level, plan[:captures], layers, found, row, used)
    return used


@kernel
def _search_squads_or_shortest(
    boards: Boards,
    rows: NDArray[np.intp],
    shortest: bool,
    search: BestFirstSearch,
    plan: Moves,
    layers: Words,
    found: Outcomes,
    used: int,
) -> int:
    for row in rows:
        level = position_of(boards[row])
        found.verdicts[row], length = solve_best_first(level, shortest, search, plan)
        used = _spell_out(level, plan[:length], layers, found, row, used)
    return used


@kernel
def _pair_up_squads(
    boards: Boards,
    rows: NDArray[np.intp],
    steps: int,
    search: PairingSearch,
    plan: Moves,
    layers: Words,
    found: Outcomes,
    used: int,
) -> int:
    for row in rows:
        level = position_of(boards[row])
        found.verdicts[row], length = solve_by_pairing(level, steps, search, plan)
        used = _spell_out(level, plan[:length], layers, found, row, used)
    return used


@helper
def _spell_out(position: Position, plan: Moves, layers: Words, found: Outcomes, row: int, used: int) -> int:
    """Expand `plan` (stored last step first) into chess moves at `found.moves[used:]`. Return the new `used`."""
    start = used
    for step in range(len(plan) - 1, -1, -1):
        origin, target = ends_of(plan[step])
        used += write_route(position, origin, target, layers, found.moves[used:])
        position = play(position, origin, target)
        if used - start > MAX_MOVES:
            found.verdicts[row] = UNKNOWN
            used = start
            break
    found.starts[row] = start
    found.lengths[row] = used - start
    return used
