import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.support import CLASSIC_7, FORMAT_1, python

MINE = f"compoundFen,solvability,note\n{CLASSIC_7},True,my best\n"


@pytest.mark.parametrize(
    "command",
    [
        "solve mine.csv --out link.csv",
        "audit mine.csv --out hard.csv",
        "solve - --out mine.csv",
        "generate --like - --out link.csv",
        "generate --out mlflow.db",
        "evaluate mine.csv --bundle bundle.zip --plot other.csv",
        "evaluate mine.csv --bundle bundle.zip --plot text.png",
        "show mine.csv --out text.png",
        "campaign --sheet text.png",
        "campaign --out text.json --force",
        "export bundle.zip --out bundle.zip --format onnx",
        "export bundle.zip --out other.csv",
        "compare bundle.zip --out bundle.zip",
    ],
)
def test_a_users_file_is_kept(cli, command):
    for name in ("mine.csv", "other.csv", "text.png"):
        Path(name).write_text(MINE)
    Path("link.csv").symlink_to("mine.csv")
    os.link("mine.csv", "hard.csv")
    shutil.copy(FORMAT_1 / "bundle.zip", ".")
    with closing(sqlite3.connect("mlflow.db")) as database:
        database.execute("CREATE TABLE runs (id)")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    error = cli(*command.split(), stdin=MINE).error
    assert "would overwrite" in error or "must end in .png" in error
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_a_file_on_standard_input_is_kept():
    Path("mine.csv").write_text(MINE)
    with Path("mine.csv").open() as file:
        result = python("-m", "echochess.cli", "solve", "-", "--out", "mine.csv", stdin=file)
    assert "would overwrite the input" in result.stderr
    assert Path("mine.csv").read_text() == MINE


@pytest.mark.parametrize("command", ["solve - --out out.csv", "audit - --out out.parquet", "show - --out out.svg"])
def test_a_command_replaces_its_own_output(cli, command):
    assert [cli(*command.split(), stdin=MINE).error for _ in range(2)] == [None, None]
