"""Good and bad models must come out as what they are: on the leaderboard, in `compare` and in `promote`."""

from dataclasses import dataclass, replace
from types import SimpleNamespace

import numpy as np
import pytest

from echochess import load_bundle, train
from echochess.bundle.explanation import explain_level
from echochess.game.fen import to_fens
from echochess.models.boosting import BoostedTrees
from echochess.pipeline.tracking.store import connected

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
    standings = [(entry["member"], entry["tied_with_best"]) for entry in report["leaderboard"]]
    assert standings == [("xgb_top_features", True), ("tree_4", False), ("shuffled", False)]
    assert [warning.split()[0] for warning in report["warnings"] if "chance" in warning] == ["shuffled"]
    assert "its member shuffled is no better than chance" in cli("promote", runs.mixed, "--alias", "first").error


def test_a_decision_that_accepts_nothing_is_warned_of_and_is_no_first_champion(runs, cli):
    assert any("accepts nothing" in warning for warning in runs.reports["rule"]["warnings"])
    assert "far worse than its pre-filter" in cli("promote", runs.rule, "--alias", "first").error


def test_a_stricter_model_replaces_a_laxer_one_and_the_rule_does_not(runs, cli):
    assert runs.reports["xgb"]["steps"]["both"]["recall"] < runs.reports["lax"]["steps"]["both"]["recall"]
    assert cli("promote", runs.lax).error is None
    assert cli("promote", runs.xgb).error is None
    assert "its own skill is" in cli("promote", runs.rule).error


def test_compare_pairs_runs_and_members_and_marks_ties(runs, cli):
    rows = cli("compare", runs.rule, runs.xgb, f"{runs.mixed}:tree_4", runs.lax).rows
    assert [(row["name"], row["member"], row["tied_with_best"]) for row in rows] == [
        ("xgb", "", "True"),
        ("lax", "", "True"),
        ("mixed", "tree_4", "False"),
        ("rule", "", "False"),
    ]
    gap = float(rows[2]["validation_own_skill"]) - float(rows[0]["validation_own_skill"])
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
