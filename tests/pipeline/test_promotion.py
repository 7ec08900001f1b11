"""The alias must never end on a worse model, however it is asked for."""

import itertools
import json
import random
import re
import shutil
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import mlflow
import psutil
import pytest
import requests

from echochess import load_bundle, train
from echochess.data.labelling import Labeller
from echochess.data.levels import Levels
from echochess.game.generator import Generator
from echochess.pipeline.tracking import alias_lock
from tests.support import CLASSIC_7, QUICKLY, python, rows_of, saved, with_our_programs

pytestmark = pytest.mark.slow

SMALL = ("+experiment=xgb", "preset=endless", "data.levels=3000", "members.xgb.trees=30", "report.plots=false")
RECIPES = {
    "good": [],
    "better": ["data.levels=12000", "members.xgb.trees=100"],
    "narrow": ["generator.shapes=quad"],
    "loose": ["threshold.max_fpr=0.05"],
    "collapsed": ["threshold.max_fpr=0.00001", "members.xgb.trees=1", "members.xgb.depth=1"],
}


@pytest.fixture(scope="module")
def runs(tmp_path_factory, shared_cache):
    home = tmp_path_factory.mktemp("promotion")
    uri = f"sqlite:///{home}/mlflow.db"
    ids = {
        name: train(
            *SMALL, *own, f"name={name}", f"output_dir={home}/{name}", f"tracking.uri={uri}", shared_cache
        ).run_id
        for name, own in RECIPES.items()
    }
    return SimpleNamespace(home=home, uri=uri, ids=ids, **ids)


@pytest.fixture(autouse=True)
def _one_store(_own_folder, runs, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", runs.uri)


def champion(uri, alias):
    return mlflow.MlflowClient(uri, uri).get_model_version_by_alias("echochess", alias)


def test_the_alias_never_ends_on_a_model_that_fresh_levels_show_to_be_clearly_worse(runs, cli):
    bundles = {name: load_bundle(runs.home / name / "bundle.zip") for name in RECIPES}
    fresh = {
        name: Levels.concatenate(Labeller().generate(bundles[name].generator, 150_000, seed=77))
        for name in ("good", "narrow")
    }
    rates = {}
    for (name, bundle), (kind, levels) in itertools.product(bundles.items(), fresh.items()):
        accepted = bundle.judge(levels.boards).decision.accepted
        rates[name, kind] = accepted[levels.labels].mean(), accepted[~levels.labels].mean()

    def is_clearly_worse(name, than):
        kinds = {"narrow" if each == "narrow" else "good" for each in (name, than)}
        both = [(rates[name, kind], rates[than, kind]) for kind in kinds]
        return any(ours[0] < theirs[0] - 0.01 or ours[1] > 1.5 * theirs[1] + 0.001 for ours, theirs in both)

    moves = 0
    pairs = random.Random(0).sample(list(itertools.permutations(RECIPES, 2)), 14)
    for number, (first, second) in enumerate([*pairs, ("good", "better")]):
        assert cli("promote", runs.ids[first], "--alias", f"pair{number}", "--force").error is None
        is_promoted = cli("promote", runs.ids[second], "--alias", f"pair{number}").error is None
        assert champion(runs.uri, f"pair{number}").run_id == runs.ids[second if is_promoted else first]
        assert not (is_promoted and is_clearly_worse(second, than=first)), (first, second)
        moves += is_promoted
    assert moves, "refusing everything is no rule"


def test_each_refusal_says_why(runs, cli):
    def promote(name, *options):
        return cli("promote", runs.ids[name], "--alias", "why", *options).error

    assert "it accepts next to nothing" in promote("collapsed")
    assert promote("good") is None
    assert "On the champion's levels (endless), its FPR is" in promote("narrow")
    assert "its recall is better, but that trade is yours to make" in promote("loose")
    assert "points below the champion's" in promote("collapsed")
    assert promote("better") is None


def test_the_levels_that_the_user_names_decide(runs, cli):
    Path("conf/preset").mkdir(parents=True)
    Path("conf/preset/quads.yaml").write_text("# @package generator\nshapes: quad")
    cli("promote", runs.good, "--alias", "named", "--force")
    assert cli("promote", runs.narrow, "--alias", "named", "--preset", "quads").error is None

    cli("promote", runs.good, "--alias", "named", "--force")
    levels = Levels.concatenate(Labeller().generate(Generator(), 3000, seed=5))
    saved(levels[:40], path="few.csv"), saved(levels[levels.labels], path="archive.csv")
    assert "in doubt" in cli("promote", runs.better, "--alias", "named", "--data", "few.csv").error
    unchecked = cli("promote", runs.better, "--alias", "named", "--data", "archive.csv", "--labels", "given")
    assert "no new unsolvable level" in unchecked.error
    widened = cli("promote", runs.better, "--alias", "named", "--data", "archive.csv")  # its lookalikes give an FPR
    assert re.search(r"candidate +[\d.]+% \(\S+\) +[\d.]+% \(", widened.out + widened.messages)


def test_a_version_shows_its_run_and_figures_and_whether_it_was_forced(runs, cli, monkeypatch):
    registry = f"sqlite:///{Path.cwd()}/registry.db"
    monkeypatch.setenv("MLFLOW_REGISTRY_URI", registry)
    for name, options, forced in (("good", (), "false"), ("collapsed", ("--force",), "true")):
        assert cli("promote", runs.ids[name], *options).error is None
        version = champion(registry, "champion")
        metrics = json.loads((runs.home / name / "metrics.json").read_text())
        assert (version.tags["run_id"], version.tags["forced"]) == (runs.ids[name], forced)
        for key in ("test_recall", "test_fpr", "max_fpr"):
            assert float(version.tags[key]) == pytest.approx(metrics[key], rel=1e-4)
        assert ("forced" in version.description) == bool(options)


def test_a_champion_in_another_store_is_compared_or_refused_and_a_deleted_one_gives_way(
    runs, cli, monkeypatch, shared_cache
):
    monkeypatch.setenv("MLFLOW_REGISTRY_URI", f"sqlite:///{Path.cwd()}/registry.db")
    other = ("--tracking-uri", "sqlite:///other/mlflow.db")
    theirs = train(*SMALL, "output_dir=theirs", f"tracking.uri={other[1]}", shared_cache).run_id
    assert cli("promote", theirs, *other).error is None
    assert "its FPR is" in cli("promote", runs.loose).error
    assert cli("export", "champion", "--out", "b.zip").error is None
    assert Path("b.zip").read_bytes() == Path("theirs/bundle.zip").read_bytes()

    shutil.move("other/mlruns", "gone")
    assert "can't be compared with the champion" in cli("promote", runs.better).error
    assert cli("promote", runs.loose, "--force").error is None

    shutil.copy(runs.home / "mlflow.db", "copy.db")
    mlflow.MlflowClient("sqlite:///copy.db").delete_run(runs.loose)
    assert cli("promote", runs.good, "--tracking-uri", "sqlite:///copy.db").error is None


def promoting(*arguments):
    command = [sys.executable, "-m", "echochess.cli", "promote", *arguments]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def wait_for(condition):
    deadline = time.monotonic() + 200
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def test_a_promotion_that_was_killed_keeps_no_other_waiting_for_good(runs, cli, monkeypatch):
    monkeypatch.setattr(alias_lock, "BEAT_SECONDS", 0.05)
    cli("promote", runs.good, "--alias", "killed", "--force")
    client = mlflow.MlflowClient(runs.uri, runs.uri)

    def locks():
        return [key for key in client.get_registered_model("echochess").tags if key.startswith("promoting.")]

    with promoting(runs.better, "--alias", "killed") as process:
        wait_for(locks)
        process.kill()
    assert "Waiting for another promotion" in cli("promote", runs.loose, "--alias", "killed", "--force").messages
    assert not locks()


@pytest.fixture
def server():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    options = ["--backend-store-uri", "sqlite:///served.db", "--port", str(port), "--workers", "1"]
    command = [sys.executable, "-m", "mlflow", "server", *options]
    environment = with_our_programs() | {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    process = psutil.Popen(command, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)

    def is_up():
        assert process.poll() is None
        with suppress(requests.ConnectionError):
            return requests.get(f"http://127.0.0.1:{port}/health").ok

    try:
        wait_for(is_up)
        yield f"http://127.0.0.1:{port}"
    finally:
        for each in [*process.children(recursive=True), process]:
            with suppress(psutil.NoSuchProcess):
                each.kill()


def test_on_a_server_two_promotions_at_once_act_in_turn_and_every_name_exports(server, cli, monkeypatch, shared_cache):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", server)
    good, loose = (
        train(*SMALL, *RECIPES[name], f"output_dir={name}", shared_cache).run_id for name in ("good", "loose")
    )
    with promoting(good) as first, promoting(loose) as second:
        errors = [each.communicate()[1] for each in (first, second)]
    assert sorted([first.returncode, second.returncode]) == [0, 1], errors
    winner, folder = (good, "good") if first.returncode == 0 else (loose, "loose")
    assert champion(server, "champion").run_id == winner

    for name in ("champion", "models:/echochess/1", "models:/echochess/latest", f"runs:/{winner}/ensemble"):
        assert cli("export", name, "--out", f"{len(name)}.zip").error is None
        assert Path(f"{len(name)}.zip").read_bytes() == Path(folder, "bundle.zip").read_bytes()

    assert cli("promote", good if winner == loose else loose, "--force").error is None
    assert cli("rollback").error is None
    assert cli("export", "champion", "--out", "restored.zip").error is None
    assert Path("restored.zip").read_bytes() == Path(folder, "bundle.zip").read_bytes()


def test_each_rollback_goes_back_one_more_and_the_history_says_why(runs, cli):
    alias = ("--alias", "undone")

    def holder():
        cli("export", "undone", "--out", "held.zip")
        held = Path("held.zip").read_bytes()
        return next(name for name in RECIPES if (runs.home / name / "bundle.zip").read_bytes() == held)

    assert "no model has had the alias 'undone'" in cli("rollback", *alias).error
    cli("promote", runs.good, *alias)
    for run in (runs.loose, runs.loose, runs.narrow):
        cli("promote", run, *alias, "--force", "--reason", 'für "März", 1')
    holders = []
    for _ in range(2):
        assert cli("rollback", *alias).error is None
        holders.append(holder())
    assert holders == ["loose", "good"]
    assert "no model is recorded as having had undone before" in cli("rollback", *alias).error

    rows = cli("history", *alias).rows
    assert [row["run_id"] for row in rows] == [runs.good, runs.loose, runs.narrow, runs.loose, runs.good]
    assert [row["how"] for row in rows] == ["promoted", "forced", "forced", "rolled back", "rolled back"]
    assert [row["why"] for row in rows[:2]] == ["fit to ship on its levels (endless)", 'für "März", 1']


def test_an_alias_that_was_set_with_no_history_can_be_rolled_back_to(runs, cli):
    cli("promote", runs.good, "--alias", "other", "--force")
    version = champion(runs.uri, "other").version
    mlflow.MlflowClient(runs.uri, runs.uri).set_registered_model_alias("echochess", "by_hand", version)
    cli("promote", runs.loose, "--alias", "by_hand", "--force")
    assert cli("rollback", "--alias", "by_hand").error is None
    assert champion(runs.uri, "by_hand").run_id == runs.good
    assert [row["how"] for row in cli("history", "--alias", "by_hand").rows] == [
        "set elsewhere",
        "forced",
        "rolled back",
    ]


def test_compare_has_a_column_for_each_setting_that_differs(runs, cli):
    result = cli("compare", runs.good, runs.loose, runs.better)
    rows = {row["name"]: row for row in result.rows}
    settings = [key for key in rows["good"] if "." in key]
    assert sorted(settings) == ["data.levels", "members.xgb.trees", "threshold.max_fpr"]
    assert [rows[name]["threshold.max_fpr"] for name in ("good", "loose")] == ["null", "0.05"]
    assert all(key in result.messages for key in settings)


def test_an_operating_point_is_what_a_run_with_that_cap_ships(runs):
    points = {row["max_fpr"]: row for row in rows_of((runs.home / "good/operating_points.csv").read_text())}
    shipped = json.loads((runs.home / "loose/metrics.json").read_text())
    assert len(points) == 6
    for rate in ("recall", "fpr"):
        assert float(points["0.05"][rate]) == pytest.approx(shipped[f"validation_{rate}"], abs=1e-6)
    assert float(points["0.001"]["recall"]) < float(points["0.05"]["recall"])


OWN_FEATURES = """
from echochess.features.sets import feature_set
WALLS = feature_set("graph").extended("walls", ["walls"], lambda boards: (boards[:, :{}] == 13).sum(axis=1), version={})
"""


def test_models_whose_features_file_has_changed_each_run_with_their_own(runs):
    def echochess(*arguments):
        return python("-B", "-m", "echochess.cli", *arguments, "--alias", "own", "--features", "walls.WALLS")

    for version, squares in ((1, 32), (2, 40)):
        Path("walls.py").write_text(OWN_FEATURES.format(squares, version))
        trained = python("-B", "-m", "train", *SMALL, *QUICKLY, "features=walls.WALLS", f"output_dir=v{version}")
        assert trained.returncode == 0, trained.stderr
        if version == 2:
            assert "can't be compared with the champion" in echochess("promote", "v2").stderr
        assert "is now version" in echochess("promote", f"v{version}", "--force").stdout

    newest = int(champion(runs.uri, "own").version)
    code = (
        "import echochess, mlflow, walls;"
        f"models = [mlflow.pyfunc.load_model(f'models:/echochess/{{n}}') for n in ({newest - 1}, {newest})];"
        f"print([len(model.predict([{CLASSIC_7!r}])) for model in models], walls.WALLS.version)"
    )
    loaded = python("-B", "-c", code)
    assert loaded.stdout == "[1, 1] 2\n", loaded.stderr

    Path("walls.py").write_text(OWN_FEATURES.format(20, 2))
    changed = python("-B", "-m", "echochess.cli", "explain", CLASSIC_7, "--bundle", "v2", "--features", "walls.WALLS")
    assert "computes other values than it did in training" in changed.stderr
