"""Commands that need only the solver: generate, solve and audit."""

from dataclasses import replace
from typing import Annotated

from typer import Option

from . import options as shared

_BYTES_A_LEVEL = 150  # its row, and its share of the shards that are kept until the file is whole


def generate(
    count: Annotated[int, Option(min=0, help="How many levels.")] = 1000,
    seed: Annotated[int, Option(min=0, help="The same seed gives the same levels.")] = 0,
    preset: Annotated[str, Option(help="endless, pawns, large, squads, or your own in conf/preset.")] = "endless",
    piece: shared.Piece = None,
    square: shared.Square = None,
    cluster: shared.Cluster = None,
    states: shared.States = shared.DEFAULT_STATES,
    memory_mb: shared.MemoryMb = shared.DEFAULT_MEMORY_MB,
    threads: shared.Threads = None,
    out: shared.Out = None,
) -> None:
    """Make solver-labelled levels."""
    from ..data.labelling import Labeller
    from ..data.reader import FEN_COLUMN, LABEL_COLUMN
    from ..data.shards import shard_folder
    from ..files import check_room
    from ..game import presets
    from ..game.fen import to_fens
    from ..game.solver.api import Budget
    from ..progress import say
    from .tables import write

    if out:
        check_room(out, count * _BYTES_A_LEVEL)
    generator = presets.preset(preset)
    generator = replace(generator, piece=piece or generator.piece, square=square or generator.square)
    labeller = Labeller(Budget(states, memory_mb), threads, cluster, shard_folder(out))
    batches = labeller.generate(generator, count, seed)
    write(out, (FEN_COLUMN, LABEL_COLUMN), ((to_fens(batch.boards), batch.labels.tolist()) for batch in batches))
    labeller.forget()
    if labeller.unknown:
        say(f"{labeller.unknown:,} levels ran out of search budget, and were replaced by later ones.")


def solve(
    file: shared.LevelFile,
    shortest: Annotated[bool, Option("--shortest", help="Find solutions with the fewest moves.")] = False,
    difficulty: Annotated[bool, Option("--difficulty", help="Add each level's bits and number of solutions.")] = False,
    exact_states: Annotated[
        int, Option(min=0, help="The budget for each exact difficulty. Past it, the bits are an estimate.")
    ] = 100_000,
    states: shared.States = shared.DEFAULT_STATES,
    memory_mb: shared.MemoryMb = shared.DEFAULT_MEMORY_MB,
    threads: shared.Threads = None,
    fen_column: shared.FenColumn = None,
    label_column: shared.LabelColumn = None,
    out: shared.Out = None,
) -> None:
    """Decide levels exactly."""
    from ..data.reader import FEN_COLUMN
    from ..game.solver.api import Budget
    from ..game.solver.verdict import Status
    from ..progress import say
    from .answering import RATING_COLUMNS, RowSolver
    from .tables import read, write

    solver = RowSolver(Budget(states, memory_mb), threads, exact_states)
    header = [FEN_COLUMN, "status", "moves", *(RATING_COLUMNS if difficulty else [])]
    chunks = read(file, fen_column, label_column, solver.faults)
    write(out, header, (solver.solved(rows, shortest, difficulty) for rows in chunks))
    say(", ".join(f"{solver.statuses[status]:,} {status}" for status in Status))
    if solver.estimates:
        say(f"Estimates, marked exact=False: {solver.estimates:,}. For one white piece, more --exact-states helps.")


def audit(
    file: shared.LevelFile,
    states: shared.States = shared.DEFAULT_STATES,
    memory_mb: shared.MemoryMb = shared.DEFAULT_MEMORY_MB,
    threads: shared.Threads = None,
    fen_column: shared.FenColumn = None,
    label_column: shared.LabelColumn = None,
    out: shared.Out = None,
) -> None:
    """Check a file's labels with the solver."""
    from ..data.reader import FEN_COLUMN
    from ..game.solver.api import Budget
    from ..progress import say
    from .answering import RowSolver
    from .tables import read, write

    solver = RowSolver(Budget(states, memory_mb), threads)
    chunks = map(solver.audited, read(file, fen_column, label_column, solver.faults, "required"))
    write(out, (FEN_COLUMN, "label", "status", "agrees", "moves"), chunks)
    counts = solver.agreements
    say(f"{counts[True]:,} labels agree, {counts[False]:,} disagree, and {counts[None]:,} could not be checked")
