"""Splits PGN into games and words, for any game.

Every word must then read as a move. A tolerant parser would drop what it doesn't know, and so change a game unseen.
"""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ..errors import LevelError

_RESULTS = ("1-0", "0-1", "1/2-1/2")
_TAG = re.compile(r'\s*\[(\w+)\s+(?:"(.*?)"\s*\]|.*)')  # a damaged tag takes its line with it
_ENDING = re.compile(r"(?<!\S)(1-0|0-1|1/2-1/2|\*)\s*$")
_ASIDES = re.compile(r"\{[^{}]*\}|;.*|^%.*|\$\d+|[!?]", re.MULTILINE)


class PgnGame(NamedTuple):
    tags: dict[str, str]
    text: str
    is_cut_short: bool = False

    def moves_and_result(self) -> tuple[list[str], str]:
        """The main line's words, and the result or `*`."""
        if self.is_cut_short:
            raise LevelError("the file ends in the middle of it")
        text = _ASIDES.sub(" ", self.text)
        variations = 1
        while variations:  # innermost first
            text, variations = re.subn(r"\([^()]*\)", " ", text)
        if bracket := re.search(r"[{}()]", text):
            raise LevelError(f"it has a {bracket[0]} with no partner")
        words = re.sub(r"(?<!\S)\d*[.…]+", " ", text).split()
        ending = words.pop() if words and words[-1] in (*_RESULTS, "*") else "*"
        if len({ending, self.tags.get("Result")}.intersection(_RESULTS)) > 1:
            raise LevelError("its Result tag and its ending disagree")
        return words, ending if ending in _RESULTS else self.tags.get("Result", ending)


def split_games(lines: Iterable[str]) -> Iterator[PgnGame]:
    """A game stops at its result or at the next one's tags. If only the last lacks a result, it was cut short."""
    tags: dict[str, str] = {}
    text = ""
    had_results = set()
    for line in lines:
        line = line.replace("\ufeff", "").rstrip("\n")  # joined files have byte-order marks inside
        while tag := _TAG.match(line):
            if (has_moves := _has_words(text)) or tag[1] in tags:
                yield PgnGame(tags, text)
                had_results |= {False} if has_moves else set()
                tags = {}
            tags[tag[1]] = tag[2] or ""
            text = ""
            line = line[tag.end() :]
        text += f"{line}\n"
        if _ENDING.search(line) and text.rfind("{") <= text.rfind("}") and _has_ended(text):
            yield PgnGame(tags, text)
            had_results.add(True)
            tags = {}
            text = ""
    if tags or _has_words(text):
        yield PgnGame(tags, text, is_cut_short=had_results == {True} and not _has_ended(text))


def _has_words(text: str) -> bool:
    return bool(_ASIDES.sub("", text).strip())


def _has_ended(text: str) -> bool:
    return bool(_ENDING.search(_ASIDES.sub(" ", text)))
