"""Good and bad models must come out as what they are: on the leaderboard, in `compare` and in `promote`."""

from dataclasses import dataclass, replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from echochess import load_bundle, train
from echochess.bundle.explanation import explain_level
from echochess.game.fen import to_fens
from echochess.models.boosting import BoostedTrees
from echochess.pipeline.tracking.store import connected
from tests.support import saved

pytestmark = pytest.mark.slow

SHUFFLED = "+members.shuffled._target_=tests.pipeline.test_judging.Shuffled"


@dataclass
class Shuffled(BoostedTrees):
    def fit(self, task):
        labels = np.random.default_rng(task.seed).permutation(task.train.labels)
        return super().fit(replace(task, train=replace(task.train, labels=labels)))


@pytest.fixture(scope="module")
def runs(tmp_path_factory, shared_cache):
    home = tmp_path_factory.mktemp("judging")
    uri = f"sqlite:///{home}/mlflow.db"
    recipes = {
        "xgb": ["model=xgb"],
        "lax": ["model=xgb", "threshold.max_fpr=0.05"],
        "rule": ["model=rule"],
        "mixed": ["model=[tree_4,xgb_top_features]", "search.trials=2", SHUFFLED],
        "weighted": ["model=[tree_4,xgb_top_features]", SHUFFLED, "voting=weighted"],
        "unfiltered": ["model=xgb", "prefilter=none"],
    }
    common = ("data.levels=3000", "report.plots=false", f"tracking.uri={uri}", shared_cache)
    reports = {
        name: train(*overrides, *common, f"name={name}", f"output_dir={home}/{name}").report
        for name, overrides in recipes.items()
    }
    ids = {name: report["run_id"] for name, report in reports.items()}
    return SimpleNamespace(home=home, uri=uri, reports=reports, **ids)


@pytest.fixture(autouse=True)
def _one_store(_own_folder, runs, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", runs.uri)


def test_a_shuffled_member_ranks_last_is_warned_of_and_cannot_be_promoted(runs, cli):
    report = runs.reports["mixed"]
    results = [(entry["member"], entry["tied_with_best"]) for entry in report["leaderboard"]]
    assert results[::2] == [("xgb_top_features", True), ("shuffled", False)]
    assert [warning.split()[0] for warning in report["warnings"] if "chance" in warning] == ["shuffled"]
    assert "its member shuffled is no better than chance" in cli("promote", runs.mixed, "--alias", "first").error


def test_a_decision_that_accepts_nothing_is_warned_of_and_is_no_first_champion(runs, cli):
    assert any("accepts nothing" in warning for warning in runs.reports["rule"]["warnings"])
    assert "far worse than its pre-filter" in cli("promote", runs.rule, "--alias", "first").error


def test_a_stricter_model_replaces_a_laxer_one_and_the_rule_does_not(runs, cli):
    assert runs.reports["xgb"]["steps"]["both"]["recall"] < runs.reports["lax"]["steps"]["both"]["recall"]
    assert cli("promote", runs.lax).error is None
    assert cli("promote", runs.xgb).error is None
    assert "below the holder's" in cli("promote", runs.rule).error


def test_compare_pairs_runs_and_members_and_marks_ties(runs, cli):
    rows = cli("compare", runs.rule, runs.xgb, f"{runs.mixed}:shuffled", runs.lax).rows
    assert [(row["name"], row["member"], row["tied_with_best"]) for row in rows] == [
        ("xgb", "", "True"),
        ("lax", "", "True"),
        ("rule", "", "False"),
        ("mixed", "shuffled", "False"),
    ]
    gap = float(rows[2]["validation_low_fpr_recall"]) - float(rows[0]["validation_low_fpr_recall"])
    assert float(rows[2]["difference_low"]) < gap < float(rows[2]["difference_high"]) < 0
    assert len(cli("compare", runs.mixed, "--members", "--summary").rows) == 3
    assert "Did you mean 'tree_4'" in cli("compare", f"{runs.mixed}:tree4").error

    by_recall = cli("compare", runs.xgb, runs.lax, "--metric", "validation_recall").rows
    assert [(row["name"], row["tied_with_best"]) for row in by_recall] == [("lax", "True"), ("xgb", "False")]


def test_search_trials_are_runs_under_their_member(runs):
    with connected(runs.uri) as client:
        trials = client.search_runs(["1"], "tags.role = 'trial'")
        parents = {client.get_run(trial.data.tags["mlflow.parentRunId"]).info.run_name for trial in trials}
    assert parents == {"xgb_top_features"}
    assert [trial.data.params["importance"] in ("gain", "cover", "weight") for trial in trials] == [True, True]


def test_a_rejection_by_the_vote_is_explained(runs, levels):
    bundle = load_bundle(runs.home / "xgb/bundle.zip")
    table = bundle.predict(to_fens(levels.boards))
    assert (table["solvable"] == (table["reason"] == "")).all()
    assert table["probability"].mean() == pytest.approx(levels.labels.mean(), abs=0.005)

    outvoted = table[table["reason"].str.startswith("outvoted")].nsmallest(1, "score").iloc[0]
    explanation = explain_level(bundle, outvoted["compoundFen"])
    (vote,) = explanation.votes
    assert (explanation.reason, explanation.probability) == (outvoted["reason"], outvoted["probability"])
    assert vote.score <= vote.threshold
    assert vote.influences[0].change < -0.05


def test_the_report_says_when_the_vote_is_worse_than_its_best_member(runs):
    ensemble = runs.reports["mixed"]["ensemble"]
    assert (ensemble["best_member"], ensemble["beats_best_member"]) == ("xgb_top_features", False)
    assert ensemble["gain_interval"][1] < 0
    assert ensemble["verdict"].startswith("The ensemble is worse than its best member, xgb_top_features")


def test_the_weighted_rule_drops_a_useless_member_from_the_bundle(runs, levels):
    report = runs.reports["weighted"]
    weights = {entry["member"]: entry["weight"] for entry in report["leaderboard"]}
    assert weights["shuffled"] == 0
    bundle = load_bundle(runs.home / "weighted/bundle.zip")
    assert {member.name for member in bundle.manifest.members} == {name for name in weights if weights[name]}
    scores = pd.read_csv(runs.home / "weighted/scores.csv")
    assert bundle.predict(scores["compoundFen"])["solvable"].equals(scores["accepted"])
    assert report["steps"]["both"]["recall"] > runs.reports["mixed"]["steps"]["both"]["recall"]


def test_runs_are_ranked_by_what_they_ship_and_not_by_their_members_skill(runs, cli):
    rows = cli("compare", runs.unfiltered, runs.xgb).rows
    assert [(row["name"], row["tied_with_best"]) for row in rows] == [("xgb", "True"), ("unfiltered", "False")]
    assert list(rows[0])[-2:] == ["tied_with_best", "validation_low_fpr_recall"]
    assert float(rows[0]["validation_low_fpr_recall"]) == pytest.approx(
        runs.reports["xgb"]["leaderboard"][0]["validation_low_fpr_recall"], abs=1e-5
    )


def test_the_best_experiment_keeps_to_a_small_budget_on_a_file(levels, shared_cache):
    small = ("members.player.tries=1", "members.player.layers=1", "members.player.width=8", "data.fresh_levels=4000")
    result = train("+experiment=best", "budget.minutes=0.1", saved(levels), *small, "report.plots=false", shared_cache)
    assert result.report["voting"]["rule"] == "weighted"
    assert result.report["members"].keys() == {"player", "narrowed_net", "xgb"}
    assert result.report["steps"]["both"]["recall"] > 0.9
