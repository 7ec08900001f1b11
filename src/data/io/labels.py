"""Parses a label column: the many spellings of true and false, a user's own words, or counts of wins."""

import re
from collections import Counter
from collections.abc import Collection

from ...errors import DataError
from ..names import name_key

_YES_AND_NO = "true/false, 1/0, yes/no, y/n, t/f, solvable/unsolvable"
_EXCEL_BOOLEANS = (
    "WAHR/FALSCH, VRAI/FAUX, VERDADERO/FALSO, VERDADEIRO/FALSO, VERO/FALSO, WAAR/ONWAAR, SANT/FALSKT, SAND/FALSK, "
    "SANN/USANN, TOSI/EPÄTOSI, PRAWDA/FAŁSZ, PRAVDA/NEPRAVDA, IGAZ/HAMIS, ИСТИНА/ЛОЖЬ, DOĞRU/YANLIŞ"
)
_PAIRS = [pair.split("/") for pair in f"{_YES_AND_NO}, {_EXCEL_BOOLEANS}".lower().split(", ")]
_LABELS = {word: word == yes for yes, no in _PAIRS for word in (yes, no)}
_START = re.compile(r"start|begin", re.IGNORECASE)
_WHOLE_NUMBER = re.compile(r"(\d{1,12})([.,]00?)?")
_IN_THOUSANDS = re.compile(r"(?!\d+[.,]000$)[1-9]\d{0,2}([,.'\s]\d{3}){1,3}")  # but 2.000 may mean 2
_WITH_AN_EXPONENT = re.compile(r"\d(\.\d+)?[eE]\+0\d")  # as R writes 100000
_WORDS_SHOWN = 8
NAME_THE_ATTEMPTS = "name the column of attempts with data.attempts_column, or --attempts-column"


def parse_label(text: str | None, true_labels: Collection[str] = (), false_labels: Collection[str] = ()) -> bool | None:
    """Parse a label's text as True or False. Return None if it isn't clearly a yes or a no.

    If the user has named `true_labels`, only those words are a yes, and likewise for `false_labels` and a no. With
    `true_labels` alone, every other word is a no.
    """
    word = without_decimals(text or "")
    if not word:
        return None
    if _is_among(word, false_labels):
        return False
    is_true = _is_among(word, true_labels) if true_labels else _LABELS.get(word.lower())
    return None if false_labels and not is_true else is_true


def parse_count(text: str | None) -> int | None:
    """Parse a number of attempts or wins, such as 12, 12.0 or 1,200. Return None if it is not clearly one."""
    if whole := _WHOLE_NUMBER.fullmatch(text or ""):
        return int(whole[1])
    if text and _WITH_AN_EXPONENT.fullmatch(text) and float(text).is_integer():
        return int(float(text))
    return int(re.sub(r"\D", "", text)) if text and _IN_THOUSANDS.fullmatch(text) else None


def check_words(
    words: Counter[str], true_labels: Collection[str], false_labels: Collection[str], is_a_log: bool
) -> None:
    """Raise `DataError` if a label column can't be read as yes or no with these settings. `words` counts its rows."""
    seen = ", ".join(map(repr, sorted(word[:30] for word, _ in words.most_common(_WORDS_SHOWN))))
    meanings = {word: parse_label(word, true_labels, false_labels) for word in words}
    for named, meaning in ((true_labels, True), (false_labels, False)):
        if named and meaning not in meanings.values() and (meaning or is_a_log):
            raise DataError(f"no row has the label {' or '.join(map(repr, named))}; it has {seen}")
    if false_labels and True not in meanings.values():
        raise DataError(f"no label is a word for true; it has {seen}. Name one with data.true_labels, or --true-label")
    if false_labels:
        return

    others = [word for word, meaning in meanings.items() if meaning is (False if true_labels else None)]
    if is_a_log and not true_labels and any(map(parse_count, others)):
        raise DataError(f"the label column holds counts, such as {seen}. If they count wins, {NAME_THE_ATTEMPTS}")
    if true_labels:
        is_in_doubt = len({"no" if parse_label(word) is False else name_key(word) for word in others}) > 1
    else:
        is_in_doubt = is_a_log and len(words) > 2 and 2 * sum(map(words.__getitem__, others)) > words.total()
    if is_in_doubt or (is_a_log and any(map(_START.search, others))):
        raise DataError(
            f"the label column has the words {seen}. Say which are losses, or unsolvable, with "
            "data.false_labels=[WORD] or --false-label, and which are wins with data.true_labels or --true-label. "
            f"Rows with any other word, such as a start, are then left out. If it counts wins, {NAME_THE_ATTEMPTS}"
        )


def _is_among(word: str, labels: Collection[str]) -> bool:
    return any(name_key(word) == name_key(without_decimals(label)) for label in labels)


def without_decimals(text: str) -> str:
    """Turn "1.0" into "1", since pandas writes a column of whole numbers that way once it has a blank."""
    return re.sub(r"^(-?\d+)[.,]0+$", r"\1", text)


def label_fault(text: str | None) -> str:
    """Return the message for a label that `parse_label` could not read."""
    if text is None:
        return "the row has more cells than the header, so its label is uncertain; is a comma unquoted?"
    if not text:
        return "the label is blank"
    return (
        f"unknown label {text[:30]!r}; use {_YES_AND_NO}, or name your words with data.true_labels=[WORD] and "
        "data.false_labels, or --true-label and --false-label. If its letters look wrong, save the file as UTF-8"
    )
