"""Win rates for simulated players: the error on new levels and on designed ones, and the cost of a large log."""

import argparse
import sys
import tempfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
from common import FRESH_SEED, cost_of, print_table
from scipy.stats import spearmanr
from sklearn.linear_model import LogisticRegression
from xgboost import XGBClassifier

from echochess import load_bundle
from echochess.ensemble.win_rates import measures_of
from echochess.features.sets import feature_set
from echochess.game.board import Boards
from echochess.game.fen import parse_fens
from echochess.game.symmetry import family_keys
from echochess.puzzles.design.win_rates import RateRange, design_for_win_rate

sys.path.append(str(Path(__file__).parents[1]))
import simulate_plays as simulation

LEVELS = 4500
RANGES = (RateRange(0.1, 0.25), RateRange(0.3, 0.45), RateRange(0.6, 0.75))


def trained(folder: Path, players: str, attempts: int) -> list[str]:
    """Train on a new log in `folder`, and return the run's time and memory."""
    folder.mkdir()
    simulation.write_log(folder / "plays.csv", players, LEVELS, attempts, seed=0)
    cost = cost_of("train", "+experiment=win_rate", "data.path=plays.csv", "output_dir=run", cwd=str(folder))
    return [f"{cost.seconds:.0f} s", f"{cost.megabytes:,.0f} MB"]


def rivals(log: pd.DataFrame, new: Boards) -> Iterator[tuple[str, np.ndarray]]:
    """These learn from every attempt of the log, and take no account of who made it."""
    level_of_row, fens = pd.factorize(log["compoundFen"])
    boards = parse_fens(list(fens)).boards
    bits, new_bits = (measures_of(each)[:, :1] for each in (boards, new))
    yield "Bits alone", LogisticRegression().fit(bits[level_of_row], log["won"]).predict_proba(new_bits)[:, 1]
    table = feature_set("measures").table
    plain = XGBClassifier().fit(table(boards)[level_of_row], log["won"])
    yield "Plain XGBoost, on the same features", plain.predict_proba(table(new))[:, 1]


def quality(folder: Path) -> None:
    errors, designs = [], []
    for players, chances in simulation.SIMULATIONS.items():
        cost = trained(folder / players, players, 40_000)
        bundle = load_bundle(folder / players / "run/bundle.zip")
        new = simulation.levels(2000, FRESH_SEED)
        new = new[~np.isin(family_keys(new), family_keys(simulation.levels(LEVELS, 0)))]
        truth = chances(new).mean(axis=1)
        log = pd.read_csv(folder / players / "plays.csv")
        for model, rates in [(f"`win_rate` ({', '.join(cost)})", bundle.win_rates(new)), *rivals(log, new)]:
            errors.append(
                [players, model, f"{spearmanr(rates, truth).statistic:.3f}", f"{abs(rates - truth).mean():.3f}"]
            )
        for wanted in RANGES:
            levels, predicted = zip(*islice(design_for_win_rate(bundle, wanted, {}, FRESH_SEED), 60), strict=True)
            truth = chances(parse_fens([level.fen for level in levels]).boards).mean(axis=1)
            means = (f"{np.mean(each):.3f}" for each in (predicted, truth, abs(truth - predicted)))
            designs.append([players, wanted, *means, f"{wanted.holds(truth).mean():.0%}"])
    print_table(["Players", "Model", "Rank correlation", "Mean error"], errors)
    print_table(["Players", "Asked for", "Mean predicted", "Mean true", "Mean error", "Truly in range"], designs)


def scale(folder: Path) -> None:
    sizes = (500_000, 5_000_000)
    rows = ([f"{size:,}", *trained(folder / str(size), "formula", size)] for size in sizes)
    print_table(["Attempts", "Time", "Peak memory of all processes"], rows)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (quality, scale)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    with tempfile.TemporaryDirectory() as temporary:
        parts[parser.parse_args().part](Path(temporary))
