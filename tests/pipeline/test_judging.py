"""Good and bad models must come out as what they are: on the leaderboard, in `compare` and in `promote`."""

from dataclasses import dataclass, replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from echochess import load_bundle, train
from echochess.bundle.explanation import explain_level
from echochess.data.labelling import Labeller
from echochess.data.levels import Levels
from echochess.game.fen import to_fens
from echochess.game.presets import preset
from echochess.models.boosting import BoostedTrees
from echochess.pipeline.evaluation.report import SolvabilityReport
from echochess.pipeline.tracking.store import connected
from tests.support import QUICKLY, saved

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
        "mixed": ["model=[tree_4,xgb_top_features]", "search.trials=2", SHUFFLED, "threshold.joint=false"],
        "weighted": ["model=[tree_4,xgb_top_features]", SHUFFLED, "voting=weighted"],
        "unfiltered": ["model=xgb", "prefilter=none"],
        "strict": ["model=xgb", "threshold.max_fpr=0.00001", "members.xgb.trees=3"],
        "quad": ["model=rule", "generator.shapes=quad"],
        "networks": ["model=[cnn,graph_net]", "members.cnn.epochs=1", "members.graph_net.epochs=1", *QUICKLY],
    }
    common = ("preset=endless", "data.levels=3000", "report.plots=false", f"tracking.uri={uri}", shared_cache)
    reports = {
        name: train(*overrides, *common, f"name={name}", f"output_dir={home}/{name}").report
        for name, overrides in recipes.items()
    }
    ids = {name: report["run_id"] for name, report in reports.items()}
    return SimpleNamespace(home=home, uri=uri, reports=reports, **ids)


@pytest.fixture(autouse=True)
def _one_store(_own_folder, runs, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", runs.uri)


def test_a_shuffled_member_ranks_last_and_is_warned_of(runs):
    report = runs.reports["mixed"]
    results = [(entry["member"], entry["tied_with_best"]) for entry in report["leaderboard"]]
    assert results[::2] == [("xgb_top_features", True), ("shuffled", False)]
    assert [warning.split()[0] for warning in report["warnings"] if "chance" in warning] == ["shuffled"]


def test_a_decision_that_accepts_nothing_is_not_fit_to_ship_and_fails_the_check(runs, levels, cli):
    assert "No, it accepts next to nothing" in (runs.home / "rule/report.html").read_text()
    for part in (levels, levels[~levels.labels]):
        saved(part)
        checked = cli("evaluate", "mine.csv", "--bundle", runs.rule, "--check")
        assert "failed the check" in checked.error
        assert "accepts next to nothing" in checked.messages


def test_nothing_that_has_collapsed_or_was_measured_on_other_levels_is_tied_with_a_good_model(runs, cli):
    assert [(row["name"], row["tied_with_best"]) for row in cli("compare", runs.strict, runs.xgb).rows] == [
        ("xgb", "True"),
        ("strict", "False"),
    ]
    assert cli("compare", runs.xgb, runs.quad).rows[1]["tied_with_best"] == ""
    by_fpr = cli("compare", runs.xgb, runs.quad, "--metric", "test_fpr")
    assert [row["verdict"] for row in by_fpr.rows] == ["measured on other levels"] * 2
    assert "different data" in by_fpr.messages


def test_runs_on_other_splits_of_one_file_are_set_against_each_other_unpaired(cli, shared_cache):
    daily = saved(Levels.concatenate(Labeller().generate(preset("daily"), 2000, seed=0)))
    small = (daily, "data.levels=3000", "data.fresh_levels=30000", "report.plots=false", shared_cache)
    for seed, model in enumerate(("xgb", "rule")):
        train(*small, f"model={model}", f"name={model}", f"seed={seed}", "tracking.uri=sqlite:///own.db")
    _, rule = cli("compare", "--tracking-uri", "sqlite:///own.db").rows
    assert (rule["name"], rule["tied_with_best"], rule["shared_levels"]) == ("rule", "False", "0")
    assert float(rule["difference_high"]) < 0


def test_each_metric_is_ranked_in_its_own_direction_and_none_is_guessed(runs, cli):
    def ranked(metric, *options):
        return [float(row[metric]) for row in cli("compare", *options, "--metric", metric).rows]

    for metric, options in (
        ("validation_loss", (runs.networks, "--members")),
        ("test_brier", ()),
        ("test_fpr_high", ()),
    ):
        assert ranked(metric, *options) == sorted(ranked(metric, *options))
    assert "add --members" in cli("compare", runs.networks, "--metric", "validation_loss").error
    assert "--lowest-is-best" in cli("compare", runs.mixed, "--members", "--metric", "threshold").error
    thresholds = ranked("threshold", runs.mixed, "--members", "--highest-is-best")
    assert thresholds == sorted(thresholds, reverse=True)


def test_after_a_search_the_run_lists_the_values_that_were_chosen(runs):
    with connected(runs.uri) as client:
        logged = client.get_run(runs.mixed).data.params
    (fitted,) = (each for each in load_bundle(runs.home / "mixed/bundle.zip").manifest.members if "xgb" in each.name)
    assert {key: logged[f"members.{fitted.name}.{key}"] for key in fitted.parameters} == {
        key: str(value) for key, value in fitted.parameters.items()
    }


def test_compare_pairs_runs_and_members_and_marks_ties(runs, cli):
    rows = cli("compare", runs.rule, runs.xgb, f"{runs.mixed}:shuffled", runs.lax).rows
    standings = [(row["name"], row["member"], row["tied_with_best"]) for row in rows]
    assert standings[:2] == [("xgb", "", "True"), ("lax", "", "True")]
    assert sorted(standings[2:]) == [("mixed", "shuffled", "False"), ("rule", "", "False")]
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
    assert {name.split()[0].rpartition("/")[2] for name in parents} == {"xgb_top_features"}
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

    doubtful = table[table["reason"].str.startswith("outvoted")].nlargest(1, "probability").iloc[0]
    assert f"{1 - doubtful['probability']:.0%} of the levels" in explain_level(bundle, doubtful["compoundFen"]).remark
    assert not explain_level(bundle, table[table["solvable"]]["compoundFen"].iloc[0]).remark


def test_the_report_says_when_the_vote_is_worse_than_its_best_member(runs):
    ensemble = runs.reports["mixed"]["ensemble"]
    assert (ensemble["best_member"], ensemble["beats_best_member"]) == ("xgb_top_features", False)
    assert ensemble["gain"] < 0
    outcome = "is worse than" if ensemble["gain_interval"][1] < 0 else "does not clearly beat"
    assert ensemble["verdict"].startswith(f"The vote {outcome} its best member, xgb_top_features")


def test_the_weighted_rule_drops_a_useless_member_from_the_bundle(runs, levels):
    report = runs.reports["weighted"]
    weights = {name: member["weight"] for name, member in report["members"].items()}
    assert weights["shuffled"] == 0
    bundle = load_bundle(runs.home / "weighted/bundle.zip")
    assert {member.name for member in bundle.manifest.members} == {name for name in weights if weights[name]}
    scores = pd.read_csv(runs.home / "weighted/scores.csv")
    assert bundle.predict(scores["compoundFen"])["solvable"].equals(scores["accepted"])
    assert (
        SolvabilityReport(**report).figure("recall").value
        > SolvabilityReport(**runs.reports["mixed"]).figure("recall").value
    )


def test_runs_are_ranked_by_what_they_ship(runs, cli):
    rows = cli("compare", runs.unfiltered, runs.xgb).rows
    assert [(row["name"], row["tied_with_best"]) for row in rows] == [("xgb", "True"), ("unfiltered", "False")]
    reported = SolvabilityReport(**runs.reports["xgb"]).figure("low_fpr_recall", "validation")
    assert float(rows[0]["validation_low_fpr_recall"]) == pytest.approx(reported.value, abs=1e-5)


def test_the_best_experiment_keeps_to_a_small_budget_on_a_file(levels, shared_cache):
    small = ("members.player.tries=1", "members.player.layers=1", "members.player.width=8", "data.fresh_levels=4000")
    result = train("+experiment=best", "budget.minutes=0.1", saved(levels), *small, "report.plots=false", shared_cache)
    report = SolvabilityReport(**result.report)
    assert report.figure("fpr").value == 0 < report.figure("recall").value
    with connected(None) as client:
        *earlier, last = (epoch.value for epoch in client.get_metric_history(result.run_id, "minutes"))
    assert max(earlier, default=0) < 0.065  # no epoch began once its share of the budget was spent
    assert last >= 0.03
