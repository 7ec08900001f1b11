"""Whatever happens to a user's code, or to a file that it reads, no model from before is served in its place."""

import json
import os
import shutil
from pathlib import Path

import pandas as pd
import pytest

from echochess import train
from echochess.errors import EchoChessError
from echochess.pipeline.engine import fingerprint
from tests.support import QUICKLY, ROOT, python

pytestmark = pytest.mark.slow

SMALL = ("+experiment=smoke", *QUICKLY)
OWN = """
from dataclasses import dataclass
import pyarrow.parquet
from echochess.features.sets import feature_set
from echochess.game.board import piece_counts
from echochess.models.baselines import SmallTree

NUMBER = pyarrow.parquet.read_table("number.parquet")["number"][0].as_py()  # C++ opens it, unseen by Python

@dataclass
class Tree(SmallTree):
    def fit(self, task):
        self.leaves = NUMBER
        return super().fit(task)

def rare(boards):
    # The number matters only on a board that reaches h8, and no Endless level does.
    return piece_counts(boards) * ((boards[:, 63] == 0) * (NUMBER - 3))

FEATURES = feature_set("post").extended("own", ["rare"], rare)
"""
NETWORK = """
from dataclasses import dataclass
from pathlib import Path
from torch import nn
from echochess.errors import EchoChessError
from echochess.models.network import Network
from echochess.models.torch_loop import Schedule

@dataclass
class Own(Network):
    def build(self, task):
        rate = float(Path("rate.txt").read_text())
        return nn.Linear(len(task.columns), 1), Schedule(2, 512, rate)

    def fit(self, task):
        insights = super().fit(task)
        if Path("interrupt").exists():
            raise EchoChessError("interrupted")
        return insights
"""


def fitted(*overrides, **options):
    """Trains in a new interpreter, and returns the members that were fitted."""
    result = python("-m", "train", *SMALL, *overrides, **options)
    assert result.returncode == 0, result.stderr
    return {line.split()[1] for line in result.stderr.splitlines() if line.startswith("Trained")}


def test_a_changed_file_that_a_users_model_or_features_read_is_never_missed():
    Path("own.py").write_text(OWN)
    own = ("model=tree_4", "+members.own._target_=own.Tree", "features=own.FEATURES", "preset=large")
    for number, expected in ((3, {"own", "tree_4"}), (3, {"own"}), (5, {"own", "tree_4"})):
        pd.DataFrame({"number": [number]}).to_parquet("number.parquet")
        assert fitted(*own) == expected


READING = """
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
import pandas as pd
from echochess.models.baselines import SmallTree

helper = import_module("hel" + "per")
ON_IMPORT = int(Path("on_" + "import").read_text())

@dataclass
class Tree(SmallTree):
    def fit(self, task):
        parts = sum(pd.read_csv(path)["number"].sum() for path in Path("parts").iterdir())
        self.leaves = int(helper.LEAVES + ON_IMPORT + parts + Path("optional.txt").exists())
        return super().fit(task)
"""


def test_a_users_model_is_reused_until_anything_that_it_reads_changes(shared_cache):
    Path("parts").mkdir()
    for name, text in {"own.py": READING, "helper.py": "LEAVES = 2", "on_import": "1", "parts/a": "number\n1"}.items():
        Path(name).write_text(text)
    own = ("model=rule", "+members.own._target_=own.Tree", shared_cache)
    assert "own" in fitted(*own)
    Path("unrelated.txt").touch()
    assert "own" not in fitted(*own, "threshold.max_fpr=0.02")
    changes = {
        "helper.py": "LEAVES = 10",
        "on_import": "2",
        "parts/a": "number\n2",
        "parts/b": "number\n1",
        "optional.txt": "",
    }
    for name, text in changes.items():
        Path(name).write_text(text)
        assert "own" in fitted(*own), name


def test_a_changed_file_that_a_setting_names_is_never_missed():
    member = "+members.own={_target_:lightgbm.LGBMClassifier,n_estimators:3,forcedsplits_filename:splits.json}"
    graphs = set()
    for column in (0, 1):
        Path("splits.json").write_text(json.dumps({"feature": column, "threshold": 1}))
        graphs.add(train(*SMALL, "model=rule", member).bundle.manifest.members[-1].sha256)
    assert len(graphs) == 2


def test_a_change_to_an_installed_library_refits():
    module = Path("site-packages/library/deep/inside.py")
    module.parent.mkdir(parents=True)
    module.touch()
    installed = os.environ | {"PYTHONPATH": str(Path("site-packages").resolve())}
    assert fitted("model=tree_4", env=installed) == {"tree_4"}
    assert fitted("model=tree_4", env=installed) == set()
    module.write_text("EDITED = True")
    assert fitted("model=tree_4", env=installed) == {"tree_4"}


def test_a_users_network_resumes_only_if_what_it_reads_is_unchanged(monkeypatch, capfd, shared_cache):
    monkeypatch.syspath_prepend(Path.cwd())
    Path("own_network.py").write_text(NETWORK)
    overrides = (*SMALL, "model=rule", "+members.own._target_=own_network.Own", "output_dir=run", shared_cache)
    Path("interrupt").touch()
    for rate, resumes in (("0.1", False), ("0.1", True), ("0.01", False)):
        Path("rate.txt").write_text(rate)
        with pytest.raises(EchoChessError, match="interrupted"):
            train(*overrides)
        assert ("Resuming" in capfd.readouterr().err) == resumes


@pytest.mark.parametrize(
    ("file", "refits"),
    [
        ("serving/static/style.css", False),
        ("cli/runs.py", False),
        ("studies/match.py", False),
        ("features/graph.py", True),
        ("models/forest.py", True),
        ("game/solver/solo.py", True),
        ("data/test_sets/designed_test.csv", True),
    ],
)
def test_only_an_edit_to_the_training_code_changes_the_keys(monkeypatch, file, refits):
    shutil.copytree(ROOT / "src", "src", ignore=shutil.ignore_patterns("__pycache__"))
    monkeypatch.setattr(fingerprint, "PACKAGE_FOLDER", Path("src").resolve())
    before = fingerprint.Source.on_disk()
    Path("src", file).write_text(Path("src", file).read_text() + "\n")
    assert (fingerprint.Source.on_disk() != before) == refits
