"""The manual's examples, run as they stand."""

import doctest
import re
import shutil
from pathlib import Path

import pytest

import echochess
from echochess.errors import BundleError
from echochess.features.sets import feature_set
from tests.support import CLASSIC_7, FORMAT_3, ROOT, python, rows_of, shell

EXAMPLES = [pytest.param(name, marks=[pytest.mark.slow] * (name == "train")) for name in echochess.__all__]


@pytest.mark.parametrize("name", EXAMPLES)
def test_the_examples_in_the_public_docstrings_hold(name):
    shutil.copy(FORMAT_3 / "bundle.zip", "bundle.zip")
    runner = doctest.DocTestRunner()
    for example in doctest.DocTestFinder().find(getattr(echochess, name), name):
        runner.run(example)
    assert runner.tries or name in ("EchoChessError", "Position")
    assert not runner.failures


def test_every_link_in_the_manual_leads_somewhere():
    for page in [*ROOT.glob("*.md"), *(ROOT / "docs").rglob("*.md")]:
        for link in re.findall(r'(?:\]\(|src=")(?!http)([^)"]+)', page.read_text()):
            name, _, anchor = link.partition("#")
            target = page.parent / name if name else page
            assert target.exists(), f"{page.name}: {link}"
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE) if anchor else [""]
            anchors = {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}
            assert anchor in anchors, f"{page.name}: {link}"


def blocks(page, pattern):
    return re.findall(rf"```{pattern}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)


@pytest.mark.slow
def test_your_own_parts_train_export_and_predict():
    for name, text in blocks("extending.md", r'\w+ title="([^"]+)"'):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)
    (commands,) = blocks("extending.md", "sh")
    result = shell(commands)
    assert result.returncode == 0, result.stderr
    predictions = rows_of(result.stdout[result.stdout.index("compoundFen") :])
    assert len(predictions) == 20
    assert not {"q", "r"} & set("".join(row["compoundFen"] for row in predictions))
    assert "chance" not in result.stderr

    with pytest.raises(BundleError, match=r"Install my_features, .* pass --features my_features\.BISHOPS"):
        echochess.load_bundle("mine.zip")
    with pytest.raises(BundleError, match="another name, version or list of columns"):
        echochess.load_bundle("mine.zip", features=feature_set("graph"))
    assert "Did you mean 'mine'" in python("-m", "train", "+experiment=mien").stderr

    Path("my_model.py").write_text(Path("my_model.py").read_text().replace("leaf=5", "leaf=6"))
    again = python("-m", "train", "+experiment=mine", "report.plots=false").stderr
    assert "no fitting: logistic." in again
    assert "Training extra_trees" in again

    Path("my_features.py").unlink()  # the MLflow model has its own copy
    model = next(Path("mlruns").rglob("MLmodel")).parent
    code = f"import echochess, mlflow; print(len(mlflow.pyfunc.load_model({str(model)!r}).predict([{CLASSIC_7!r}])))"
    assert python("-c", code).stdout == "1\n"


@pytest.mark.slow
def test_a_new_rule_becomes_a_bundle_that_needs_none_of_its_code(cli):
    ((name, source),) = blocks("rules.md", r'\w+ title="([^"]+)"')
    assert len(source.splitlines()) < 40
    Path(name).write_text(source)
    *training, predicting, picking = blocks("rules.md", "sh")[1].splitlines()
    trained = shell("\n".join(training))
    assert "Rules:        my_rules.Exploding" in trained.stdout, trained.stderr

    Path(name).rename("hidden.py")
    result = shell(f"{predicting}\n{picking}")
    assert "likely, and not proven" in result.stderr
    assert cli("evaluate", "levels.csv", "--bundle", "exploding").error is None
    assert "add --trust" in cli("reproduce", "exploding").error

    Path(name).write_text(source.replace("version = 1", "version = 2"))
    assert "now my_rules.Exploding, version 2" in shell("echochess reproduce exploding --trust").stderr

    picks = "\n".join(row["compoundFen"] for row in rows_of(result.stdout))
    solved = cli("solve", "-", "--rules", "hidden.Exploding", stdin=picks).rows
    assert [row["status"] for row in solved] == ["solvable"] * 3


@pytest.mark.slow
def test_the_notebook_example(capsys):
    shutil.copytree(ROOT / "data", "data")
    names = {}
    exec(*blocks("api.md", "python"), names)
    assert names["best"] == "xgb"
    assert capsys.readouterr().err.count("Training xgb") == 1
    assert names["alone"].run_id != names["both"].run_id
    assert names["predictions"].equals(names["alone"].bundle.predict(names["levels"]["compoundFen"]))
    assert names["auc"] > 0.95
