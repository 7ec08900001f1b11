import os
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
from echochess.pipeline.config.composing import load_config
from echochess.pipeline.runner import run
from echochess.pipeline.tracking.registry import find_run
from echochess.pipeline.tracking.store import connected
from echochess.runtime.files import read_json
from tests.support import CLASSIC_7, QUICKLY, python


def test_the_report_keeps_its_contract(smoke):
    report = read_json(smoke.root / "report.json")
    assert report["rows"]["read"] == report["rows"]["kept"] == 2000
    assert report["splits"] == {"train": 1400, "validation": 400, "test": 200}
    assert all("threshold" in report["members"][name] for name in ("rf", "xgb_oversample", "tree_4"))
    assert min(report["test"][rate] for rate in ("precision", "recall", "f1")) > 0.9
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
    assert scores.query("split == 'test' and solvability")["accepted"].mean() == smoke.report["test"]["recall"]


def test_the_report_has_the_bundles_rates_on_the_designed_test(smoke):
    levels, _ = designed_test()
    accepted = load_bundle(smoke.root / "bundle.zip").judge(levels.boards).decision.accepted
    designed = smoke.report["designed"]
    assert (designed["recall"], designed["fpr"]) == (accepted[levels.labels].mean(), accepted[~levels.labels].mean())


def test_mlflow_has_a_parent_with_a_child_for_each_member(smoke):
    with connected(smoke.uri) as client:
        parent = client.get_run(smoke.report["run_id"])
        children = client.search_runs([parent.info.experiment_id], f"tags.mlflow.parentRunId = '{parent.info.run_id}'")
        artifacts = {artifact.path for artifact in client.list_artifacts(parent.info.run_id)}
    assert {each.info.status for each in [parent, *children]} == {"FINISHED"}
    assert {child.info.run_name for child in children} == set(smoke.report["members"])
    assert all(child.data.metrics.keys() - parent.data.metrics.keys() == {"threshold"} for child in children)
    assert parent.data.metrics["test_fpr"] == smoke.report["test"]["fpr"]
    assert (parent.data.params["seed"], parent.data.tags["data_hash"]) == ("0", smoke.report["data_hash"])
    assert {len(each.inputs.dataset_inputs) for each in [parent, *children]} == {1}
    assert parent.inputs.dataset_inputs[0].dataset.digest == smoke.report["data_hash"][:12]
    skills = {entry["member"]: 100 * entry["validation_skill"] for entry in smoke.report["leaderboard"]}
    assert {child.info.run_name: child.data.metrics["headline/skill_pct"] for child in children} == skills
    assert artifacts >= {"bundle.zip", "config.yaml", "plots", "report.html", "report.json", "scores.csv"}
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
    assert "below the holder's" in cli("promote", weak).error
    assert "not the runs' own data" in cli("promote", weak, "--data", "strong/data/generated.csv").error
    assert "Did you mean 'champion'" in cli("export", "champ", "--out", "b.zip").error
    assert strong in cli("next").messages
    cli("export", "champion", "--out", "b.zip")
    assert Path("b.zip").read_bytes() == Path("strong/bundle.zip").read_bytes()

    compared = cli("compare", "--metric", "test_recall")
    assert [row["run_id"] for row in compared.rows] == [strong, weak]
    assert "different data" in compared.messages
    assert "different data" not in cli("compare", "champion").messages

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
    assert weak in cli("export", "champion", "--out", "b.zip").messages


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
