"""Times what users run, here and at an earlier commit, side by side. Name some rows, or get all."""

import argparse
import contextlib
import io
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from common import FRESH_SEED, Cost, cost_of, print_table

from echochess.game import presets
from echochess.game.fen import to_fens

ROOT = Path(__file__).parents[2]
MILLION = 1_000_000


class Version(NamedTuple):
    """A copy of the project, which its own processes import."""

    code: Path
    shared: Path  # level files, and the earlier commit's bundles

    @classmethod
    def unpacked(cls, commit: str, code: Path, shared: Path) -> "Version":
        archive = subprocess.check_output(["git", "archive", commit, "src", "conf", "train.py"], cwd=ROOT)
        with tarfile.open(fileobj=io.BytesIO(archive)) as files:
            files.extractall(code, filter="data")
        (code / "src").rename(code / "echochess")
        (code / "conf").rename(code / "echochess/conf")
        return cls(code, shared)

    def run(self, *arguments: object) -> Cost:
        """In an empty folder, so that nothing is cached."""
        with tempfile.TemporaryDirectory() as empty:
            return cost_of(*arguments, cwd=empty, PYTHONPATH=str(self.code), PYTHONDONTWRITEBYTECODE="")

    def probe(self, name: str, *arguments: object) -> float:
        script = Path(__file__).with_name("probes.py")
        command = ["env", f"PYTHONPATH={self.code}", sys.executable, script, name, *map(str, arguments)]
        return float(subprocess.check_output(command, cwd=self.shared, stderr=subprocess.DEVNULL))

    def train(self, name: str, *overrides: str) -> float:
        """The first version to run this leaves its bundle under `name`, for both to use."""
        kept = self.shared / name
        return self.run("train", *overrides, f"output_dir={self.code / name if kept.exists() else kept}").seconds

    def bundle(self, name: str, *overrides: str) -> Path:
        if not (self.shared / name).exists():
            self.train(name, *overrides)
        return self.shared / name / "bundle.zip"


@contextlib.contextmanager
def two_busy_processes() -> Iterator[None]:
    processes = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(2)]
    try:
        yield
    finally:
        for process in processes:
            process.kill()
            process.wait()


def slowdown_when_busy(version: Version) -> float:
    idle = version.probe("cnn")
    with two_busy_processes():
        return version.probe("cnn") / idle


def command_on_a_million(version: Version, name: str, *options: object) -> float:
    version.run("echochess.cli", name, version.shared / "few.txt", *options)  # compiles its kernels
    return version.run("echochess.cli", name, version.shared / "million.csv", *options).seconds


def kilobytes_a_level(version: Version) -> float:
    small, large = (version.run("train", XGB, f"data.levels={levels}").megabytes for levels in (50_000, 350_000))
    return (large - small) * 1024 / 300_000


def without_more_levels(version: Version) -> float:
    """The work that every commit does: early ones mine nothing by default, and have no fresh levels."""
    draws_fresh = "fresh_levels" in (version.code / "echochess/conf/config.yaml").read_text()
    no_fresh = ["data.fresh_levels=0"] if draws_fresh else []
    return version.train("plain", XGB, "augment.mined_levels=0", *no_fresh)


def rerun(version: Version) -> float:
    """A run that finds all its members in the cache."""
    cache = f"cache.dir={version.code / 'cache'}"
    version.run("train", XGB, cache)
    return version.run("train", XGB, cache, "threshold.max_fpr=0.002").seconds


XGB = "+experiment=xgb_oversample"
ROWS: dict[str, tuple[str, str, Callable[[Version], float]]] = {
    "default": ("`python -m train`", "{:.0f} s", lambda version: version.train("default")),
    "post": ("`+experiment=post`", "{:.0f} s", lambda version: version.train("post", "+experiment=post")),
    "xgb": (f"`{XGB}`", "{:.1f} s", lambda version: version.train("xgb", XGB)),
    "rerun": ("The same again, with another threshold", "{:.1f} s", rerun),
    "plain": ("The same, with no mined or fresh levels", "{:.1f} s", without_more_levels),
    "busy": ("The CNN beside two busy processes, over its idle time", "{:.1f}×", slowdown_when_busy),
    "one": ("One `echochess.solve(fen)`", "{:.1f} µs", lambda version: version.probe("one")),
    "pick": ("`LevelPicker.pick`", "{:.2f} ms", lambda version: version.probe("pick", version.bundle("default"), "")),
    "band": ("With a band", "{:.2f} ms", lambda version: version.probe("pick", version.bundle("default"), "hard")),
    "solve": ("`echochess solve`, a million rows", "{:.1f} s", lambda version: command_on_a_million(version, "solve")),
    "predict": (
        "`echochess predict`, a million rows",
        "{:.1f} s",
        lambda version: command_on_a_million(version, "predict", "--bundle", version.bundle("xgb", XGB)),
    ),
    "quads": ("A 3×3 level in a batch, with its moves", "{:.2f} µs", lambda version: version.probe("quads")),
    "memory": ("Peak training memory for each further level", "{:.2f} kB", kilobytes_a_level),
    "squads": ("Squad levels left `unknown`, of 30,000", "{:.0f}", lambda version: version.probe("squads")),
}


def write_levels(folder: Path) -> None:
    fens = to_fens(presets.preset("endless").generate(MILLION, FRESH_SEED))
    (folder / "million.csv").write_text("\n".join(["compoundFen,solvability", *(f"{fen},True" for fen in fens), ""]))
    (folder / "few.txt").write_text("\n".join(fens[:5000]))
    (folder / "squads.txt").write_text("\n".join(to_fens(presets.preset("squads").generate(30_000, FRESH_SEED))))


def compared(name: str, earlier: Version, current: Version) -> list[str]:
    title, form, measure = ROWS[name]
    before = measure(earlier)
    after = measure(current)
    return [title, form.format(before), form.format(after), f"{before / after:.2f}×" if after else ""]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("commit", help="the earlier one")
    parser.add_argument("rows", nargs="*", help=f"of: {', '.join(ROWS)}")
    options = parser.parse_args()
    for name in set(options.rows) - set(ROWS):
        parser.error(f"unknown row {name!r}")
    working_tree = subprocess.check_output(["git", "stash", "create"], cwd=ROOT, text=True).strip() or "HEAD"
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        write_levels(folder)
        earlier = Version.unpacked(options.commit, folder / "earlier", folder)
        current = Version.unpacked(working_tree, folder / "current", folder)
        with ThreadPoolExecutor() as pool:  # compiles the kernels
            list(pool.map(lambda version: version.run("train", "data.levels=2000"), (earlier, current)))
        rows = (compared(name, earlier, current) for name in options.rows or ROWS)
        print_table(["Work", f"At {options.commit}", "Now", "Ratio"], rows)


if __name__ == "__main__":
    main()
