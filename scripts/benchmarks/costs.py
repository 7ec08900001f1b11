"""Wall time and peak memory of whole commands, each in a fresh process. Name some groups, or get all."""

import sys
import tempfile
from collections.abc import Iterator

from common import Cost, cost_of, print_table


def compiling(folder: str) -> Iterator[tuple[str, Cost]]:
    command = ("train", "+experiment=smoke", "cache.enabled=false")
    yield (
        "`+experiment=smoke`, with no kernel compiled",
        cost_of(*command, cwd=folder, NUMBA_CACHE_DIR=f"{folder}/cache"),
    )
    yield "`+experiment=smoke`", cost_of(*command, cwd=folder, NUMBA_CACHE_DIR=f"{folder}/cache")


def training(folder: str) -> Iterator[tuple[str, Cost]]:
    for arguments in (["+experiment=xgb_oversample"], ["+experiment=post"]):
        with tempfile.TemporaryDirectory() as empty:  # so each also pays for a new MLflow store
            yield f"`{' '.join(['python -m train', *arguments])}`", cost_of("train", *arguments, cwd=empty)


def reuse(folder: str) -> Iterator[tuple[str, Cost]]:
    with tempfile.TemporaryDirectory() as empty:
        for arguments in ([], ["voting=mean_score"], ["model=[rf,xgb,cnn]"]):
            name = f"Then with `{arguments[0]}`" if arguments else "`python -m train`"
            yield name, cost_of("train", *arguments, cwd=empty)


def scaling(folder: str) -> Iterator[tuple[str, Cost]]:
    for levels in (50_000, 500_000):
        arguments = (
            "+experiment=xgb_oversample",
            f"data.levels={levels}",
            f"output_dir={levels}",
            "cache.enabled=false",
        )
        yield f"`xgb_oversample` on {levels:,} levels", cost_of("train", *arguments, cwd=folder)
    for levels in (100_000, 1_000_000):
        for command in (
            ("generate", "--count", levels, "--out", "levels.csv"),
            ("solve", "levels.csv"),
            ("predict", "levels.csv", "--bundle", "50000/bundle.zip"),
        ):
            yield (f"`echochess {command[0]}`, {levels:,} levels", cost_of("echochess.cli", *command, cwd=folder))


def main() -> None:
    groups = {group.__name__: group for group in (compiling, training, reuse, scaling)}
    with tempfile.TemporaryDirectory() as folder:
        cost_of("train", "+experiment=smoke", cwd=folder)  # compiles the kernels
        rows = (
            [name, f"{cost.seconds:.1f} s", f"{cost.megabytes:,.0f} MB"]
            for group in sys.argv[1:] or groups
            for name, cost in groups[group](folder)
        )
        print_table(["Command", "Time", "Peak memory"], rows)


if __name__ == "__main__":
    main()
