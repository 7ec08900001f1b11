"""From a play log to levels at a chosen win rate, with simulated players whose true rates are known."""

import json
import re
import runpy
import zipfile
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from scipy.stats import spearmanr

import echochess
from echochess.data.plays import PlayLog
from echochess.data.skills import with_skills
from echochess.errors import EchoChessError
from echochess.game.fen import parse_fens, to_fens
from echochess.puzzles.campaign.file import load_campaign
from tests.support import ROOT, WALLED_ROOK, rows_of, saved, shell, small_boards

SIMULATION = SimpleNamespace(**runpy.run_path(str(ROOT / "scripts/simulate_plays.py")))
PAGE = (ROOT / "docs/win-rates.md").read_text()


def true_rates(fens):
    return SIMULATION.by_formula(parse_fens(fens).boards).mean(axis=1)


def test_skill_is_told_from_the_choice_of_hard_levels():
    random = np.random.default_rng(0)
    skills = random.normal(size=50)
    difficulties = np.linspace(-2, 2, 200)
    players = random.integers(50, size=20_000)
    levels = np.searchsorted(difficulties, skills[players] + random.normal(0, 0.7, 20_000)).clip(0, 199)
    won = random.random(20_000) < expit(skills[players] - difficulties[levels])
    attempts, found = with_skills(PlayLog.of(small_boards(200, 0), levels, won, players.astype("T")))
    assert np.polyfit(skills[pd.unique(players)], found, 1)[0] == pytest.approx(1, abs=0.15)

    restated_levels, restated_won = attempts.by_an_average_player(200_000, seed=0)
    assert won[levels >= 150].mean() > 0.35  # only the strong try these
    assert restated_won[restated_levels >= 150].mean() == pytest.approx(expit(skills.mean() - 1.5), abs=0.05)


@pytest.mark.parametrize("spread", [0.0, 0.5, 1.5])
def test_the_spread_of_skills_comes_from_the_log(spread):
    random = np.random.default_rng(0)
    skills = random.normal(0, spread, 1000)
    players, levels = np.repeat(np.arange(1000), 8), random.integers(15, size=8000)
    won = random.random(8000) < expit(skills[players] + np.linspace(-1, 1, 15)[levels])
    _, found = with_skills(PlayLog.of(small_boards(15, 0), levels, won, players.astype("T")))
    assert np.sqrt(np.mean((found - skills) ** 2)) < max(0.9 * spread, 0.15)


@pytest.mark.slow
def test_retries_in_a_log_of_events_and_ids_leave_the_rates_right(cli):
    random = np.random.default_rng(0)
    boards = SIMULATION.levels(900, seed=1)
    fens, chances = to_fens(boards), SIMULATION.by_formula(boards)
    events = []
    for player in range(4000):
        for level in random.choice(700, 3, replace=False):
            losses = random.geometric(chances[level, player % 20]) - 1
            for result in (["Fail"] * losses + ["Complete"])[:20]:
                events += [(player, level, "Start"), (player, level, result)]
    pd.DataFrame(events, columns=["userId", "level", "status"]).to_csv("events.csv", index=False)
    pd.DataFrame({"fen": fens[:690]}).to_csv("boards.csv", index_label="id")
    shape = ["label_column=status", "true_labels=[Complete]", "false_labels=[Fail]", "id_column=level"]
    settings = [f"data.{each}" for each in (*shape, "path=events.csv", f"levels_path={Path('boards.csv').resolve()}")]
    run = echochess.train("+experiment=win_rate", "report.plots=false", "output_dir=run", *settings)

    assert run.bundle.predict(fens[700:])["winRate"].mean() == pytest.approx(chances[700:].mean(), abs=0.015)
    assert (run.report["rows"]["attempts"] < len(events) / 2, run.report["rows"]["read"]) == (True, len(events))
    assert "ids that have no level (10 in all" in Path("run/report.html").read_text()
    assert run.bundle.manifest.config["data"]["levels_path"] == "boards.csv"
    assert cli("reproduce", "run").error is None

    pd.DataFrame({"fen": fens[700:]}).to_csv("new.csv", index_label="id")
    options = ["--label-column", "status", "--true-label", "Complete", "--false-label", "Fail"]
    options += ["--levels", "new.csv", "--id-column", "level"]
    for command in (("evaluate", "events.csv", "--bundle", "run"), ("promote", "run", "--data", "events.csv")):
        assert "on 200 levels" in cli(*command, *options).messages


@pytest.fixture(scope="module")
def studio(tmp_path_factory):
    """A folder in which the manual's page has been followed."""
    folder = tmp_path_factory.mktemp("studio")
    for name, text in re.findall(r'```\w+ title="([^"]+)"\n(.*?)```', PAGE, re.DOTALL):
        (folder / name).write_text(text)
    commands = "".join(re.findall(r"```sh\n(.*?)```", PAGE, re.DOTALL)).replace("scripts/", f"{ROOT}/scripts/")
    result = shell(f"cd {folder}\n" + re.sub(".*export-plays.*", "", commands))
    assert result.returncode == 0, result.stderr
    bundle = echochess.load_bundle(folder / "players.zip")
    return SimpleNamespace(folder=folder, messages=result.stdout, bundle=bundle, uri=f"sqlite:///{folder}/mlflow.db")


@pytest.mark.slow
def test_the_rates_of_new_levels_are_near_the_true_ones(studio):
    fens = to_fens(SIMULATION.levels(300, seed=9))
    *predicted, unsolvable = studio.bundle.predict([*fens, WALLED_ROOK])["winRate"]
    assert spearmanr(predicted, true_rates(fens)).statistic > 0.88
    assert abs(predicted - true_rates(fens)).mean() < 0.06
    assert unsolvable == 0
    assert "It beats bits alone" in studio.messages
    assert "knight" in studio.messages


@pytest.mark.slow
def test_designed_levels_are_won_at_about_their_rate(studio):
    rows = rows_of((studio.folder / "levels.csv").read_text())
    assert all(0.3 <= float(row["winRate"]) <= 0.45 for row in rows)
    assert true_rates([row["compoundFen"] for row in rows]).mean() == pytest.approx(0.375, abs=0.08)
    rates = [level.win_rate for level in load_campaign(studio.folder / "campaign.json").levels]
    assert 0.8 >= rates[0] > rates[-1] >= 0.4


@pytest.mark.slow
def test_no_players_name_enters_the_bundle_or_mlflow(studio):
    with zipfile.ZipFile(studio.folder / "players.zip") as bundle:
        contents = [bundle.read(name) for name in bundle.namelist() if name.endswith(".json")]
    stored = [studio.folder / "mlflow.db", *(studio.folder / "mlruns").rglob("*.*")]
    contents += [path.read_bytes() for path in stored if path.suffix in (".db", ".csv", ".json", ".yaml", ".html")]
    name = re.compile(rb"\bplayer-\d+")
    assert name.search((studio.folder / "plays.csv").read_bytes())
    assert not any(map(name.search, contents))


@pytest.mark.slow
def test_a_log_as_a_spreadsheet_saves_it_gives_the_same_model(studio):
    log = pd.read_csv(studio.folder / "plays.csv")
    log["won"] = log["won"].map({True: "WAHR", False: "FALSCH"})
    log.rename(columns=str.upper).to_csv("saved.csv", sep=";", encoding="utf-8-sig", lineterminator="\r\n", index=False)
    again = echochess.train("+experiment=win_rate", "report.plots=false", data="saved.csv").bundle
    assert again.predict(log["compoundFen"][:200]).equals(studio.bundle.predict(log["compoundFen"][:200]))


@pytest.mark.slow
def test_the_commands_for_runs_and_bundles_take_a_win_rate_model(studio, cli):
    store = ("--tracking-uri", studio.uri)
    log = studio.folder / "plays.csv"
    small = ("+experiment=win_rate", "report.plots=false", f"tracking.uri={studio.uri}", "name=small")
    echochess.train(*small, data=pd.read_csv(log).sample(150, random_state=0))
    page = next(Path("outputs").glob("small*/report.html")).read_text()
    assert "too small to beat bits" in page
    assert "does not clearly beat one rate" in page

    best, worst = cli("compare", *store).rows
    assert (best["name"], worst["name"]) == ("win_rate", "small")
    assert cli("promote", best["run_id"], *store).error is None
    SIMULATION.write_log(Path("later.csv"), "formula", 400, 4000, seed=5)
    assert "above the champion's" in cli("promote", worst["run_id"], "--data", "later.csv", *store).error
    evaluated = cli("evaluate", "later.csv", "--bundle", "champion", "--check", *store)
    assert (evaluated.error, json.loads(evaluated.out)["rmse"] < 0.25) == (None, True)
    level = cli("next", "--bundle", "champion", "--win-rate", "30-45%", *store).rows[0]
    squad = cli("design", "--bundle", "champion", "--win-rate", "0-1", "--white-pieces", 2, *store)
    assert "not trained on squads" in squad.messages
    assert "win" in cli("explain", level["compoundFen"], "--bundle", "champion", *store).out


def test_a_file_of_labels_is_no_play_log(levels):
    with pytest.raises(EchoChessError, match="won"):
        echochess.train("+experiment=win_rate", saved(levels))


def test_a_solvability_model_is_never_given_the_solvers_measures():
    for override in ("features=measures", "prefilter=solver"):
        with pytest.raises(EchoChessError, match="solver"):
            echochess.train("+experiment=smoke", override)
