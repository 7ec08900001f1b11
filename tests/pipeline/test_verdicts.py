"""Promotion rests on a user's own levels, and no two verdicts on a model contradict each other."""

import json
import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from echochess import load_bundle, train
from echochess.data.labelling import Labeller
from echochess.data.levels import Levels
from echochess.ensemble.fitness import describe_fpr, faults
from echochess.ensemble.intervals import Estimate
from echochess.ensemble.predictions import GroundTruth, Predictions
from echochess.game.fen import to_fens
from echochess.game.generator import Generator
from echochess.runs.evaluation import announce_winner
from echochess.runs.scorecards import SolvabilityScorecard
from tests.support import FORMAT_2, FORMAT_3, ROOT, saved

SIMULATION = SimpleNamespace(**runpy.run_path(str(ROOT / "scripts/simulate_plays.py")))
SMALL = ("data.levels=3000", "data.fresh_levels=30000", "augment.mined_levels=60000", "report.plots=false")


def dated(table):
    return table.assign(date=pd.Timestamp("2026-01-01") + pd.to_timedelta(np.arange(len(table)) // 50, "D"))


@pytest.mark.slow
def test_made_levels_cannot_vouch_for_the_recall_on_a_file(levels, cli, shared_cache):
    common = ("+experiment=xgb", saved(levels[:600]), *SMALL, shared_cache)
    train(*common, "seed=1", "members.xgb.trees=2", "output_dir=first")
    train(*common, "seed=2", "output_dir=second")
    assert cli("promote", "first", "--force").error is None
    assert "too few levels leave it in doubt: its recall" in cli("promote", "second").error


@pytest.mark.slow
def test_a_better_monthly_retrain_is_promoted_and_a_worse_one_is_not(levels, cli, shared_cache):
    table = dated(pd.DataFrame({"compoundFen": to_fens(levels.boards), "solvability": levels.labels}))
    common = ("+experiment=xgb", "split.order_by=date", *SMALL, shared_cache)
    train(*common, "prefilter=post", "features=post", "threshold.max_fpr=0.01", "output_dir=march", data=table[:1500])
    train(*common, "threshold.max_fpr=0.002", "output_dir=april", data=table)
    assert cli("promote", "march", "--force").error is None
    promoted = cli("promote", "april")
    assert promoted.error is None, promoted.messages
    assert "of their test levels" in promoted.messages
    assert "the champion's" in cli("promote", "march").error


@pytest.mark.slow
def test_win_rate_runs_are_promoted_month_by_month_and_paired_only_on_the_same_attempts(cli, shared_cache):
    SIMULATION.write_log(Path("plays.csv"), "formula", 800, 16_000, seed=3)
    log = pd.read_csv("plays.csv").sort_values("compoundFen", key=pd.util.hash_pandas_object, ignore_index=True)
    log["month"] = pd.factorize(log["compoundFen"])[0]
    common = ("+experiment=win_rate", "split.order_by=month", "report.plots=false", shared_cache)
    train(*common, "model=xgb", "members.xgb.trees=1", "output_dir=march", data=log[log["month"] < 400])
    train(*common, "output_dir=april", data=log)
    assert cli("promote", "march", "--force").error is None
    assert cli("promote", "april").error is None

    train(*common, "output_dir=fewer", data=log[log.groupby("month").cumcount() < 4])
    rows = cli("compare", "april", "fewer").rows
    assert [(row["verdict"], row["tied_with_best"]) for row in rows] == [("measured on other levels", "")] * 2
    assert (rows[1]["difference"], rows[1]["shared_levels"]) == ("", "0")


def test_a_bundle_cannot_win_by_being_over_its_cap(capsys):
    bundle = load_bundle(FORMAT_3 / "bundle.zip")
    bundle.manifest = bundle.manifest.model_copy(update={"max_fpr": 0.001, "metrics": {"recall": None}})
    labels = np.arange(40_000) < 20_000
    families = np.arange(len(labels), dtype=np.uint64)
    noise = np.random.default_rng(0).normal(size=len(labels))

    def scored(separation, false_positives):
        ranking = noise + separation * labels
        accepted = ranking > np.sort(ranking[~labels])[-false_positives - 1]
        truth = GroundTruth(labels, families, families)
        return SolvabilityScorecard(bundle, Predictions(truth, accepted, ranking, ranking), np.zeros(len(labels), bool))

    over, within, far_ahead = scored(4.95, 29), scored(5.0, 16), scored(7.0, 21)
    assert over.estimates["recall"].value > within.estimates["recall"].value
    assert not over.problems
    assert announce_winner({over: "over", within: "within"})[within]["winner"]
    assert announce_winner({far_ahead: "far ahead", within: "within"})[far_ahead]["winner"]

    standings = announce_winner({scored(5.0, 200): "lax", scored(5.0, 400): "laxer"})
    assert not any(each["winner"] for each in standings.values())
    assert "none wins" in capsys.readouterr().err


def test_five_levels_give_no_tie_no_winner_and_no_pass(cli):
    saved(Levels.concatenate(Labeller().generate(Generator(), 5, seed=123)))
    checked = cli("evaluate", "mine.csv", *(f"--bundle={each}/bundle.zip" for each in (FORMAT_2, FORMAT_3)), "--check")
    assert "failed the check" in checked.error
    assert "5 levels are too few to tell" in checked.messages
    assert [(each["winner"], each["tied_with_best"]) for each in json.loads(checked.out)] == [(False, None)] * 2


def test_a_model_is_over_its_cap_just_when_it_is_not_fit_to_ship():
    random = np.random.default_rng(0)
    seen = set()
    for value, width, is_guaranteed in zip(*random.uniform(0, [[0.003], [1], [1]], (3, 500)), strict=True):
        fpr = Estimate(value, value * (1 - width), value * (1 + width))
        is_unfit = any(faults({"recall": None, "fpr": fpr}, 0.001, is_guaranteed > 0.5))
        standing = describe_fpr(fpr, 0.001, is_guaranteed > 0.5)
        assert standing.startswith("over") == is_unfit
        assert is_unfit or value <= 0.0015 or fpr.low <= 0.001
        seen.add(standing)
    assert len(seen) == 4
