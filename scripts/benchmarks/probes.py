"""The measurements of speedups.py that run inside a process. Each prints one number, and works at any release."""

import sys
import timeit
from pathlib import Path

import numpy as np

import echochess
from echochess.game.fen import to_fens
from echochess.game.generator import Generator
from echochess.game.solver.api import solve_boards


def best_of(repeats: int, work) -> float:
    work()
    return min(timeit.repeat(work, "gc.enable()", number=1, repeat=repeats))


def one() -> float:
    fens = Path("few.txt").read_text().splitlines()
    return 1e6 * best_of(5, lambda: [echochess.solve(fen) for fen in fens]) / len(fens)


def pick(bundle: str, band: str) -> float:
    model = echochess.load_bundle(bundle)

    def serve() -> None:
        picker = echochess.LevelPicker(model, seed=0)
        for _ in range(400):
            picker.pick(band=band or None)

    return 1e3 * best_of(3, serve) / 400


def predict_one(bundle: str) -> float:
    model = echochess.load_bundle(bundle)
    fens = Path("few.txt").read_text().splitlines()[:500]
    return 1e3 * best_of(5, lambda: [model.predict([fen]) for fen in fens]) / len(fens)


def quads() -> float:
    fens = to_fens(Generator({"quad": 1}).generate(2000, seed=0))
    return 1e6 * best_of(50, lambda: list(echochess.solve_many(fens, 1))) / len(fens)


def squads() -> float:
    return np.count_nonzero(~echochess.solve_many(Path("squads.txt").read_text().splitlines()).decided)


def cnn() -> float:
    """On two threads, which is where waiting for each other can go wrong."""
    from echochess.models.base import Examples, Task
    from echochess.models.cnn import ConvNet

    boards = Generator().generate(20_000, seed=0)
    examples = Examples(boards, np.zeros((len(boards), 1), np.float32), solve_boards(boards).solvable)
    task = Task(examples, examples, ("unused",), seed=0, threads=2, device="cpu")
    return best_of(1, lambda: ConvNet(epochs=2, batch_size=128).fit(task))


if __name__ == "__main__":
    print(globals()[sys.argv[1]](*sys.argv[2:]))
