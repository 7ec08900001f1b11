import numpy as np
import pandas as pd
import pytest

from echochess.data.names import BLANK, Names
from echochess.data.ordering import parse_times
from echochess.errors import DataError

DAYS = pd.date_range("2024-10-25", periods=30, freq="5D")


def is_in_order(cells, order_format=None):
    steps = np.diff(parse_times(np.array(cells), order_format))
    return (steps >= 0).all() and steps.any()


@pytest.mark.parametrize(
    "cells",
    [
        ["2026-01-31", "2026-02-01 08:00", "2026-02-01T09:00:00Z", "2026-02-01T02:00:00-08:00"],
        ["9", "10", "10,5"],
        [str(number) for number in range(3000)],
        [str(number / 7) for number in range(100)],
        ["1767225600.25", "1767225600.5", "1767312000"],
        list(DAYS.strftime("%Y%m%d")),
    ],
)
def test_numbers_and_iso_dates_need_no_format(cells):
    assert is_in_order(cells)


@pytest.mark.parametrize(
    "order_format",
    ["%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%y-%m-%d", "%d%m%Y", "%m%d%y", "%m.%Y", "%b-%y", "%a %b %d %Y"],
)
def test_any_other_date_is_refused_until_its_format_is_named(order_format):
    cells = list(DAYS.strftime(order_format))
    as_a_spreadsheet_saves_them = [cell.lstrip("0") for cell in cells] if cells[0].isdecimal() else cells
    for column in (cells, as_a_spreadsheet_saves_them):
        with pytest.raises(DataError, match=r"'.+'.*split\.order_format"):
            parse_times(np.array(column))
        assert is_in_order(column, order_format)


@pytest.mark.parametrize(
    ("cells", "order_format", "cause"),
    [
        (["2026-01-01", "today"], None, "can't read the value 'today'"),
        (["01/01/2026", "now"], "%d/%m/%Y", "can't read the value 'now'"),
        (["2026-01-01", ""], None, "a blank cell"),
        (["7", "inf"], None, "can't read the value 'inf'"),
        (["2.8", "2.9", "2.10"], None, "or a version"),
        (["800", "900", "1,100"], None, "thousands separator"),
        (["800", "900", "1.100"], None, "thousands separator"),
        (["1700000000000", "1700000500"], None, "different units"),
        (["30/12", "02/01"], "%d/%m", "has no year"),
        (["2026"], "%Y %Q", "is not a format"),
    ],
)
def test_a_doubtful_value_is_named(cells, order_format, cause):
    with pytest.raises(DataError, match=cause):
        parse_times(np.array(cells), order_format)


def test_the_user_says_whether_a_column_holds_versions_or_numbers():
    assert is_in_order(["2.8", "v2.9", "2.10", "2.10.1"], "version")
    assert is_in_order(["2.10", "2.8", "2.9"], "number")


def test_names_that_differ_in_case_spaces_or_unicode_form_are_one():
    names = Names.of(np.array(["Zo\u00eb  Two", "zoe\u0308 two", "", "ZO\u00cb\u00a0TWO", "Zoe Two"], "T"))
    assert names.numbers.tolist() == [0, 0, BLANK, 0, 1]
    assert names.spellings == ["Zo\u00eb Two", "Zoe Two"]
