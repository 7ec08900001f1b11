from pathlib import Path

import pandas as pd
import pytest

from echochess.data.writer import write_table
from echochess.errors import DataError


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
