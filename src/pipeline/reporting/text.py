"""Tables as plain text."""

from typing import TypeAlias

Table: TypeAlias = list[list[str]]  # the header, then the body


def aligned(rows: Table) -> list[str]:
    """Lay rows out as lines of text, in columns."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip() for row in rows]
