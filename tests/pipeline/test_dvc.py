import re
import shutil
from pathlib import Path

import pytest

from echochess.pipeline.cache import fingerprint
from echochess.pipeline.dvc_stages import UNUSED_BY, composed_parameters, parameters_file, settings_of
from echochess.runtime.files import read_json
from tests.support import ROOT, python, shell


def test_params_yaml_is_up_to_date():
    """To write it again: python -m echochess.pipeline.dvc_stages configure"""
    assert (ROOT / "params.yaml").read_text() == parameters_file(composed_parameters())


def test_the_settings_that_a_stage_ignores_cannot_change_what_it_writes(run_until):
    after_training = ("threshold.max_fpr=0.02", "threshold.joint=false", "voting=weighted", "report.plots=false")
    after_training += ("name=other", "tracking.group=other")
    after_preparing = ("features=post", "resampler=smote", "model=xgb", "search.trials=1", "device=cpu")
    small = ("model=tree_4", "data.fresh_levels=2000", "augment.mined_levels=2000", "cache.enabled=false")
    first = run_until("train", *small, root="first")
    for stage, changes in (("train", after_training), ("prepare", (*after_training, *after_preparing))):
        other = run_until("train" if stage == "train" else "augment", *small, *changes, root=stage)
        assert all(
            any(change.replace("model", "members").startswith(key) for change in changes) for key in UNUSED_BY[stage]
        )
        assert settings_of(stage, other.config) == settings_of(stage, first.config)
        assert fingerprint(other.augment) == fingerprint(first.augment)
        assert stage == "prepare" or other.train.members["tree_4"].graph == first.train.members["tree_4"].graph


def edit(name, old, new):
    assert old in Path(name).read_text()
    Path(name).write_text(Path(name).read_text().replace(old, new))


def configure():
    return python("-m", "echochess.pipeline.dvc_stages", "configure")


@pytest.mark.slow
def test_params_yaml_has_numbers_as_hydra_reads_them_and_the_settings_files_have_no_password(monkeypatch):
    monkeypatch.setenv("STORE", "postgresql://me:hunter/2@127.0.0.1/runs")
    shutil.copy(ROOT / "params.yaml", "params.yaml")
    edit("params.yaml", "- 0.02\n      - 0.5", "- 1e-3\n      - 1e-1")
    edit("params.yaml", "uri: null", "uri: ${oc.env:STORE}")
    edit("params.yaml", "cluster: null", "cluster: ${oc.env:STORE}")
    assert configure().returncode == 0
    assert read_json(Path("outputs/dvc/settings/train.json"))["members.xgb.search.learning_rate"] == [0.001, 0.1]
    assert not [path for path in Path("outputs").rglob("*.json") if "hunter" in path.read_text()]


@pytest.mark.slow
def test_a_password_in_conf_is_refused_before_it_is_copied_to_params_yaml():
    shutil.copytree(ROOT / "conf", "conf")
    shutil.copy(ROOT / "params.yaml", "params.yaml")
    edit("conf/config.yaml", "uri: null", "uri: postgresql://me:hunter2@127.0.0.1/runs")
    result = configure()
    assert result.returncode == 1
    assert "set tracking.uri to ${oc.env:NAME}" in result.stderr
    assert "hunter" not in result.stderr + Path("params.yaml").read_text()


@pytest.mark.slow
def test_a_clone_runs_its_own_conf_and_reruns_only_what_a_change_affects():
    for folder in ("conf", "src", "data"):
        shutil.copytree(ROOT / folder, folder, ignore=shutil.ignore_patterns("__pycache__"))
    Path(".dvc").mkdir()
    for name in ("dvc.yaml", "params.yaml", ".gitignore", ".dvcignore", ".dvc/config", ".dvc/.gitignore"):
        shutil.copy(ROOT / name, name)
    shutil.copy("data/sample.csv", "data/players.csv")

    def run(commands):
        result = shell(commands)
        assert result.returncode == 0, result.stderr
        return result.stdout + result.stderr

    def stages(said):
        return re.findall(r"Running stage '(\w+)'", said)

    run("git init -q; dvc add data/players.csv; git add .; git -c user.name=a -c user.email=a@example.com commit -m a")
    edit("conf/config.yaml", " path: null", " path: data/players.csv")
    edit("conf/config.yaml", "levels: auto", "levels: 2000")
    edit("conf/config.yaml", "plots: true", "plots: false")
    edit("conf/config.yaml", "[rf, brf, xgb, rf_top_features, cnn, rf_oversample, xgb_oversample]", "[tree_4, tree_16]")
    assert stages(run("dvc repro")) == ["configure", "prepare", "train", "evaluate"]
    assert list(read_json(Path("outputs/dvc/report.json"))["members"]) == ["tree_4", "tree_16"]
    assert stages(run("dvc repro")) == []
    assert re.search(r"data.path +\S* +data/players.csv", run("dvc params diff"))
    metrics = run("dvc metrics show")
    assert "test_recall" in metrics
    assert "failed" not in metrics

    edit("conf/model/tree_16.yaml", "leaves: 16", "leaves: 15")
    said = run("dvc repro train")
    assert stages(said) == ["configure", "train"]
    assert "no fitting: tree_4." in said

    edit("params.yaml", "voting: majority", "voting: mean_score")
    edit("params.yaml", "max_fpr: null", "max_fpr: 0.02")
    said = run("dvc repro")
    assert "overrides conf/" in said
    assert stages(said) == ["configure", "evaluate"]
    report = read_json(Path("outputs/dvc/report.json"))
    assert (report["voting"]["rule"], report["threshold"]["max_fpr"]) == ("mean_score", 0.02)
