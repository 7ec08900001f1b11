"""Levels as the live game stores them: a standard FEN, a list of obstacles and a width."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import echochess
from echochess.game.board import OBSTACLE, SQUARE_NAMES
from echochess.game.fen import parse_fens, to_standard_fen
from echochess.puzzles.campaign.file import load_campaign
from tests.support import CLASSIC_7, FORMAT_1, QUICKLY, python

ROOK_AND_QUEEN = "8/8/2q5/8/8/2R5/8/8 w - - 0 1"
RECORDS = [
    {"id": 1, "fen": "8/8/8/8/2R2n2/8/8/8 w - - 0 1", "obstacles": ["c5", "d4", "c3"], "width": 4},
    {"id": 2, "fen": ROOK_AND_QUEEN, "obstacles": ["c4"], "width": 4},
]
BUILT = [
    "XXXXXXXX/XXXXXXXX/XX4XX/XXx3XX/XXRx1nXX/XXx3XX/XXXXXXXX/XXXXXXXX w - - 0 1",
    "XXXXXXXX/XXXXXXXX/XXq3XX/XX4XX/XXx3XX/XXR3XX/XXXXXXXX/XXXXXXXX w - - 0 1",
]
TABLE = pd.DataFrame(RECORDS)
SAVERS = {
    "json": lambda path: TABLE.to_json(path, orient="records"),
    "json by column": TABLE.to_json,
    "json lines": lambda path: TABLE.to_json(path, orient="records", lines=True),
    "json by level": lambda path: TABLE.set_index("fen").to_json(path, orient="index"),
    "csv": TABLE.to_csv,
    "csv of arrays": TABLE.assign(obstacles=TABLE["obstacles"].map(np.array), width=4.0).to_csv,
    "csv by hand": TABLE.assign(obstacles=["C5, D4; c3", "c4"]).rename(columns=str.title).to_csv,
    "csv from json": TABLE.drop(columns="obstacles")
    .join(TABLE["obstacles"].apply(pd.Series).add_prefix("obstacles/"))
    .to_csv,
    "excel": lambda path: TABLE.to_excel(path, engine="openpyxl"),
    "parquet": TABLE.to_parquet,
    "mixed": TABLE.assign(compound_fen=[None, BUILT[1]], obstacles=[["c5", "d4", "c3"], ["f6"]]).to_csv,
}


@pytest.mark.parametrize("name", SAVERS)
def test_every_format_gives_the_games_own_answers(cli, name):
    SAVERS[name](Path("levels.xlsx"))
    rows = cli("solve", "levels.xlsx", "--shortest").rows
    assert [row["compoundFen"] for row in rows] == BUILT
    assert [(row["status"], len(row["moves"].split())) for row in rows] == [("unsolvable", 0), ("solvable", 3)]


@pytest.mark.parametrize(
    ("header", "cells", "level"),
    [
        ("fen,width", f"{ROOK_AND_QUEEN},4", BUILT[1].replace("XXx3XX", "XX4XX")),
        ("fen,obstacles", f"{ROOK_AND_QUEEN},c4 h8", "7x/8/2q5/8/2x5/2R5/8/8 w - - 0 1"),
        ("fen,obstacles,width", f"{ROOK_AND_QUEEN},[],5", "XXXXXXXX/XXXXXXXX/X1q3XX/X5XX/X5XX/X1R3XX/X5XX/XXXXXXXX"),
        ("compoundFen,obstacles,width", f"{ROOK_AND_QUEEN},c4,4", BUILT[1]),
        ("compoundFen,obstacles,width", f"{ROOK_AND_QUEEN},3,4", ROOK_AND_QUEEN),
        ("fen,obstacles,width", f"{CLASSIC_7},19,3", CLASSIC_7),
    ],
)
def test_a_part_may_be_missing_and_a_users_own_counts_are_left_alone(cli, header, cells, level):
    assert cli("solve", "-", stdin=f"{header}\n{cells}").rows[0]["compoundFen"].split()[0] == level.split()[0]


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        ("4,c3,", "c3 is on a piece"),
        ("4,a1,", "a1 is outside"),
        ("2,,", "c3 is outside"),
        ("4,c9,", "'c9' is not a square"),
        ("4,2,", "not a list of squares"),
        (",c4,", "it has no width"),
        ("9,c4,", "2 to 8 squares"),
        ("4,d4,,c4", "more cells than the header"),
        (",,", "no compoundFEN, obstacles or width"),
    ],
)
def test_a_doubtful_row_gets_no_verdict_even_when_it_is_read_again(cli, cells, cause):
    text = f"fen,width,obstacles,compoundFen\n{ROOK_AND_QUEEN},{cells}\n,,,{CLASSIC_7}"
    first = cli("solve", "-", stdin=text)
    for result in (first, cli("solve", "-", stdin=first.out)):
        assert [row["status"] for row in result.rows] == ["invalid", "solvable"]
        assert cause in result.messages


def test_the_column_may_be_named_but_the_header_is_needed(cli):
    text = TABLE.rename(columns={"fen": "position"}).to_csv()
    assert [row["compoundFen"] for row in cli("solve", "-", "--fen-column", "position", stdin=text).rows] == BUILT
    assert "may list obstacles" in cli("solve", "-", stdin=TABLE.to_csv(header=False)).error


def test_show_predict_and_a_campaign_read_it(cli):
    TABLE.to_csv("levels.csv")
    assert cli("show", "levels.csv").out == cli("show", *BUILT).out
    assert [
        row["compoundFen"] for row in cli("predict", "levels.csv", "--bundle", FORMAT_1 / "bundle.zip").rows
    ] == BUILT
    Path("campaign.json").write_text(json.dumps({"levels": [RECORDS[1] | {"moves": "c3d3 d3d6 d6c6"}]}))
    assert load_campaign("campaign.json").levels[0].compound_fen == BUILT[1]


@pytest.mark.parametrize("levels", [RECORDS, TABLE, TABLE.to_dict("list")], ids=["records", "table", "columns"])
def test_the_python_calls_read_it(bundle, levels):
    assert bundle.predict(levels)["compoundFen"].tolist() == BUILT
    assert echochess.solve_many(levels).statuses == ["unsolvable", "solvable"]
    features = echochess.LevelFeatures()
    assert features.transform(levels).equals(features.transform(BUILT))


def test_one_record_is_one_level(bundle):
    assert echochess.solve(RECORDS[0]).status == "unsolvable"
    assert bundle.predict(RECORDS[0])["compoundFen"].tolist() == BUILT[:1]


@pytest.mark.slow
def test_training_and_its_mlflow_model_read_it(cli):
    generated = pd.DataFrame(cli("generate", "--count", 1500, "--shape", "4x4").rows)
    boards = parse_fens(generated["compoundFen"].tolist()).boards
    obstacles = [[SQUARE_NAMES[square] for square in np.flatnonzero(board == OBSTACLE)] for board in boards]
    live = pd.DataFrame({"FEN": map(to_standard_fen, boards), "obstacles": obstacles, "width": 4})
    settings = ("model=rule", "data.lookalikes=none", "data.labels=given", "output_dir=run", *QUICKLY)
    echochess.train(*settings, data=live.assign(label=generated["solvability"]))
    assert set(pd.read_csv("run/scores.csv")["compoundFen"]) <= set(generated["compoundFen"])

    code = (
        "import json, sys, echochess, mlflow, pandas; records = json.loads(sys.argv[1]);"
        "model = mlflow.pyfunc.load_model(sys.argv[2]);"
        "inputs = (records, pandas.DataFrame(records).rename(columns=str.upper), records[0]);"
        "print(json.dumps([model.predict(each)['compoundFen'].tolist() for each in inputs]))"
    )
    model = next(Path().rglob("MLmodel")).parent
    assert json.loads(python("-c", code, json.dumps(RECORDS), model).stdout) == [BUILT, BUILT, BUILT[:1]]
