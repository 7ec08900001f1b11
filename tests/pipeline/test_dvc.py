import os
import re
import shutil
import sys
from pathlib import Path

from echochess.files import read_json
from echochess.pipeline.dvc_stages import pipeline_file
from echochess.pipeline.plan import STAGES
from tests.support import ROOT, python


def test_dvc_yaml_matches_the_plan():
    assert (ROOT / "dvc.yaml").read_text() == pipeline_file()


def test_dvc_runs_the_same_stages_and_reruns_only_what_a_change_affects(smoke):
    for folder in ("conf", "src", "data"):
        shutil.copytree(ROOT / folder, folder, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(ROOT / "dvc.yaml", ".")
    Path(".dvc").mkdir()
    Path(".dvc/config").write_text((ROOT / ".dvc/config").read_text().replace("[core]", "[core]\n    no_scm = true"))
    # The installed package reads the checkout's conf/, so this copy is steered as `dvc exp run` would do it.
    Path("params.yaml").write_text(python("-m", "train", "+experiment=smoke", "seed=0", "--cfg", "job").stdout)

    def reproduce(*targets):
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        result = python("-m", "dvc", "repro", *targets, env=os.environ | {"PATH": path})
        assert result.returncode == 0, result.stderr
        return re.findall(r"Running stage '(\w+)'", result.stdout)

    assert reproduce() == ["configure", *(stage.name for stage in STAGES)]
    assert read_json(Path("outputs/dvc/report.json"))["members"] == smoke.report["members"]
    assert reproduce() == []
    Path("params.yaml").write_text(Path("params.yaml").read_text().replace("voting: majority", "voting: mean_score"))
    assert reproduce("ensemble") == ["configure", "ensemble"]
