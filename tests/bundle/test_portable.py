import json
import shutil
import subprocess
from itertools import product
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import helper

import echochess
from echochess.bundle.portable.joining import single_file
from echochess.bundle.portable.parts import VIEW_GRAPHS, decision_graph
from echochess.bundle.scoring import onnx_session
from echochess.ensemble.voting import RULES, Calibration, Voting
from echochess.errors import BundleError
from echochess.features.views import VIEWS
from echochess.game import presets
from echochess.game.board import CELL_LETTERS
from echochess.game.fen import parse_fens, to_fens
from tests.support import QUICKLY, ROOT, small_boards

EXAMPLE = ROOT / "examples/javascript"


def run(graph, **inputs):
    model = helper.make_model(graph, ir_version=10, opset_imports=[helper.make_opsetid("", 20)])
    outputs = onnx_session(model.SerializeToString()).run(None, inputs)
    return dict(zip((output.name for output in graph.output), outputs, strict=True))


def all_kinds_of_level():
    generated = [presets.preset(name).generate(100, seed=3) for name in ("endless", "pawns", "large", "squads")]
    return [*generated, small_boards(200, seed=0), parse_fens(["8/8/8/8/8/8/8/K7"]).boards]


@pytest.mark.parametrize("view", VIEW_GRAPHS)
def test_each_view_has_an_onnx_twin(view):
    for boards in all_kinds_of_level():
        np.testing.assert_equal(run(VIEW_GRAPHS[view](), cells=boards), VIEWS[view](boards))


@pytest.mark.parametrize(("rule", "guarantee"), list(product(RULES, (None, 0.55))))
def test_the_decision_has_an_onnx_twin(rule, guarantee):
    voting = Voting(rule, (0.3, 0.5, 0.7, 1e-7), 0.45, 0.3, guarantee, (0.4, 0.3, 0.3, 0.0))
    calibration, passed = Calibration((0.1, 0.2, 0.3, 0.4), -0.5), np.zeros(500, bool)
    scores = np.random.default_rng(0).uniform(-0.1, 1.1, (500, 4)).clip(0, 1).astype(np.float32)
    answers = run(decision_graph(voting, calibration), scores=scores)
    assert (answers["solvable"] == voting.decide(scores.astype(float), passed).accepted).all()
    assert answers["probability"] == pytest.approx(calibration.probability(scores.astype(float), passed), abs=1e-6)


def test_a_bundle_that_needs_our_code_is_refused(bundle):
    with pytest.raises(BundleError, match=r"needs the 'graph' features, for rf, .* 'post' pre-filter.*=portable"):
        single_file(bundle)


@pytest.fixture(scope="module")
def portable(tmp_path_factory, shared_cache):
    """The portable experiment in small, with a second member so that there is a vote."""
    home = tmp_path_factory.mktemp("portable")
    small = ("data.levels=4000", "threshold.max_fpr=0.1", "members.graph_net.epochs=2", "members.cnn.epochs=1")
    places = (f"output_dir={home}/run", f"tracking.uri=sqlite:///{home}/mlflow.db", shared_cache)
    trained = echochess.train("+experiment=portable", "model=[graph_net,cnn]", *small, *QUICKLY, *places)
    (home / "model.onnx").write_bytes(single_file(trained.bundle))
    return trained, home


@pytest.mark.slow
def test_the_exported_file_alone_decides_as_the_bundle_does(portable, cli):
    trained, home = portable
    store = ("--tracking-uri", f"sqlite:///{home}/mlflow.db")
    assert cli("export", trained.run_id, "--format", "onnx", "--out", "model.onnx", *store).error is None
    model = onnx.load("model.onnx")
    onnx.checker.check_model(model, full_check=True)
    assert [opset.domain for opset in model.opset_import] == [""]

    session = onnx_session(Path("model.onnx").read_bytes())
    for boards in all_kinds_of_level()[:-1]:
        solvable, probability = session.run(["solvable", "probability"], {"cells": boards})
        expected = trained.bundle.predict(to_fens(boards))
        assert (solvable.dtype, probability.dtype) == (bool, np.float32)
        assert solvable.tolist() == expected["solvable"].tolist()
        assert probability == pytest.approx(expected["probability"], abs=1e-4)

    assert [each.shape for each in session.run(None, {"cells": np.empty((0, 64), np.uint8)})] == [(0,), (0,)]

    metadata = {entry.key: json.loads(entry.value) for entry in model.metadata_props}
    vectors = metadata["test_vectors"]
    answers, _ = session.run(None, {"cells": np.array([vector["cells"] for vector in vectors], np.uint8)})
    assert answers.tolist() == [vector["solvable"] for vector in vectors]
    assert set(answers) == {True, False}
    assert ("".join(metadata["cell_codes"]), metadata["model_card"]["max_fpr"]) == (CELL_LETTERS, 0.1)


@pytest.mark.slow
def test_the_javascript_example_agrees_with_python(portable):
    if not shutil.which("node") or not (EXAMPLE / "node_modules").exists():
        pytest.skip("it needs Node, and: npm install --prefix examples/javascript")
    trained, home = portable
    fens = to_fens(np.concatenate([boards[:15] for boards in all_kinds_of_level()[:4]]))
    command = ["node", EXAMPLE / "solvable.mjs", home / "model.onnx"]
    verdicts = list(map(json.loads, subprocess.check_output([*command, *fens]).splitlines()))
    expected = trained.bundle.predict(fens)
    assert [verdict["solvable"] for verdict in verdicts] == expected["solvable"].tolist()
    assert [verdict["probability"] for verdict in verdicts] == pytest.approx(expected["probability"], abs=1e-4)
    assert "not a compoundFEN" in subprocess.run([*command, "8/8/Kq"], capture_output=True, text=True).stderr


def test_a_new_bundle_carries_vectors_for_each_step(smoke):
    bundle = echochess.load_bundle(smoke.root / "bundle.zip")
    vectors = bundle.manifest.test_vectors
    predicted = bundle.predict([vector.fen for vector in vectors])
    assert predicted["solvable"].tolist() == [vector.solvable for vector in vectors]
    assert {vector.prefiltered for vector in vectors} == {True, False}
    for vector in vectors:
        named = dict(zip(bundle.manifest.feature_set.columns, vector.features, strict=True))
        assert named["black_queens"] == vector.cells.count(CELL_LETTERS.index("q"))
        assert bundle.scorer.score_table(0, np.array([vector.features], np.float32)) == pytest.approx(vector.scores[0])
