"""Commands that need only the solver: generate, solve, audit and show."""

import math
from argparse import Namespace
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from ..data.labelling import Labeller
from ..data.reader import FEN_COLUMN, LABEL_COLUMN, Rows, label_fault, parse_label
from ..data.writer import Chunk
from ..errors import ConfigError
from ..files import write_bytes
from ..game import drawing
from ..game.difficulty import difficulty
from ..game.fen import parse_fen, parse_fens, to_fens, to_standard_fen
from ..game.generator import PRESETS
from ..game.solver import api
from ..game.solver.api import Budget, Solution
from ..game.solver.verdict import Status
from ..progress import say
from .tables import Faults, read, write

_LABEL_OF = {Status.SOLVABLE: True, Status.UNSOLVABLE: False}


def _budget(options: Namespace) -> Budget:
    return Budget(options.states, options.memory_mb)


def generate(options: Namespace) -> None:
    generator = replace(PRESETS[options.preset], piece=options.piece, square=options.square)
    shards = options.out and options.out.parent / f".{options.out.name}.shards"
    labeller = Labeller(_budget(options), options.threads, options.cluster, shards)
    batches = labeller.generate(generator, options.count, options.seed)
    write(options, (FEN_COLUMN, LABEL_COLUMN), ((to_fens(batch.boards), batch.labels.tolist()) for batch in batches))
    labeller.forget()
    if labeller.unknown:
        say(f"{labeller.unknown:,} levels ran out of search budget, and were replaced by later ones.")


def _solved(rows: Rows, options: Namespace, faults: Faults, shortest: bool = False) -> list[Solution]:
    solutions = list(api.solve_many(rows.fens, options.threads, shortest=shortest, budget=_budget(options)))
    for line, solution in zip(rows.lines, solutions, strict=True):
        if solution.error:
            faults.add(line, solution.error)
    return solutions


def _difficulties(rows: Rows, options: Namespace) -> list[float | None]:
    boards, valid, _ = parse_fens(rows.fens)
    solutions = api.solve_boards(boards, options.threads, budget=_budget(options))
    rated = iter(difficulty(boards, solutions, threads=options.threads).bits.round(4).tolist())
    return [None if math.isnan(bits := next(rated) if usable else math.nan) else bits for usable in valid]


def solve(options: Namespace) -> None:
    faults, counts = Faults(), Counter[str]()

    def chunks() -> Iterator[Chunk]:
        for rows in read(options):
            statuses, moves, _ = zip(*_solved(rows, options, faults, options.shortest), strict=True)
            counts.update(statuses)
            extra = [_difficulties(rows, options)] if options.difficulty else []
            yield rows.fens, statuses, list(map(" ".join, moves)), *extra

    write(options, (FEN_COLUMN, "status", "moves", *["difficulty"] * options.difficulty), chunks())
    faults.close()
    say(", ".join(f"{counts[status]:,} {status}" for status in Status))


def audit(options: Namespace) -> None:
    faults, counts = Faults(), Counter[bool | None]()

    def checked(line: int, fen: str, text: str | None, solution: Solution) -> tuple[str, str, str, bool | None, str]:
        label, verdict = parse_label(text), _LABEL_OF.get(solution.status)
        if label is None and not solution.error:
            faults.add(line, label_fault(text))
        agrees = None if label is None or verdict is None else label == verdict
        counts[agrees] += 1
        if label is None:
            return fen, text or "", Status.INVALID, None, ""
        return fen, str(label), solution.status, agrees, " ".join(solution.moves) if agrees is False else ""

    def chunks() -> Iterator[Chunk]:
        for rows in read(options, "required"):
            yield list(zip(*map(checked, *rows, _solved(rows, options, faults)), strict=True))

    write(options, (FEN_COLUMN, "label", "status", "agrees", "moves"), chunks())
    faults.close()
    say(f"{counts[True]:,} labels agree, {counts[False]:,} disagree, and {counts[None]:,} could not be checked")


def show(options: Namespace) -> None:
    fen, painters = (
        " ".join(options.fen),
        {".png": drawing.board_png, ".svg": lambda *level: drawing.board_svg(*level).encode()},
    )
    if options.out and options.out.suffix.lower() not in painters:
        raise ConfigError(f"--out must end in .png or .svg, unlike {options.out}")
    board = parse_fen(fen)
    print(f"{drawing.board_text(board)}\n\nStandard FEN: {to_standard_fen(board)}")
    if not (options.solution or options.out):
        return
    solution = api.solve(fen, shortest=True)
    if solution.status == Status.UNKNOWN:
        solution = api.solve(fen)
    print(f"{solution.status.capitalize()}{': ' if solution.moves else ''}{' '.join(solution.moves)}")
    if options.out:
        write_bytes(options.out, painters[options.out.suffix.lower()](board, solution.moves))
        say(f"Wrote {options.out}")
