"""Small examples that between them call every kernel, so that each is compiled before it is needed.

Compiling a kernel takes seconds. Kernels that share helpers are in one example, since each process compiles a helper
only once.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pkgutil import resolve_name

import numpy as np

from .bundle.forest import Forest
from .data.lookalikes import Lookalikes
from .data.test_sets.other_kinds import other_kinds
from .ensemble.prefilter import prefilter
from .features.portals import portal_features
from .features.sets import feature_set
from .features.views import VIEWS
from .game.board import Boards
from .game.captures import after_captures, chess_moves, open_captures
from .game.difficulty.exact import measure
from .game.difficulty.sampled import may_lie_between, sample_bits
from .game.fen import parse_fen, parse_fens, to_fens
from .game.generator import Generator
from .game.solver.api import Budget, solve_boards
from .game.solver.labels import solvable_and_decided
from .game.symmetry import family_keys, has_near_copy
from .puzzles.design.batches import Designer
from .puzzles.design.brief import Brief
from .runtime.parallel import thread_count
from .runtime.plugins import plugins
from .runtime.processes import Call, run_in_processes

_LONE_PIECE = "8/8/8/8/8/2n5/8/Rr2b3"
_SQUAD = "8/8/8/8/8/2n5/1q4r1/RN2b2r"


def compile_kernels(for_training: bool) -> None:
    """Compile the kernels side by side, in a process for each core. They are kept in numba's cache on disk."""
    examples: dict[str, Callable[[], None]] = {
        "the solver": _solving,
        "features": _features,
        "levels": _levels,
        "difficulty": _difficulty,
        "the test sets": _test_sets,  # these call the solver's kernels, so they come after them
    }
    if not for_training:
        examples |= {"squads' difficulty": _squad_difficulty, "play": _playing}
        for name, example in plugins("kernels").items():
            with suppress(ModuleNotFoundError):  # the small install for serving can't run the studies
                examples[name] = resolve_name(example)
        examples["design"] = _designing  # which calls many of the others
    calls = {name: Call(partial(_run, example), threads=1) for name, example in examples.items()}
    list(run_in_processes(calls, None, verb="Preparing the kernels for", workers=thread_count()))


def load_kernels_for_requests() -> None:
    """Load the kernels of the solver, of difficulty and of design into this process, as a server needs."""
    for example in (_solving, _difficulty, _squad_difficulty, _designing):
        example()


def _run(example: Callable[[], None], _data: None) -> None:
    example()


def _boards(fen: str) -> Boards:
    return np.array([parse_fen(fen)])


def _solving() -> None:
    solvable_and_decided(_boards(_LONE_PIECE), Budget())
    solve_boards(_boards(_SQUAD), budget=Budget(states=1))  # only a squad that uses up its budget is paired up


def _features() -> None:
    boards = _boards(_LONE_PIECE)
    prefilter(boards, "graph")
    table = feature_set("narrowed").table(boards)
    portal_features(boards)
    VIEWS["capture_graph"](boards)
    VIEWS["squares_in_the_graph"](boards)
    no_trees = Forest(np.zeros((0, 4), np.int32), np.zeros(0, np.int32), offset=0.0, is_logit=False)
    no_trees(table)


def _levels() -> None:
    boards = Generator().generate(2, seed=0)
    parse_fens(to_fens(boards))
    family_keys(boards)
    Lookalikes(boards).generate(1, seed=0)


def _test_sets() -> None:
    other_kinds()


def _difficulty(fen: str = _LONE_PIECE) -> None:
    measure(_boards(fen))
    sample_bits(_boards(fen), tolerance=1.0, seed=0, fewest_steps=0, steps_a_win=0)


def _squad_difficulty() -> None:
    _difficulty(_SQUAD)
    may_lie_between(parse_fen(_SQUAD), 0.0, 1.0)


def _designing() -> None:
    designer = Designer(threads=1)
    list(designer.levels(Brief(2, shape="4x4"), count=2, seed=0, apart=2))
    list(designer.levels(Brief(2, shape="4x4", white_pieces=2), count=1, seed=0))
    may_lie_between(parse_fen(_LONE_PIECE), 0.0, 1.0)


def _playing() -> None:
    boards = _boards(_LONE_PIECE)
    captures = open_captures(boards)
    after_captures(boards, captures)
    chess_moves(boards[0], captures.moves[:1])
    has_near_copy(boards[0], boards, apart=1)
