"""Reads JSON and JSON Lines as table rows, in the layouts that databases, key-value stores and pandas write."""

import io
import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice, tee
from typing import Any, TypeAlias

from ...errors import DataError
from ...game.records import FEN_COLUMN, column_key

IsHeader: TypeAlias = Callable[[Sequence[str]], bool]
Row: TypeAlias = dict[str, Any] | list[Any]

MAX_DOCUMENT_CHARACTERS = 512 * 2**20  # a document is held in memory whole; JSON Lines are streamed

_OPENING = re.compile(r'\s*(\{\s*["}]|\[\s*([\[{"]|\]\s*$))')
_ROWS_FOR_THE_HEADER = 100


def is_json(text: str) -> bool:
    """Return whether `text` starts like a JSON object or array."""
    return bool(_OPENING.match(text))


def json_values(lines: Iterable[str]) -> Iterator[tuple[int, Any]]:
    """Yield each value of a JSON Lines file with its line number, or a JSON document's one value with the number 0."""
    lines, ahead = tee(lines)
    head = list(islice(filter(str.strip, ahead), 2))
    del ahead  # or `tee` would keep every line for it
    if len(head) == 2 and _is_whole(head[0]):
        numbered = enumerate(lines, start=1)
        yield from ((number, _parsed(line, number)) for number, line in numbered if line.strip())
        return
    document = io.StringIO()
    for line in lines:
        document.write(line)
        if document.tell() > MAX_DOCUMENT_CHARACTERS:
            raise DataError(f"a JSON document may have {MAX_DOCUMENT_CHARACTERS // 2**20} MB; use JSON Lines")
    yield 0, _parsed(document.getvalue(), 1)


def json_records(
    lines: Iterable[str], is_header: IsHeader, has_a_label: IsHeader | None = None
) -> Iterator[tuple[int, list[Any]]]:
    """Yield JSON data as (row number, values). Objects get a header row, which is repeated when a new key appears."""

    def is_complete(names: Sequence[str]) -> bool:
        return is_header(names) and (has_a_label is None or has_a_label(names))

    rows = (
        (line or position, row)
        for line, value in json_values(lines)
        for position, row in enumerate(_unnested(_rows(value, is_header, line > 0), is_complete), start=1)
    )
    head = list(islice(rows, _ROWS_FOR_THE_HEADER))
    header = {key: None for _, row in head if isinstance(row, dict) for key in row}
    if header:
        yield 0, list(header)
    for number, row in chain(head, rows):
        if isinstance(row, dict) and not row.keys() <= header.keys():
            header |= dict.fromkeys(row)
            yield number, list(header)
        yield number, [row.get(key) for key in header] if isinstance(row, dict) else row


def _rows(value: Any, is_header: IsHeader, is_a_line: bool = False) -> Iterator[Row]:
    """Yield the records or lists of cells in a JSON value. `is_a_line` says that it is one line of JSON Lines."""
    if is_a_line and _is_flat(value):
        yield value
    elif isinstance(value, list):
        yield from (item if isinstance(item, dict | list) else [item] for item in value)
    elif not isinstance(value, dict):
        yield [value]
    elif any(key.count("/") == 7 for key in value):  # a store, keyed by level
        for level, item in value.items():
            record = item if isinstance(item, dict) else {"solvability": item}
            yield {FEN_COLUMN if "fen" in map(column_key, record) else "fen": level} | record
    elif {"columns", "data"} <= value.keys():
        yield from (dict(zip(value["columns"], cells, strict=False)) for cells in value["data"])
    elif is_header([key for key, item in value.items() if isinstance(item, dict | list)]):
        yield from _transposed(value)
    elif _is_a_record(value, is_header, is_a_line):
        yield value
    else:  # records by id, or a wrapper around a table
        inner = _containers(value)
        outer = {key: item for key, item in value.items() if key not in inner}
        for item in list(filter(_holds_a_level, inner.values())) or inner.values():
            for row in _rows(item, is_header):
                yield outer | row if isinstance(row, dict) else row


def _is_a_record(value: dict[str, Any], is_header: IsHeader, is_a_line: bool) -> bool:
    """Return whether an object is a record, perhaps with nested fields, and not a collection of records."""
    inner = _containers(value)
    if not inner or is_header(list(value)):
        return True
    with_a_level = sum(is_header(list(_flattened({key: item}))) for key, item in inner.items())
    if is_a_line:
        return with_a_level == 1 or not _holds_a_level(value) or any(map(_is_records, inner.values()))
    return with_a_level == 1 and len(inner) < len(value)


def _unnested(rows: Iterable[Row], is_complete: IsHeader) -> Iterator[Row]:
    """Give the nested fields of records dotted names.

    If a record has its level or its label only in a list of inner records, such as a player's attempts, then each of
    those becomes a row, with the outer fields beside its own.
    """
    for row in rows:
        if isinstance(row, list):
            yield row
            continue
        record = _flattened(row)
        lists = [key for key, item in record.items() if _is_records(item)]
        for key in lists if lists and not is_complete(list(record)) else ():
            inner = list(_unnested((record | {key: item} for item in record[key]), is_complete))
            if any(is_complete(list(each)) for each in inner):
                yield from inner
                break
        else:
            yield record


def _flattened(record: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, item in record.items():
        if isinstance(item, dict):
            flat |= _flattened(item, f"{prefix}{key}.")
        else:
            flat[f"{prefix}{key}"] = item
    return flat


def _is_records(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(item, dict) for item in value)


def _is_flat(value: Any) -> bool:
    return isinstance(value, list) and not any(isinstance(item, dict | list) for item in value)


def _holds_a_level(value: Any) -> bool:
    if isinstance(value, dict):
        return any(map(_holds_a_level, chain(value, value.values())))
    if isinstance(value, list):
        return any(map(_holds_a_level, value))
    return isinstance(value, str) and "://" not in value and (value.count("/") >= 5 or value == "undefined")


def _containers(value: dict[str, Any]) -> dict[str, Any]:
    return {key: item for key, item in value.items() if isinstance(item, dict | list)}


def _transposed(columns: dict[str, Any]) -> Iterable[dict[str, Any]]:
    rows: dict[Any, dict[str, Any]] = {}
    for name, cells in _containers(columns).items():
        for index, cell in cells.items() if isinstance(cells, dict) else enumerate(cells):
            rows.setdefault(index, {})[name] = cell
    return rows.values()


def _is_whole(line: str) -> bool:
    try:
        json.loads(line)
    except (ValueError, RecursionError):
        return False
    return True


def _parsed(text: str, first_line: int) -> Any:
    try:
        return json.loads(text, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        line = first_line + min(error.lineno - 1, text.rstrip().count("\n"))
        raise DataError(f"line {line} is not valid JSON ({error.msg})") from error


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Build a JSON object, and refuse a key that has two values. `json` would silently keep only the last."""
    merged: dict[str, Any] = {}
    for key, value in pairs:
        if merged.setdefault(key, value) is not value and merged[key] != value:
            raise DataError(f"the JSON key {key[:80]!r} has two different values")
    return merged
