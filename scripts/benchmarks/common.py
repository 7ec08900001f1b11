"""What the benchmarks share. Each prints a Markdown table; run them on an otherwise idle machine."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

import psutil

from echochess import Budget
from echochess.data.labelling import Labeller
from echochess.data.levels import Levels
from echochess.game import presets
from echochess.game.generator import Generator

FRESH_SEED = 2**32 + 2  # used by nothing else: no training run or design choice has seen these levels


def fresh_levels(count: int, preset: str | Generator = "endless") -> Levels:
    generator = presets.preset(preset) if isinstance(preset, str) else preset
    shards = Labeller(Budget(states=200_000) if generator.squad_share else Budget()).draw(generator, count, FRESH_SEED)
    return Levels.concatenate(shard.labelled() for shard in shards)


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


class Cost(NamedTuple):
    seconds: float
    megabytes: float  # peak resident memory, which counts a shared page once for each process


def cost_of(*arguments: object, cwd: str | None = None, **environment: str) -> Cost:
    """Run `python -m ARGUMENTS`, and sample the memory of all its processes together (Linux)."""
    command = [sys.executable, "-m", *map(str, arguments)]
    started = time.perf_counter()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    peak = 0
    with psutil.Popen(command, cwd=cwd, env=os.environ | environment, **quiet) as process:
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                peak = max(peak, sum(each.memory_info().rss for each in [process, *process.children(recursive=True)]))
            time.sleep(0.05)
    if process.returncode:
        sys.exit(f"failed: {' '.join(command)}")
    return Cost(time.perf_counter() - started, peak / 2**20)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"\n| {' | '.join(header)} |\n|{' --- |' * len(header)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
