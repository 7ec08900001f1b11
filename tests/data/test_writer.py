import errno
import json
import os
from pathlib import Path

import pandas as pd
import pytest
from openpyxl import load_workbook
from xopen import xopen

from echochess.data.io.writer import write_table
from echochess.errors import DataError
from echochess.runtime.exits import describe
from echochess.runtime.files import replacing
from tests.support import python


def test_text_stays_in_its_cell_and_is_no_formula():
    write_table(Path("out.csv"), ["text", "number"], [[["x\r=1+1", " @sum", "plain"], [-1, -2, -3]]])
    assert pd.read_csv("out.csv").to_numpy().tolist() == [["x\n=1+1", -1], ["' @sum", -2], ["plain", -3]]


def test_a_parquet_column_may_start_with_a_blank_chunk():
    write_table(Path("out.parquet"), ["agrees"], [[[None]], [[True]]])
    assert pd.read_parquet("out.parquet")["agrees"].tolist() == [None, True]


def test_a_failed_write_keeps_the_old_file_and_a_link_is_written_through():
    def failing():
        yield [["new"]]
        raise OSError

    Path("link.csv").symlink_to("real.csv")
    write_table(Path("link.csv"), ["text"], [[["old"]]])
    with pytest.raises(OSError):  # noqa: PT011
        write_table(Path("link.csv"), ["text"], failing())
    assert Path("real.csv").read_text() == "text\nold\n"
    assert sorted(path.name for path in Path().iterdir()) == ["link.csv", "real.csv"]
    with pytest.raises(DataError, match="folder"):
        write_table(Path(), ["text"], [])


@pytest.mark.parametrize(
    ("name", "read"),
    [
        ("out.xlsx", pd.read_excel),
        ("out.tsv", pd.read_table),
        *((f"out.csv.{end}", pd.read_csv) for end in ("gz", "bz2", "xz")),
    ],
)
def test_the_name_chooses_the_format(name, read):
    write_table(Path(name), ["text", "number"], [[["a,b"], [1]], [["é"], [2]]])
    assert read(name).to_numpy().tolist() == [["a,b", 1], ["é", 2]]


def test_a_workbook_holds_text_as_text_and_other_formats_are_refused():
    write_table(Path("out.xlsx"), ["text"], [[["=1+1", "007"]]])
    assert [(cell.value, cell.data_type) for cell in load_workbook("out.xlsx").active["A"][1:]] == [
        ("=1+1", "s"),
        ("007", "s"),
    ]
    for name in ("out.zip", "out.parquet.gz"):
        with pytest.raises(DataError, match="can't be written in that format"):
            write_table(Path(name), ["text"], [])


@pytest.mark.parametrize("name", ["out.json", "out.jsonl", "out.json.gz"])
def test_json_keeps_types_and_text_and_is_read_back(name, cli):
    write_table(Path(name), ["text", "score"], [[["=1+1", "é"], [0.5, None]], [["007"], [float("nan")]]])
    with xopen(name, encoding="utf-8") as file:
        rows = list(map(json.loads, file)) if name.endswith("l") else json.load(file)
    assert rows == [{"text": "=1+1", "score": 0.5}, {"text": "é", "score": None}, {"text": "007", "score": None}]
    cli("generate", "--count", 5, "--out", name)
    cli("solve", name, "--difficulty", "--out", "solved.json")
    solved = json.loads(Path("solved.json").read_text())
    assert [row["compoundFen"] for row in solved] == [row["compoundFen"] for row in cli("generate", "--count", 5).rows]


def test_what_a_killed_writer_left_is_removed_and_a_live_ones_is_not():
    dead = python("-c", "import os; print(os.getpid(), end='')").stdout
    for process in (dead, os.getppid()):
        Path(f".out.csv.{process}.partial").touch()
    write_table(Path("out.csv"), ["text"], [])
    assert [path.name for path in Path().glob(".*")] == [f".out.csv.{os.getppid()}.partial"]


def test_a_full_disk_is_reported_with_the_file_that_was_being_written():
    with pytest.raises(OSError, match="No space") as caught, replacing(Path("run/model.onnx")) as partial:
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), ".cache/entry", None, str(partial))  # as a copy fails
    assert describe(caught.value) == f"{Path('run/model.onnx').resolve()}: No space left on device"
