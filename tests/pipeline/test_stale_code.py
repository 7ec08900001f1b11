"""Whatever happens to a user's code, no model that other code made is served from the cache or a checkpoint."""

import json
import os
from pathlib import Path

import pytest

from tests.support import QUICKLY, python

pytestmark = pytest.mark.slow

MODEL = """
from dataclasses import dataclass
from importlib import import_module
from echochess.models.baselines import SmallTree
{imports}

@dataclass
class Own(SmallTree):
    def fit(self, task):
        self.leaves = helper.LEAVES
        return super().fit(task)
"""
NETWORK = """
from pathlib import Path
from dataclasses import dataclass
from torch import nn
from echochess.errors import EchoChessError
from echochess.models.network import Network
from echochess.models.torch_loop import Schedule

@dataclass
class Own(Network):
    def build(self, task):
        return nn.Sequential(nn.Linear(len(task.columns), 4), {layer}, nn.Linear(4, 1)), Schedule(2, 512, 0.01)

    def to_onnx(self):
        if Path("interrupt").exists():
            raise EchoChessError("interrupted")
        return super().to_onnx()
"""
SESSION = """
import json, os, sys
from pathlib import Path
from echochess.pipeline import artifacts
from echochess.pipeline.config.composing import load_config
from echochess.pipeline.stages.order import ENSEMBLE

def train(folder):
    config = load_config("+experiment=smoke", "model=rule", "+members.own._target_=own.Own", *sys.argv[1:])
    for name in ENSEMBLE.names[: ENSEMBLE.names.index("train") + 1]:
        ENSEMBLE.stage(name).run(config, Path(folder))
    print(json.dumps(artifacts.MEMBERS.load(Path(folder, artifacts.MEMBERS.name)).members["own"].parameters))
"""


def session(calls, **environment):
    """Runs `calls` in a new interpreter. Returns each model's leaves, how often it was fitted, and the messages."""
    result = python("-B", "-c", SESSION + calls, *QUICKLY, env=os.environ | environment)
    leaves = [json.loads(line).get("leaves") for line in result.stdout.splitlines()]
    return leaves, result.stderr.count("Trained own"), result.stderr


def write_helper(leaves, path="helper.py"):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(f"LEAVES = {leaves}")


def test_an_edit_refits_and_an_older_file_that_is_moved_in_mid_session_spoils_nothing():
    Path("own.py").write_text(MODEL.format(imports="import helper"))
    write_helper(7, "older.py")
    os.utime("older.py", (1000, 1000))
    write_helper(3)
    assert session("train('a'); train('b'); os.replace('older.py', 'helper.py'); train('c')")[:2] == ([3, 3, 7], 2)
    assert session("train('d')")[0] == [7]


def test_a_library_that_is_imported_at_one_remove_is_in_the_key():
    Path("own.py").write_text(MODEL.format(imports="from direct import helper"))
    write_helper(3, "site-packages/indirect/__init__.py")
    Path("site-packages/direct.py").write_text("import indirect as helper")
    installed = {"PYTHONPATH": str(Path("site-packages").resolve())}
    assert session("train('a'); train('b')", **installed)[:2] == ([3, 3], 1)
    write_helper(5, "site-packages/indirect/__init__.py")
    assert session("train('c')", **installed)[0] == [5]


def test_a_model_with_a_computed_import_is_not_cached():
    Path("own.py").write_text(MODEL.format(imports="helper = import_module('hel' + 'per')"))
    write_helper(3)
    assert "own is not cached" in session("train('a')")[2]
    write_helper(5)
    assert session("train('b')")[0] == [5]


def test_a_checkpoint_serves_only_the_code_that_wrote_it():
    Path("own.py").write_text(NETWORK.format(layer="nn.ReLU()"))
    Path("interrupt").touch()
    assert "interrupted" in session("train('run')")[2]
    assert "Resuming from the checkpoint after epoch 2" in session("train('run')")[2]
    Path("interrupt").unlink()
    Path("own.py").write_text(NETWORK.format(layer="nn.Linear(4, 4)"))
    _, fits, said = session("train('run')")
    assert fits == 1
    assert "starts afresh" in said
    assert "Resuming" not in said
