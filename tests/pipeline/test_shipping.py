"""One team's story: train on a file, promote, see the levels change, retrain, promote, serve and reproduce."""

import json
import shutil
import zipfile
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from echochess import load_bundle, train
from echochess.data.labelling import Labeller
from echochess.data.levels import Levels
from echochess.ensemble.intervals import Estimate
from echochess.game.fen import to_fens
from echochess.game.generator import Generator
from echochess.game.presets import preset
from echochess.game.symmetry import symmetric
from echochess.runs.scorecards import SolvabilityScorecard
from tests.support import CLASSIC_7, FORMAT_1, saved

pytestmark = pytest.mark.slow


def noisy(generator, count, seed):
    """Levels of which every 33rd is called unsolvable, whatever it is."""
    levels = Levels.concatenate(Labeller().generate(generator, count, seed))
    return Levels(levels.boards, levels.labels & (np.arange(count) % 33 != 0))


@pytest.fixture(scope="module")
def team(tmp_path_factory, shared_cache):
    home = tmp_path_factory.mktemp("Level%20Lab")
    uri = f"sqlite:///{home}/mlflow.db"
    common = ("+experiment=xgb", "data.levels=4000", "report.plots=false", f"tracking.uri={uri}", shared_cache)
    files = {
        "january": saved(noisy(Generator(), 2000, 1), path=home / "january.csv"),
        "march": saved(noisy(preset("daily"), 2000, 2), path=home / "march.csv"),
    }
    saved(noisy(Generator(), 6000, 3), path=home / "february.csv")
    recipes = {
        "first": [files["january"]],
        "lax": [files["january"], "threshold.max_fpr=0.01"],
        "second": [files["march"]],
    }
    ids = {name: train(*common, *own, f"output_dir={home}/{name}").run_id for name, own in recipes.items()}
    return SimpleNamespace(home=home, uri=uri, **ids)


@pytest.fixture(autouse=True)
def _one_store(_own_folder, team, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", team.uri)


def test_the_story(team, cli):
    assert "version" in cli("promote", team.first[:8], "--data", team.home / "february.csv").out
    unchanged = cli("evaluate", team.home / "february.csv", "--bundle", "champion", "--check")
    assert unchanged.error is None
    assert "no clear difference" in unchanged.messages

    changed = cli("evaluate", team.home / "march.csv", "--bundle", "champion", "--check")
    figures = json.loads(changed.out)
    assert changed.error == "error: champion failed the check"
    assert any("not trained on" in problem for problem in figures["problems"])
    assert {"black pawns", "obstacles"} <= {each["measure"] for each in figures["differences"]}

    assert cli("promote", team.home / "second", "--force").error is None
    assert cli("evaluate", team.home / "march.csv", "--bundle", "champion", "--check").error is None
    assert team.second in cli("next").messages
    assert cli("reproduce", team.first[:8]).out.startswith("Reproduced")


def test_the_runs_stay_in_a_folder_with_an_escape_in_its_name(team):
    assert (team.home / "mlflow.db").stat().st_size
    assert not list(team.home.parent.glob("Level Lab*"))


@pytest.mark.parametrize("change", [lambda rows: sorted(rows), lambda rows: [*rows, f"{CLASSIC_7},True"]])
def test_the_rows_that_a_bundle_learned_from_are_counted_and_left_out(team, cli, change):
    header, *rows = (team.home / "january.csv").read_text().splitlines()
    Path("again.csv").write_text("\n".join([header, *change(rows)]))
    shutil.copy(team.home / "first/bundle.zip", "bundle.zip")
    answer = cli("evaluate", "again.csv", "--bundle", "bundle.zip", "--tracking-uri", "sqlite:///none.db")
    figures = json.loads(answer.out)
    tested = json.loads((team.home / "first/report.json").read_text())["splits"]["test"]
    assert figures["rows"]["trained_on"] == 2000 - tested
    assert figures["levels"] in (tested, tested + 1)
    assert f"Left out {2000 - tested:,} of" in answer.messages


def test_a_file_of_which_much_cannot_be_read_fails_as_in_training(team, levels, cli):
    saved(levels[:20], *(f"{fen},solved" for fen in to_fens(levels.boards[20:500])))
    assert "480 of 500 rows were rejected" in cli("evaluate", "mine.csv", "--bundle", team.first, "--check").error


def test_mirrored_copies_in_a_file_narrow_no_interval(team, levels, cli):
    boards, rows = symmetric(levels.boards[2000:])
    saved(levels[2000:]), saved(Levels(boards, levels.labels[2000:][rows]), path="copies.csv")
    plain, copied = (
        json.loads(cli("evaluate", name, "--bundle", team.first).out) for name in ("mine.csv", "copies.csv")
    )
    assert copied["levels"] > 10 * plain["levels"]
    for rate in ("recall", "fpr"):
        assert np.ptp(copied[f"{rate}_interval"]) > 0.8 * np.ptp(plain[f"{rate}_interval"])


def test_the_winner_is_the_best_of_those_that_keep_to_the_lowest_cap(team, cli):
    saved(Levels.concatenate(Labeller().generate(Generator(), 150_000, seed=9)))
    answer = cli("evaluate", "mine.csv", "--bundle", team.lax, "--bundle", team.first)
    lax, first = json.loads(answer.out)
    assert lax["recall"] > first["recall"]
    assert (lax["winner"], lax["tied_with_best"], first["winner"]) == (False, False, True)
    assert f"The winner is {team.first}." in answer.messages


def test_wrong_labels_are_corrected_as_in_training_and_that_is_said(team, cli):
    evaluate = ("evaluate", team.home / "february.csv", "--bundle", team.home / "first")
    corrected = cli(*evaluate)
    figures = json.loads(corrected.out)
    assert figures["labels"]["corrected"] == 158
    assert "corrected where the solver has a proof" in corrected.messages
    assert figures["fpr"] < 0.01 < 0.1 < json.loads(cli(*evaluate, "--labels", "given").out)["fpr"]


def test_inverted_labels_are_refused(levels, cli):
    saved(Levels(levels.boards, ~levels.labels))
    assert "may be inverted" in cli("evaluate", "mine.csv", "--bundle", FORMAT_1 / "bundle.zip").error


@pytest.mark.parametrize(("label", "measured", "lacking"), [(True, "recall", "fpr"), (False, "fpr", "recall")])
def test_what_one_class_cannot_show_is_null(team, levels, cli, label, measured, lacking):
    saved(levels[2000:][levels.labels[2000:] == label])
    answer = cli("evaluate", "mine.csv", "--bundle", team.first, "--bundle", team.lax)
    for figures in json.loads(answer.out):
        assert None not in (figures[measured], figures["against_best"][measured])
        assert {figures[lacking], figures["roc_auc"], figures["against_best"][lacking]} == {None}
    assert "Warning: the file has no" in answer.messages


@pytest.mark.parametrize(
    ("change", "unsupported", "problem"),
    [
        ({"fpr": Estimate(0.02, 0.01, 0.03)}, 10, "clearly above its cap"),
        ({"recall": Estimate(0.8, 0.78, 0.82)}, 10, "recall has fallen"),
        ({}, 100, "not trained on"),
    ],
)
def test_each_problem_alone_fails_the_check(team, change, unsupported, problem):
    bundle = load_bundle(team.home / "first/bundle.zip")

    def problems(estimates, unsupported):
        card = SolvabilityScorecard(bundle, None, np.arange(1000) < unsupported)
        vars(card)["estimates"] = estimates
        return card.problems

    healthy = {"recall": Estimate(0.99, 0.98, 1), "fpr": Estimate(0.001, 0, 0.002)}
    assert not problems(healthy, 10)
    (found,) = problems(healthy | change, unsupported)
    assert problem in found


def test_slices_count_a_shared_level_for_each_player_and_merge_times_into_days(team, levels, cli):
    daily = Levels.concatenate(Labeller().generate(preset("daily"), 300, seed=4))
    parts = {"Zoë": levels[2000:2300], "=ann": levels[2200:2400], "bo": daily}
    rows = [(*row, name) for name, part in parts.items() for row in zip(to_fens(part.boards), part.labels, strict=True)]
    table = pd.DataFrame(rows, columns=["compoundFen", "solvability", "Player"])
    table["when"] = pd.date_range("2026-01-01", periods=800, freq="9min")
    table["id"] = 1900 + table.index % 200
    table.to_parquet("played.parquet")
    evaluate = ("evaluate", "played.parquet", "--bundle", team.first, "--by")
    by_player = json.loads(cli(*evaluate, "player").out)["by"]
    assert {name: (each["levels"], bool(each["problems"])) for name, each in by_player.items()} == {
        "Zoë": (300, False),
        "=ann": (200, False),
        "bo": (300, True),
    }
    assert list(json.loads(cli(*evaluate, "when").out)["by"]) == [f"2026-01-0{day}" for day in range(1, 6)]
    assert "1900" in json.loads(cli(*evaluate, "id").out)["by"]
    assert "no 'team' column" in cli(*evaluate, "team").error


def test_every_name_of_a_run_leads_to_it(team, cli):
    cli("promote", team.lax, "--alias", "named", "--force")
    shutil.copy(team.home / "lax/bundle.zip", "copy.zip")
    for name in (team.lax, team.lax[:8], "named", "models:/echochess@named", team.home / "lax", "copy.zip"):
        assert cli("compare", name).rows[0]["run_id"] == team.lax
        assert cli("export", name, "--out", "out.zip").error is None
        assert Path("out.zip").read_bytes() == Path("copy.zip").read_bytes()
        assert cli("predict", "-", "--bundle", name, stdin="8/8/8/8/8/8/8/Kq6").rows
    shutil.copytree(team.home / "first", "named")
    assert cli("compare", "named").rows[0]["run_id"] == team.first
    assert cli("export", "named", "--out", "named/copy.zip").error is None
    assert "Did you mean 'named'" in cli("predict", "-", "--bundle", "namd").error
    assert "can't be opened" in cli("predict", "-", "--bundle", "lost.zip").error
    assert "no finished run in this store" in cli("promote", FORMAT_1 / "bundle.zip").error


def with_config(source, change):
    with zipfile.ZipFile(source) as old, zipfile.ZipFile("changed.zip", "w") as new:
        for name in old.namelist():
            content = old.read(name)
            if name == "manifest.json":
                manifest = json.loads(content)
                change(manifest["config"])
                content = json.dumps(manifest)
            new.writestr(name, content)
    return "changed.zip"


def test_a_bundle_is_reproduced_from_its_own_config_and_a_file_that_is_found_by_its_hash(team, cli, monkeypatch):
    monkeypatch.delenv("MLFLOW_TRACKING_URI")
    bundle = team.home / "first/bundle.zip"
    assert str(team.home) not in json.dumps(load_bundle(bundle).manifest.config)
    assert "trained on january.csv" in cli("reproduce", bundle).error
    assert "doesn't hold the rows of january.csv" in cli("reproduce", bundle, "--data", team.home / "march.csv").error
    shutil.copy(team.home / "january.csv", "renamed.csv")
    assert cli("reproduce", bundle).out.endswith("their scores are identical.\n")
    other = cli("reproduce", with_config(bundle, lambda config: config["members"]["xgb"].update(trees=7)))
    assert "not reproduced" in other.error
    assert "These members came out differently: xgb." in other.error


def test_a_bundles_config_calls_nothing_but_models(team, cli):
    member = {"_target_": "os.mkdir", "_args_": ["called"]}
    bundle = with_config(team.home / "first/bundle.zip", lambda config: config["members"].update(xgb=member))
    assert "would call os.mkdir" in cli("reproduce", bundle).error
    assert not Path("called").exists()
