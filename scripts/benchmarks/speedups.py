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
from statistics import median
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

    def train(self, name: str, *overrides: str) -> Cost:
        """The first version to run this leaves its bundle under `name`, for both to use."""
        kept = self.shared / name
        keep = [] if kept.exists() else [f"output_dir={kept}"]
        return self.run("train", *overrides, *keep)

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


def without_more_levels(version: Version) -> Cost:
    """The work that every commit does: early ones mine nothing by default, and have no fresh levels."""
    draws_fresh = "fresh_levels" in (version.code / "echochess/conf/config.yaml").read_text()
    no_fresh = ["data.fresh_levels=0"] if draws_fresh else []
    return version.train("plain", XGB, "augment.mined_levels=0", *no_fresh)


def rerun(version: Version) -> Cost:
    """A run that finds all its members in the cache."""
    cache = f"cache.dir={tempfile.mkdtemp(dir=version.code)}"
    version.run("train", XGB, cache)
    return version.run("train", XGB, cache, "threshold.max_fpr=0.002")


def command(version: Version, *arguments: object) -> float:
    """The seconds that an `echochess` command takes, once its kernels are compiled."""
    version.run("echochess.cli", *arguments)
    return version.run("echochess.cli", *arguments).seconds


def command_on_a_store(version: Version, *arguments: object) -> float:
    """The same, with an MLflow store in which this version has logged two small runs."""
    store = version.code / "mlflow.db"
    if not store.exists():
        for model in ("xgb", "xgb_oversample"):
            version.run("train", "+experiment=smoke", f"model={model}", f"tracking.uri=sqlite:///{store}")
    return command(version, *arguments, "--tracking-uri", f"sqlite:///{store}")


XGB = "+experiment=xgb_oversample"
SMALL = ("+experiment=smoke", "model=xgb_oversample")
DEPTHS = "members.xgb_oversample.depth=3,4,5,6"
ROWS: dict[str, tuple[str, str, Callable[[Version], float | Cost]]] = {
    "default": ("`python -m train`", "{:.0f} s", lambda version: version.train("default")),
    "post": ("`+experiment=post`", "{:.0f} s", lambda version: version.train("post", "+experiment=post")),
    "xgb": (f"`{XGB}`", "{:.1f} s", lambda version: version.train("xgb", XGB)),
    "rerun": ("The same again, with another threshold", "{:.1f} s", rerun),
    "sweep": ("A sweep of four depths", "{:.1f} s", lambda version: version.run("train", "-m", XGB, DEPTHS)),
    "compare": ("`echochess compare`, two runs", "{:.2f} s", lambda version: command_on_a_store(version, "compare")),
    "latest": (
        "`echochess predict --bundle latest`",
        "{:.2f} s",
        lambda version: command_on_a_store(version, "predict", version.shared / "few.txt", "--bundle", "latest"),
    ),
    "predict_one": (
        "One level through `bundle.predict`",
        "{:.3f} ms",
        lambda version: version.probe("predict_one", version.bundle("small", *SMALL)),
    ),
    "next": (
        "`echochess next`, 100 levels",
        "{:.2f} s",
        lambda version: command(
            version, "next", "--bundle", version.bundle("small", *SMALL), "--count=100", "--seed=0"
        ),
    ),
    "design": (
        "`echochess design`, 10 levels of 5 bits",
        "{:.2f} s",
        lambda version: command(version, "design", "--bits=5", "--count=10"),
    ),
    "review": (
        "`echochess review`, 100 levels",
        "{:.2f} s",
        lambda version: command(version, "review", version.shared / "hundred.txt"),
    ),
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
    (folder / "hundred.txt").write_text("\n".join(fens[:100]))
    (folder / "squads.txt").write_text("\n".join(to_fens(presets.preset("squads").generate(30_000, FRESH_SEED))))


def compared(name: str, earlier: Version, current: Version, runs: int) -> list[str]:
    """Measure the versions in turn. Return a row with the median of each, and each run's ratio."""
    title, form, measure = ROWS[name]
    pairs = [(measure(earlier), measure(current)) for _ in range(runs)]
    memory = ["", ""]
    if isinstance(pairs[0][0], Cost):
        memory = [f", {max(cost.megabytes for cost in costs):,.0f} MB" for costs in zip(*pairs, strict=True)]
        pairs = [(before.seconds, after.seconds) for before, after in pairs]
    medians = [form.format(median(figures)) for figures in zip(*pairs, strict=True)]
    ratios = ", ".join(f"{before / after:.2f}×" for before, after in pairs if after)
    return [title, medians[0] + memory[0], medians[1] + memory[1], ratios]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("commit", help="the earlier one")
    parser.add_argument("rows", nargs="*", help=f"of: {', '.join(ROWS)}")
    parser.add_argument("--runs", type=int, default=1, help="how often to measure each row")
    options = parser.parse_intermixed_args()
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
        rows = (compared(name, earlier, current, options.runs) for name in options.rows or ROWS)
        print_table(["Work", f"At {options.commit}", "Now", "Ratio"], rows)


if __name__ == "__main__":
    main()
