import json
import pickle
import zipfile
from pathlib import Path

import onnx
import onnxruntime
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from echochess import load_bundle
from echochess.bundle.archive import checksum
from echochess.bundle.forest import Forest
from echochess.bundle.predictor import Bundle
from echochess.ensemble.voting import RULES
from echochess.errors import BundleError
from echochess.features.sets import feature_set
from echochess.game.generator import Generator
from echochess.game.presets import preset
from echochess.game.solver.api import solve_boards
from echochess.pipeline.steps.export import check_export
from tests.support import CLASSIC_7, FORMAT_1, FORMAT_2, FORMAT_3, python

FORMAT_4 = FORMAT_1.with_name("format_4")
ORIGINAL = FORMAT_1 / "bundle.zip"


def test_a_format_1_bundle_gives_the_predictions_that_it_always_has(bundle):
    """Never remake these files: they stand for the bundles that users have stored."""
    expected = pd.read_csv(FORMAT_1 / "expected.csv", keep_default_na=False)
    predicted = bundle.predict(expected["compoundFen"])
    assert predicted.pop("probability").isna().all()
    predicted["reason"] = predicted["reason"].str.replace(r"^outvoted[^;]*(; )?", "", regex=True)  # not stored then
    pd.testing.assert_frame_equal(predicted, expected, atol=1e-5)


@pytest.mark.parametrize("stored", ["bundle.zip", "bundle.pickle"])
def test_a_format_2_bundle_gives_the_predictions_that_it_always_has_and_deals_endless_levels(stored):
    path = FORMAT_2 / stored
    bundle = load_bundle(path) if path.suffix == ".zip" else pickle.loads(path.read_bytes())
    expected = pd.read_csv(FORMAT_2 / "expected.csv", keep_default_na=False)
    pd.testing.assert_frame_equal(bundle.predict(expected["compoundFen"]), expected, atol=1e-5)
    assert bundle.generator == Generator()


@pytest.mark.parametrize("folder", [FORMAT_3, FORMAT_4], ids=["3", "4"])
def test_a_later_format_gives_the_predictions_that_it_always_has(folder):
    """The bundle of format 4 has a `narrowed_net`, which can no longer be trained."""
    expected = pd.read_csv(folder / "expected.csv", keep_default_na=False)
    predicted = load_bundle(folder / "bundle.zip").predict(expected["compoundFen"])
    pd.testing.assert_frame_equal(predicted, expected, atol=1e-5)


@pytest.mark.parametrize("rule", RULES)
def test_asking_members_in_turn_gives_the_verdict_of_asking_all(bundle, rule):
    voting = bundle.manifest.voting.model_copy(update={"rule": rule})
    bundle = Bundle(bundle.manifest.model_copy(update={"voting": voting}), bundle.graphs)
    boards = preset("broad").generate(300, seed=0)
    boards = boards[solve_boards(boards).solvable]
    accepted = bundle.judge(boards).decision.accepted.tolist()
    assert set(accepted) == {True, False}
    assert list(map(bundle.accepts_solvable, boards)) == accepted


def test_invalid_and_unsupported_levels_are_flagged_in_place(bundle):
    table = bundle.predict(["junk", CLASSIC_7, None, "8/8/8/8/8/8/8/KKq5"])
    assert table["score"].isna().tolist() == [True, False, True, False]
    assert [reason.split(":")[0] for reason in table["reason"]] == ["invalid", "unsupported level"] * 2
    assert "pawns" in table["reason"][1]
    assert "squads or this shape" in table["reason"][3]
    assert bundle.predict([]).shape == (0, 6)


def test_serving_imports_no_training_library_and_writes_nothing():
    code = (
        f"import sys, echochess, echochess.serving.app;"
        f"echochess.load_bundle({str(ORIGINAL)!r}).predict([{CLASSIC_7!r}]);"
        "print(*{'torch', 'sklearn', 'xgboost', 'mlflow', 'hydra'} & set(sys.modules), end='none')"
    )
    assert python("-c", code).stdout == "none"
    assert not list(Path().iterdir())


def altered(change):
    with zipfile.ZipFile(ORIGINAL) as archive:
        entries = {name: archive.read(name) for name in archive.namelist()}
    manifest = json.loads(entries.pop("manifest.json"))
    change(manifest, entries)
    with zipfile.ZipFile("altered.zip", "w") as archive:
        for name, content in {"manifest.json": json.dumps(manifest), **entries}.items():
            archive.writestr(name, content)
    return "altered.zip"


def swap_in_junk(manifest, entries):
    entries["rf.onnx"] = b"junk"
    manifest["members"][0]["sha256"] = checksum(b"junk")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda manifest, _: manifest.update(format_version=6), "format version 6 is newer"),
        (lambda manifest, _: manifest.update(rules_version=2), "version 2 of the game's rules"),
        (lambda manifest, _: manifest.update(calibration={"weights": [1], "intercept": 0}), "one weight for each"),
        (lambda manifest, _: manifest["feature_set"].update(version=9), "upgrade"),
        (lambda manifest, _: manifest["feature_set"].update(name="post"), "not a model that fits"),
        (lambda manifest, _: manifest["members"][0].update(view="os.system"), "model input"),
        (lambda manifest, _: manifest["members"][0].update(threshold="high"), "members.0.threshold"),
        (lambda manifest, _: manifest["members"][0].update(file="../../rf.onnx"), "missing"),
        (lambda _, entries: entries.update({"rf.onnx": b"junk"}), "checksum of rf.onnx"),
        (swap_in_junk, "not a model"),
    ],
)
def test_an_altered_bundle_is_refused(change, cause):
    with pytest.raises(BundleError, match=cause):
        load_bundle(altered(change))


@given(st.floats(0, 1), st.integers(0, 40), st.binary(max_size=4))
def test_a_damaged_bundle_is_refused_or_unchanged(bundle, where, dropped, inserted):
    content = ORIGINAL.read_bytes()
    at = int(where * len(content))
    Path("damaged.zip").write_bytes(content[:at] + inserted + content[at + dropped :])
    try:
        loaded = load_bundle("damaged.zip")
    except BundleError:
        return
    assert loaded.manifest == bundle.manifest


@pytest.mark.parametrize("member", ["rf.onnx", "xgb.onnx"])
def test_the_forest_kernel_agrees_with_onnxruntime_and_declines_a_cycle(levels, member):
    graph, table = zipfile.Path(ORIGINAL, member).read_bytes(), feature_set("graph").table(levels.boards)
    expected = onnxruntime.InferenceSession(graph).run(None, {"table": table})[-1][:, 1]
    assert Forest.from_onnx(graph, table.shape[1])(table) == pytest.approx(expected, abs=1e-6)

    model = onnx.load_model_from_string(graph)
    next(field for field in model.graph.node[0].attribute if field.name == "nodes_truenodeids").ints[0] = 0
    assert Forest.from_onnx(model.SerializeToString(), table.shape[1]) is None


def test_an_export_that_strays_from_the_trained_models_is_caught(bundle, levels):
    scores = bundle.judge(levels.boards).scores
    check_export(bundle, levels.boards, scores)
    scores[7, 0] += 0.01
    with pytest.raises(BundleError, match="export of rf"):
        check_export(bundle, levels.boards, scores)
