"""Solves a batch of boards under other rules than the standard ones, on all the cores.

The search is plain Python, which runs on one core at a time. So the work goes to processes, and not to threads.
"""

from functools import partial

from ...errors import RulesError
from ...runtime.parallel import chunks_of, thread_count
from ...runtime.source_code import files_digest, reachable_files
from ..board import Boards, checked
from ..fen import to_fen
from ..rules import grid_of
from ..variants.rule_set import RuleSet
from ..variants.search import LevelSearchError, Line, search_levels

BYTES_A_POSITION = 400

_CHUNK_LEVELS = 20  # a few levels take most of the time, so small chunks keep every core busy
_FEWEST_FOR_PROCESSES = 200  # fewer take less time than processes do to start


def search_boards(boards: Boards, rules: RuleSet, most_positions: int, threads: int | None) -> list[tuple[int, Line]]:
    """Return a verdict and a winning line for each board. If the rules fail, raise `RulesError` and name the level."""
    search = partial(search_levels, rules.load(), most_positions=most_positions)
    grids = list(map(grid_of, checked(boards, may_be_special=True)))
    workers = thread_count(threads) if len(grids) >= _FEWEST_FOR_PROCESSES else 1
    try:
        if workers == 1:
            return search(grids)

        from ...runtime.processes import map_in_processes

        chunks = [grids[rows] for rows in chunks_of(len(grids), _CHUNK_LEVELS)]
        return [result for part in map_in_processes(search, chunks, workers, code_of(rules)) for result in part]
    except LevelSearchError as error:
        fault, grid = error.args
        fen = to_fen(boards[grids.index(grid)])
        raise RulesError(f"the rules {rules.name} {fault}\nThe level is {fen}") from error


def code_of(rules: RuleSet) -> str:
    """Return a hash of the source of a user's rules, and of the user's modules that they import."""
    return files_digest(reachable_files([rules.own_module])) if rules.own_module else ""
