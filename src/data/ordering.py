"""Parses the date, number or version column that orders a file's rows by age. An ambiguous column is refused."""

from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..errors import DataError

Texts: TypeAlias = "pd.Series[str]"
Times: TypeAlias = "pd.Series[float]"  # NaN for a text that can't be read

_YEAR_CODES = ("%Y", "%y", "%G", "%c", "%x")
# Dates that look like numbers, each with its length. A spreadsheet drops their leading zero.
_NUMERIC_DATES = {"%d%m%Y": 8, "%m%d%Y": 8, "%d%m%y": 6, "%m%d%y": 6, "%m%Y": 6, "%m.%Y": 7, "%m.%y": 5, "%d.%m": 5}
_SMALLEST_TIMESTAMP = 1e8  # in seconds, this is 1973
_HOW_TO_SETTLE = (
    "Name the format with split.order_format: strftime's codes such as '%d/%m/%Y', or the word number or version."
)


def parse_times(cells: NDArray[Any], order_format: str | None = None) -> NDArray[np.float64]:
    """Parse a column of dates, numbers or versions into sort keys. A newer row gets a larger number.

    With no `order_format`, the cells must all be numbers, or all be ISO dates such as 2026-03-01.
    """
    text_of_cell, distinct = pd.factorize(cells.astype(object))
    texts = pd.Series(distinct, dtype=str)
    is_numeric = pd.notna(_numbers(texts[:1])).all()
    if order_format:
        times = _read_as(texts, order_format)
    elif is_numeric:
        times = _numbers(texts)
    else:
        times = _dates(texts.where(texts.str.match(r"\d{4}")), "ISO8601")

    if times.isna().any():
        unread = texts[times.isna()].iloc[0]
        if not unread:
            raise DataError("split.order_by has a blank cell; give every row a date or a number")
        expected = order_format or "a number or a date such as 2026-03-01"
        raise DataError(f"split.order_by can't read the value {unread[:60]!r} as {expected}. {_HOW_TO_SETTLE}")
    if is_numeric and not order_format:
        _refuse_a_change_of_unit(texts, times)
        _refuse_another_order(texts, times)
    return np.asarray(times.to_numpy(float)[text_of_cell])


def _read_as(texts: Texts, order_format: str) -> Times:
    if order_format == "number":
        return _numbers(texts)
    if order_format == "version":
        return _versions(texts)
    if not any(code in order_format for code in _YEAR_CODES):
        raise DataError(
            f"split.order_format={order_format} has no year, so it can't tell whether December or January is newer. "
            "Add the year to the column"
        )
    try:
        return _dates(texts, order_format)
    except ValueError as error:
        raise DataError(f"split.order_format={order_format} is not a format: {error}") from error


def _numbers(texts: Texts) -> Times:
    numbers = pd.to_numeric(texts.str.replace(",", "."), errors="coerce")
    return numbers.where(np.isfinite(numbers))


def _dates(texts: Texts, date_format: str) -> Times:
    padded = texts.str.zfill(_NUMERIC_DATES.get(date_format, 0))
    with_digits = padded.where(texts.str.contains(r"\d"))  # pandas would read "today" under any format
    dates = pd.to_datetime(with_digits, format=date_format, errors="coerce", utc=True)
    return dates.rank(method="dense")


def _versions(texts: Texts) -> Times:
    """Rank version strings such as 1.9 and v1.10.2 by their numeric components. Other text gets NaN."""
    readable = texts[texts.str.fullmatch(r"v?\d+(\.\d+)*")]
    parts = readable.map(lambda text: tuple(map(int, text.removeprefix("v").split("."))))
    return parts.rank(method="dense").reindex(texts.index)


def _refuse_a_change_of_unit(texts: Texts, numbers: Times) -> None:
    """Raise `DataError` if some timestamps are in seconds and others in milliseconds, say."""
    timestamps = numbers[numbers >= _SMALLEST_TIMESTAMP].sort_values()
    steps = timestamps / timestamps.shift()
    if steps.max() > 500:
        small, large = texts[timestamps.index].iloc[[0, -1]]
        raise DataError(
            f"split.order_by has both {small!r} and {large!r}, which look like times in different units. "
            "Convert them to one unit, or if they are plain numbers set split.order_format=number"
        )


def _refuse_another_order(texts: Texts, numbers: Times) -> None:
    """Raise `DataError` if the numbers could also be dates, versions or "1.000"-style integers in another order."""
    dotted = texts.str.replace(",", ".")
    ordinary = dotted[:1000]  # each reading must fit every text, so these rule most out cheaply
    rivals = {
        f"a date in the form {date_format}": _dates(dotted, date_format)
        for date_format in _NUMERIC_DATES
        if _dates(ordinary, date_format).notna().all()
    }
    if texts.str.fullmatch(r"\d{1,4}(\.(0|[1-9]\d?))?").all():
        rivals["a version"] = _versions(texts)
    if dotted.str.fullmatch(r"\d{1,3}|[1-9]\d{0,2}\.\d{3}").all():
        rivals["a number with a thousands separator"] = _numbers(dotted.str.replace(".", ""))

    for meaning, times in rivals.items():
        is_moved = times.rank() != numbers.rank()
        if times.notna().all() and is_moved.any():
            raise DataError(
                f"split.order_by can't tell whether {texts[is_moved].iloc[-1]!r} is a plain number or {meaning}, "
                f"and the two give different orders. {_HOW_TO_SETTLE}"
            )
