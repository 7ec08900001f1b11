"""Parses the many spellings of a solvable or unsolvable label, such as true/false, 1/0 and yes/no."""

import re
from collections.abc import Collection

from ..names import name_key

_YES_AND_NO = "true/false, 1/0, yes/no, y/n, t/f, solvable/unsolvable"
_EXCEL_BOOLEANS = (
    "WAHR/FALSCH, VRAI/FAUX, VERDADERO/FALSO, VERDADEIRO/FALSO, VERO/FALSO, WAAR/ONWAAR, SANT/FALSKT, SAND/FALSK, "
    "SANN/USANN, TOSI/EPÄTOSI, PRAWDA/FAŁSZ, PRAVDA/NEPRAVDA, IGAZ/HAMIS, ИСТИНА/ЛОЖЬ, DOĞRU/YANLIŞ"
)
_PAIRS = [pair.split("/") for pair in f"{_YES_AND_NO}, {_EXCEL_BOOLEANS}".lower().split(", ")]
_LABELS = {word: word == yes for yes, no in _PAIRS for word in (yes, no)}


def parse_label(text: str | None, true_labels: Collection[str] = ()) -> bool | None:
    """Parse a label's text as True or False. Return None if it isn't clearly a yes or a no.

    If the user has named `true_labels`, only those words are a yes, and every other word is a no.
    """
    word = _without_decimals(text or "")
    if word and true_labels:
        return name_key(word) in (name_key(_without_decimals(label)) for label in true_labels)
    return _LABELS.get(word.lower())


def _without_decimals(text: str) -> str:
    """Turn "1.0" into "1", since pandas writes a column of whole numbers that way once it has a blank."""
    return re.sub(r"^(-?\d+)[.,]0+$", r"\1", text)


def label_fault(text: str | None) -> str:
    """Return the message for a label that `parse_label` could not read."""
    if text is None:
        return "the row has more cells than the header, so its label is uncertain; is a comma unquoted?"
    if not text:
        return "the label is blank"
    return (
        f"unknown label {text[:30]!r}; use {_YES_AND_NO}, or name your words for true with "
        "data.true_labels=[WORD] or --true-label. If its letters look wrong, save the file as UTF-8"
    )
