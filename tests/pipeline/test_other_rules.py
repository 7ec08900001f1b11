"""Runs, bundles and commands follow `rules=`."""

import json
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from fastapi.testclient import TestClient

import echochess
from echochess.data.labelling import Labeller
from echochess.data.levels import Levels
from echochess.errors import ConfigError, RulesError
from echochess.game import presets
from echochess.game.board import SPECIAL
from echochess.game.solver.api import solve_boards
from echochess.game.variants.rule_set import find_rules
from echochess.pipeline.config.composing import load_config
from echochess.serving.app import create_app
from tests.support import FORMAT_3, saved

PORTALS = find_rules("portals")
SMALL = ("model=[xgb,rf]", "members.rf.trees=10", "data.levels=900", "threshold.max_fpr=0.05", "report.plots=false")


@pytest.fixture(scope="module")
def portal_levels():
    return Levels.concatenate(Labeller(rules=PORTALS).generate(presets.preset("walled").under(PORTALS), 700, seed=9))


@pytest.fixture(scope="module")
def portals(tmp_path_factory, shared_cache):
    home = tmp_path_factory.mktemp("portals")
    uri = f"sqlite:///{home}/mlflow.db"
    result = echochess.train("rules=portals", *SMALL, f"output_dir={home}/run", f"tracking.uri={uri}", shared_cache)
    return SimpleNamespace(root=result.folder, report=result.report, bundle=result.bundle, uri=uri)


def test_the_defaults_follow_the_rules_and_give_way_to_the_users_choices():
    standard, other = load_config(), load_config("rules=portals")
    assert (standard.features, standard.prefilter, standard.data.levels) == ("aggregates", "graph", 50_000)
    assert (other.features, other.prefilter, other.data.levels) == ("portals", "none", 10_000)
    assert other.generator == presets.preset("walled").under(PORTALS)

    changed = load_config("rules=portals", "generator.shapes=4x4", "generator.kinds=NBRQK").generator
    assert (changed.shapes, changed.kinds, changed.obstacle_share) == ({"4x4": 1}, "NBRQK", (0.22, 0.42))
    assert load_config("rules=promotion", "preset=mixed").generator.mix == standard.generator.mix


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ("rules=portals prefilter=graph", "prefilter=graph works only under the standard rules"),
        ("rules=portals +experiment=best", "the player works only under the standard rules"),
        ("rules=portals +experiment=win_rate data.path=x.csv", "a win-rate model works only under the standard"),
        ("rules=portals model=resnet members.resnet.stream=true", "stream works only under the standard rules"),
        ("rules=portals generator.special_squares=[1,2]", r"rules=portals allows \[2, 2\]"),
        ("generator.special_squares=[2,2]", r"rules=standard allows \[0, 0\]"),
        ("features=twins", "gives the verdict away"),
        ("rules=unknown", "Set data.path=FILE"),
        ("rules=unknown data.path=x.csv data.labels=correct", "leave data.labels"),
    ],
)
def test_what_does_not_suit_the_rules_is_refused(overrides, message):
    with pytest.raises(ConfigError, match=message):
        load_config(*overrides.split())


def test_every_level_of_a_run_has_the_label_of_its_rules(run_until, portal_levels):
    extras = ("augment.symmetry=full", "augment.near_misses=0.05", "augment.synthetic_unsolvables=0.1")
    sizes = ("data.levels=500", "augment.mined_levels=50", "augment.mined_edits=1")
    dataset = run_until("augment", "rules=portals", saved(portal_levels[:300]), *extras, *sizes).augment
    assert all(dataset.added[source] for source in ("lookalikes", "hard negatives", "edits", "near misses"))
    for levels in (dataset.train[::3], dataset.validation, dataset.test):
        assert set((levels.boards == SPECIAL).sum(axis=1)) == {2}
        assert (solve_boards(levels.boards, rules=PORTALS).solvable == levels.labels).all()


def test_your_own_rules_are_never_cached_and_get_no_symmetry_by_default(run_until, monkeypatch):
    source = "import echochess, pathlib\nclass Mine(echochess.Rules):\n    def start(self, position):\n"
    source += "        return position._replace(grid=position.grid.replace(pathlib.Path('gone').read_text(), '.'))\n"
    Path("mine.py").write_text(source)
    monkeypatch.syspath_prepend(".")
    labels = []
    for letter in ("-", "x"):
        Path("gone").write_text(letter)
        small = ("generator.shapes=quad", "data.levels=199", "data.fresh_levels=0")
        results = run_until("augment", "rules=mine.Mine", *small, root=f"run{letter}")
        assert len(results.augment.train) == len(results.split.train)
        labels.append(results.ingest.levels.labels.sum())
    del sys.modules["mine"]
    assert labels[0] < labels[1]


def test_a_symmetry_that_does_not_hold_is_refused(run_until, monkeypatch):
    source = "import echochess\nclass NoWest(echochess.Rules):\n    symmetries = ('flip',)\n"
    source += "    def moves(self, position):\n        return [m for m in super().moves(position) if m[0] <= m[2]]\n"
    Path("one_way.py").write_text(source)
    monkeypatch.syspath_prepend(".")
    small = ("generator.shapes=quad", "data.levels=199", "data.fresh_levels=0", "augment.symmetry=full")
    with pytest.raises(RulesError, match="declares the symmetries flip, but these two levels have different verdicts"):
        run_until("augment", "rules=one_way.NoWest", *small)


def test_a_report_has_no_figure_for_other_rules_than_its_own(portals):
    assert portals.report["rules"]["name"] == portals.bundle.rules.name == "portals"
    assert set(portals.report["level_sets"]) == {"validation", "test", "test_rows"}
    assert not any("solvable" in measure for measure in portals.bundle.manifest.profile)
    assert "#6d28d9" in (portals.root / "report.html").read_text()  # a portal, on the board of a mistake


def test_commands_take_the_rules_from_the_bundle(portals, portal_levels, cli):
    saved(portal_levels)
    result = json.loads(cli("evaluate", "mine.csv", "--bundle", portals.root).out)
    assert result["labels"]["disagreements"] == 0
    assert result["recall"] > 0.8
    fens = [row["compoundFen"] for row in cli("next", "--bundle", portals.root, "--count", 20).rows]
    assert echochess.solve_many(fens, rules="portals").solvable.all()
    assert "Accepted" in cli("explain", fens[0], "--bundle", portals.root).out
    assert "'o' is a special square" in cli("predict", "mine.csv", "--bundle", FORMAT_3 / "bundle.zip").error
    assert cli("audit", "mine.csv", "--rules", "portals").messages.startswith("700 labels agree")


@pytest.mark.parametrize(
    "command",
    [
        "export BUNDLE --format onnx --out model.onnx",
        "next --bundle BUNDLE --difficulty hard",
        "design --bundle BUNDLE --win-rate 0.1-0.5",
        "design --bits 3 --rules portals",
        "review - --rules=portals",
        "solve - --rules portals --shortest",
        "solve - --rules portals --difficulty",
    ],
)
def test_what_needs_the_standard_rules_says_so_in_one_line(portals, cli, command):
    error = cli(
        *(portals.root if word == "BUNDLE" else word for word in command.split()), stdin="8/8/8/8/8/8/8/Kq6"
    ).error
    assert "works only under the standard rules" in error
    assert "\n" not in error


def test_the_service_follows_the_bundle_and_has_no_game(portals):
    with TestClient(create_app(portals.bundle, Path("game.db"))) as client:
        (level,) = client.get("/next").json()
        fens = {"fens": [level["compoundFen"]]}
        assert client.post("/predict", json=fens).json()[0]["solvable"]
        assert client.post("/solve", json=fens).json()[0]["moves"] == level["moves"]
        assert client.get("/healthz").json()["rules"] == "portals"
        for refusal in (client.get("/"), client.post("/inspect", json={"fen": "8/8/8/8/8/8/8/Kq6"})):
            assert "works only under the standard rules" in refusal.text
    assert not Path("game.db").exists()


def test_unknown_rules_go_by_the_file_and_never_mix_with_others(portals, portal_levels, cli, shared_cache):
    store = ("--tracking-uri", portals.uri)
    settings = ("model=xgb", "report.plots=false", f"tracking.uri={portals.uri}", "output_dir=run", shared_cache)
    result = echochess.train("rules=unknown", saved(portal_levels), *settings)
    assert result.report["level_sets"]["test"]["levels"] == result.report["splits"]["test"]
    assert result.report["members"]["xgb"]["training_rows"] == result.report["splits"]["train"]
    assert "test rows promise only a recall above" in Path("run/report.html").read_text()

    boards = presets.preset("walled").under(PORTALS).generate(200, seed=10)
    saved(Levels(boards, np.arange(200) % 2 == 0), path="noise.csv")
    assert "failed the check" in cli("evaluate", "noise.csv", "--bundle", "run", "--check").error

    assert "Left out 1 solvability (rules=portals) runs" in cli("compare", *store).messages
    assert "can't be compared" in cli("compare", "run", portals.root, *store).error
    assert "can't be compared" in cli("evaluate", "mine.csv", "--bundle", "run", "--bundle", portals.root).error
    assert cli("promote", portals.root, "--force", *store).error is None
    assert "the champion is a solvability (rules=portals) model" in cli("promote", "run", *store).error
