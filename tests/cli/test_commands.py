import json
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from matplotlib.image import imread

from echochess.game import rules
from tests.support import CLASSIC_7, FORMAT_1, LOST_POCKET, grid, rows_of

BUNDLE = ("--bundle", FORMAT_1 / "bundle.zip")


@pytest.mark.parametrize("name", ["levels.csv", "levels.parquet"])
def test_generated_files_pass_an_audit(cli, name):
    assert cli("generate", "--count", 300, "--seed", 0, "--out", name).error is None
    audited = cli("audit", name).rows
    assert [row["agrees"] for row in audited] == ["True"] * 300
    printed = cli("generate", "--count", 300, "--seed", 0).rows
    assert printed == [{"compoundFen": row["compoundFen"], "solvability": row["label"]} for row in audited]
    assert [path.name for path in Path().iterdir()] == [name]


def test_solve_gives_one_row_for_each_row_and_keeps_text_as_text(cli):
    result = cli("solve", "-", "--shortest", "--difficulty", stdin=f"{CLASSIC_7}\n=1+1\n{LOST_POCKET}\n")
    assert [row["status"] for row in result.rows] == ["solvable", "invalid", "unsolvable"]
    assert len(result.rows[0]["moves"].split()) == 15
    assert [bool(row["difficulty"]) for row in result.rows] == [True, False, False]
    assert result.rows[1]["compoundFen"] == "'=1+1"
    assert "line 2: expected 8 ranks" in result.messages
    assert cli("solve", "-", "--states", 3, stdin=CLASSIC_7).rows[0]["status"] == "unknown"


def test_audit_proves_a_wrong_label_wrong(cli):
    rows = cli("audit", "-", stdin=f"fen,label\n{CLASSIC_7},no\n{LOST_POCKET},yes\n{CLASSIC_7},@x\nundefined,1\n").rows
    assert [(row["label"], row["status"], row["agrees"]) for row in rows] == [
        ("False", "solvable", "False"),
        ("True", "unsolvable", "False"),
        ("'@x", "invalid", ""),
        ("True", "invalid", ""),
    ]
    assert rules.wins(grid(CLASSIC_7), rows[0]["moves"].split())


def test_show_draws_text_and_pictures(cli):
    assert "5    # N p # p #" in cli("show", *CLASSIC_7.split()).out
    cli("show", CLASSIC_7, "--out", "level.svg"), cli("show", CLASSIC_7, "--out", "level.png")
    assert "12" in [node.text for node in ElementTree.parse("level.svg").iter()]
    assert imread("level.png").shape[:2] == (640, 640)


def test_predict_matches_the_python_call(cli, bundle):
    fens = [row["compoundFen"] for row in rows_of((FORMAT_1 / "expected.csv").read_text())]
    rows = cli("predict", "-", *BUNDLE, stdin="\n".join([*fens, "junk"])).rows
    assert list(rows[0]) == ["compoundFen", "solvable", "score", "votes", "reason", "probability"]
    assert {row["probability"] for row in rows} == {""}
    assert [row["solvable"] for row in rows[:-1]] == list(map(str, bundle.predict(fens)["solvable"]))
    assert (rows[-1]["score"], rows[-1]["reason"][:7]) == ("", "invalid")


def test_evaluate_gives_rates_with_intervals_and_a_plot(cli):
    cli("generate", "--count", 2000, "--out", "fresh.csv")
    figures = json.loads(cli("evaluate", "fresh.csv", *BUNDLE).out)
    assert figures["recall_interval"][0] <= figures["recall"] <= figures["recall_interval"][1]
    assert figures["brier"] < 0.1
    assert imread("reliability.png").size


def test_evaluate_scores_every_bundle_and_pairs_them(cli):
    cli("generate", "--count", 2000, "--out", "fresh.csv")
    shutil.copy(FORMAT_1 / "bundle.zip", "twin.zip")
    first, second = json.loads(cli("evaluate", "fresh.csv", *BUNDLE, "--bundle", "twin.zip").out)
    assert (first["bundle"], second["bundle"]) == (str(BUNDLE[1]), "twin.zip")
    assert second["tied_with_best"]
    assert (first["winner"], second["winner"], second["against_best"]["recall"]) == (True, False, 0)
    assert sorted(path.name for path in Path().glob("*.png")) == ["reliability-1.png", "reliability-2.png"]


def test_explain_gives_the_proof_and_every_members_vote(cli, bundle):
    said = cli("explain", "8/8/8/8/8/8/8/Bq6", "w", *BUNDLE).out
    assert said.startswith("Rejected: White has only bishops")
    assert all(f"\n{member.name}: score" in said for member in bundle.manifest.members)
    assert "Probability" not in said


def test_next_is_seeded_and_certified(cli):
    arguments = ("next", *BUNDLE, "--piece", "N", "--square", "c3", "--difficulty", "hard", "--count", 5, "--seed", 0)
    rows = cli(*arguments).rows
    assert rows == cli(*arguments).rows
    assert [rules.wins(grid(row["compoundFen"]), row["moves"].split()) and row["moves"][:2] for row in rows] == [
        "c3"
    ] * 5


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("solve", "gone.csv"), "gone.csv: can't be opened"),
        (("solve", "same.csv", "--out", "same.csv"), "overwrite the input"),
        (("solve", ".", "--out", "part.csv"), "become a part of it"),
        (("export-labels", "--out", "echochess.db"), "overwrite the input"),
        (("solve", "-"), "empty"),
        (("show", "8/8"), "8 ranks"),
        (("show", CLASSIC_7, "--out", "level.gif"), ".png or .svg"),
        (("generate", "--threads", 0), "at least 1"),
        (("predict", "-", "--bundle", "gone.zip"), "gone.zip: can't be opened"),
        (
            ("predict", "-", "--bundle", FORMAT_1.parents[1] / "studies/chess_format_1/bundle.zip"),
            "a chess_eval model, not",
        ),
        (("generate", "--count", 10**12), "would fill about 65,193 GB"),
        (("generate", "--count", 10**14, "--out", "all.csv"), "and the disk has"),
        (("generate", "--preset", "pawn"), "Did you mean 'pawns'"),
        (("next", *BUNDLE, "--square", "a1"), "covers a1"),
        (("export-plays",), "no echochess.db"),
        (("design", "--win-rate", "0.3-0.4"), "with a --bundle"),
        (("design", "--win-rate", "0.3-0.4", *BUNDLE), "win_rate"),
        (("compare",), "no runs yet"),
        (("export-labels",), "no echochess.db"),
    ],
)
def test_a_mistake_gives_a_message_and_no_output(cli, arguments, cause):
    result = cli(*arguments)
    assert cause in result.error
    assert result.out == ""


@pytest.mark.parametrize("command", [("solve",), ("predict", *BUNDLE)])
def test_a_file_with_no_usable_row_is_an_error_and_leaves_no_output(cli, command):
    assert "line 1: expected 8 ranks" in cli(*command, "-", "--out", "out.csv", stdin="Dear all\nhello\n").error
    assert "no level under its header" in cli(*command, "-", "--out", "out.csv", stdin="fen,label\n").error
    assert not Path("out.csv").exists()


def test_a_closed_pipe_gives_no_traceback():
    command = [sys.executable, "-m", "echochess.cli", "generate", "--count", "200000"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        assert process.stdout.readline() == "compoundFen,solvability\n"
        process.stdout.close()
        assert "Error" not in process.stderr.read()
    assert process.returncode == 141


def test_a_budget_that_is_too_large_is_called_that(cli):
    assert "at most" in cli("solve", "-", "--states", 10**30, stdin=CLASSIC_7).error
