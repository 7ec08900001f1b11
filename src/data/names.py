"""Matches up the names in a column, such as authors or players, despite differences in case or spacing."""

import unicodedata
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

BLANK = -1


class Names(NamedTuple):
    """A column of names. Two cells hold the same name if they differ only in case, spaces or Unicode form."""

    numbers: NDArray[np.intp]  # for each cell, the number of its name, or `BLANK`
    keys: list[str]  # for each name, a form that doesn't depend on how it was typed
    spellings: list[str]  # for each name, how it was first typed

    @classmethod
    def of(cls, cells: NDArray[Any]) -> Self:
        """Build `Names` from a column of text, numbering the distinct names in order of first appearance."""
        import pandas as pd

        text_of_cell, texts = pd.factorize(cells.astype(object))
        text_keys = [name_key(text) for text in texts]
        spellings: dict[str, str] = {}
        for key, text in zip(text_keys, texts, strict=True):
            if key:
                spellings.setdefault(key, " ".join(text.split()))
        number_of_key = {key: number for number, key in enumerate(spellings)}
        number_of_text = np.array([number_of_key.get(key, BLANK) for key in text_keys], np.intp)
        return cls(number_of_text[text_of_cell], list(spellings), list(spellings.values()))


def name_key(text: str) -> str:
    """Return the form in which names are compared: case-folded, without spaces, and Unicode-normalised."""
    folded = unicodedata.normalize("NFKC", text).casefold()
    return "".join(unicodedata.normalize("NFKC", folded).split())  # folding the case can undo the normal form
