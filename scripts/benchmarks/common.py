"""What the benchmarks share. Each prints a Markdown table; run them on an otherwise idle machine."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from echochess.data.labelling import Labeller, budget_for
from echochess.data.levels import Levels
from echochess.game import presets
from echochess.game.generator import Generator

FRESH_SEED = 2**32 + 2  # used by nothing else: no training run or design choice has seen these levels


def fresh_levels(count: int, preset: str | Generator = "endless") -> Levels:
    generator = presets.preset(preset) if isinstance(preset, str) else preset
    return Levels.concatenate(
        Labeller(budget_for(generator.squad_share, states=200_000)).generate(generator, count, FRESH_SEED)
    )


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


class Cost(NamedTuple):
    seconds: float
    megabytes: float  # peak resident memory


def cost_of(*arguments: object, cwd: str | None = None, **environment: str) -> Cost:
    """Run `python -m ARGUMENTS` in a process of its own (Linux)."""
    command = [sys.executable, "-m", *map(str, arguments)]
    started = time.perf_counter()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, cwd=cwd, env=os.environ | environment, **quiet) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {' '.join(command)}")
    return Cost(time.perf_counter() - started, usage.ru_maxrss / 1024)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"\n| {' | '.join(header)} |\n|{' --- |' * len(header)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
