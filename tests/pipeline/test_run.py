import json
import os
import re
import shutil
from pathlib import Path

import hydra
import mlflow
import pandas as pd
import pytest

import echochess
from echochess import load_bundle
from echochess.data.test_sets.designed import designed_test
from echochess.errors import ConfigError
from echochess.game.presets import kind_of_levels
from echochess.pipeline.config.composing import load_config
from echochess.pipeline.evaluation.report import SolvabilityReport
from echochess.pipeline.runner import run
from echochess.pipeline.tracking.finding import find_run
from echochess.pipeline.tracking.store import connected
from echochess.runtime.files import read_json
from tests.support import CLASSIC_7, QUICKLY, python


def test_the_report_keeps_its_contract(smoke):
    report = read_json(smoke.root / "report.json")
    assert report["rows"]["read"] == report["rows"]["kept"] == 2000
    assert report["splits"] == pytest.approx({"train": 1400, "validation": 400, "test": 200}, abs=40)
    assert all("threshold" in report["members"][name] for name in ("rf", "xgb_oversample", "tree_4"))
    assert [row["member"] for row in report["leaderboard"]][-1] == "tree_4"
    assert report["ensemble"]["beats_best_member"] in (True, False)
    assert "solver-labelled" in report["labels"]["description"]
    assert (
        max((path for path in smoke.root.iterdir() if path.is_file()), key=lambda path: path.stat().st_mtime_ns).name
        == "report.json"
    )


def test_the_html_report_is_self_contained_and_escapes_names(smoke):
    page = (smoke.root / "report.html").read_text()
    assert "&lt;b&gt;x&lt;/b&gt;" in page
    assert "<b>x</b>" not in page
    assert page.count("src=") == page.count('src="data:image/png') == len(list((smoke.root / "plots").iterdir()))


def test_the_bundle_makes_the_decisions_that_were_reported(smoke):
    scores = pd.read_csv(smoke.root / "scores.csv")
    predicted = load_bundle(smoke.root / "bundle.zip").predict(scores["compoundFen"])
    assert predicted["solvable"].equals(scores["accepted"])
    recall = scores.query("split == 'test' and solvability")["accepted"].mean()
    assert recall == pytest.approx(SolvabilityReport(**smoke.report).figure("recall", "test_rows").value)


@pytest.mark.parametrize("name", ["test", "designed"])
def test_the_report_has_the_bundles_rates(smoke, run_until, name):
    levels = designed_test() if name == "designed" else run_until("augment", "seed=0").augment.test
    accepted = load_bundle(smoke.root / "bundle.zip").judge(levels.boards).decision.accepted
    reported = [SolvabilityReport(**smoke.report).figure(rate, name).value for rate in ("recall", "fpr")]
    assert reported == pytest.approx([accepted[levels.labels].mean(), accepted[~levels.labels].mean()])


def test_a_name_means_one_figure_in_every_view(smoke, cli):
    with connected(smoke.uri) as client:
        logged = client.get_run(smoke.report["run_id"]).data.metrics
    (compared,) = cli("compare", "--tracking-uri", smoke.uri).rows
    in_the_folder = read_json(smoke.root / "metrics.json")
    in_the_bundle = load_bundle(smoke.root / "bundle.zip").manifest.metrics
    for rate in ("recall", "fpr", "precision"):
        value = SolvabilityReport(**smoke.report).figure(rate).value
        assert value == logged[f"test_{rate}"] == in_the_folder[f"test_{rate}"] == in_the_bundle[rate]
        assert float(compared[f"test_{rate}"]) == pytest.approx(value, abs=1e-6)
        assert f"{value:.2%}" in (smoke.root / "report.html").read_text()
    assert logged["max_fpr"] == in_the_folder["max_fpr"] == 0.001
    assert len(logged) <= 24


def test_mlflow_has_a_parent_with_a_child_for_each_member(smoke):
    with connected(smoke.uri) as client:
        parent = client.get_run(smoke.report["run_id"])
        children = client.search_runs([parent.info.experiment_id], f"tags.mlflow.parentRunId = '{parent.info.run_id}'")
        logged = {artifact.path for artifact in client.list_artifacts(parent.info.run_id)}
    assert {each.info.status for each in [parent, *children]} == {"FINISHED"}
    assert {child.info.run_name for child in children} == {
        f"<b>x</b>/{name} seed=0" for name in smoke.report["members"]
    }
    assert all(
        child.data.metrics.keys() - parent.data.metrics.keys() == {"threshold", "shipped_threshold"}
        for child in children
    )
    assert parent.data.params["levels"] == "endless"
    assert (parent.data.params["seed"], parent.data.tags["data_hash"]) == ("0", smoke.report["data_hash"])
    assert {len(each.inputs.dataset_inputs) for each in [parent, *children]} == {1}
    assert parent.inputs.dataset_inputs[0].dataset.digest == smoke.report["data_hash"][:12]
    for child in children:
        recall = SolvabilityReport(**smoke.report).figure("recall", model=child.data.tags["member"])
        assert child.data.metrics["test_recall"] == recall.value
    assert logged >= {"bundle.zip", "config.yaml", "plots", "report.html", "report.json", "scores.csv"}
    assert not list(smoke.home.rglob("*.pkl"))


def test_a_finished_run_and_foreign_files_are_not_overwritten(smoke):
    with pytest.raises(ConfigError, match="already holds a finished run"):
        run(load_config(f"output_dir='{smoke.root}'"))
    Path("data").mkdir()
    with pytest.raises(ConfigError, match="would overwrite"):
        run(load_config("output_dir=."))


@pytest.mark.slow
def test_promote_compare_and_export_after_the_folder_has_moved(cli):
    def train(*overrides):
        return run(
            load_config("+experiment=xgb", "data.levels=2000", "members.xgb.trees=30", *QUICKLY, *overrides)
        ).run_id

    Path("old").mkdir(), os.chdir("old")
    strong, weak = train("output_dir=strong"), train("features=post", "prefilter=none", "seed=1")
    os.chdir(".."), shutil.move("old", "new"), os.chdir("new")

    assert "version 1" in cli("promote", strong).out
    assert "below the champion's" in cli("promote", weak).error
    assert "Did you mean 'champion'" in cli("export", "champ", "--out", "b.zip").error
    assert strong in cli("next").messages
    cli("export", "champion", "--out", "b.zip")
    assert Path("b.zip").read_bytes() == Path("strong/bundle.zip").read_bytes()

    compared = cli("compare", "--metric", "test_recall")
    assert [row["run_id"] for row in compared.rows] == [strong, weak]

    fens = [CLASSIC_7, "junk", "8/8/8/8/8/8/8/Bq6"]
    code = (
        f"import mlflow, pandas; mlflow.set_tracking_uri('sqlite:///{Path.cwd()}/mlflow.db');"
        "model = mlflow.pyfunc.load_model('models:/echochess@champion');"
        f"print(model.predict(pandas.DataFrame({{'compoundFen': {fens}}})).to_csv(),"
        f"model.predict({fens}).to_csv(), sep='', end='')"
    )
    loaded = python("-c", f"import echochess; {code}", cwd="..")
    assert loaded.stdout == 2 * load_bundle("b.zip").predict(fens).to_csv(), loaded.stderr

    assert "version 2" in cli("promote", weak, "--force").out
    assert weak in cli("export", "champion", "--out", "c.zip").messages

    after_the_move = train("seed=2")
    assert {row["run_id"] for row in cli("compare").rows} == {strong, weak, after_the_move}
    assert not Path("../old").exists()


def test_training_leaves_the_callers_own_mlflow_run_and_hydra_alone(smoke, shared_cache):
    shutil.copy(smoke.home / "mlflow.db", "theirs.db")
    mlflow.set_tracking_uri(f"sqlite:///{Path.cwd()}/theirs.db")
    mlflow.set_experiment("Default")
    try:
        with mlflow.start_run() as theirs, hydra.initialize(None, version_base="1.3"):
            result = echochess.train("+experiment=smoke", *QUICKLY, shared_cache, "tracking.uri=sqlite:///ours.db")
            mlflow.log_metric("after", 1)
            assert mlflow.get_run(theirs.info.run_id).data.metrics == {"after": 1}
            assert hydra.compose(overrides=["+theirs=1"]) == {"theirs": 1}
    finally:
        mlflow.set_tracking_uri(None)
        mlflow.tracking.fluent._active_experiment_id = None
        os.environ.pop("MLFLOW_EXPERIMENT_ID", None)
    with connected("sqlite:///ours.db") as client:
        assert find_run(client, "latest").info.run_id == result.run_id


@pytest.mark.slow
def test_the_cards_command_is_brief_and_its_bundle_deals_endless_levels(shared_cache):
    done = python(
        "-m", "train", "+experiment=xgb_oversample", "data.levels=2000", "output_dir=run", *QUICKLY, shared_cache
    )
    lines = [line for line in (done.stderr + done.stdout).splitlines() if "Compiling" not in line]
    assert done.returncode == 0, done.stderr
    assert len(lines) <= 30
    metric = re.search(r"orderByKey=metrics\.%60(\w+)%60", done.stderr)[1]
    assert metric in json.loads(Path("run/metrics.json").read_text())
    bundle = load_bundle("run/bundle.zip")
    assert kind_of_levels(bundle.generator) == "mixed"
    assert kind_of_levels(echochess.LevelPicker(bundle).generator) == "endless"
