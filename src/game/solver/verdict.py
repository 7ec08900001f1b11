"""A search's outcome, as the codes that kernels return and as the words that users see."""

from enum import StrEnum

SOLVABLE, UNSOLVABLE, UNKNOWN, INVALID = range(4)


class Status(StrEnum):
    """The solver's verdict. `unknown` means that its budget ran out, and `invalid` that the text is not a level."""

    SOLVABLE = "solvable"
    UNSOLVABLE = "unsolvable"
    UNKNOWN = "unknown"
    INVALID = "invalid"


STATUSES = tuple(Status)  # by code
