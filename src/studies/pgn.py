"""Splits PGN text into games, and each game into tags and move tokens. It serves both chess and Xiangqi.

Unknown tokens are kept, for the caller to reject. Dropping them, as tolerant parsers do, would silently change a game.
"""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from ..errors import LevelError

_RESULTS = ("1-0", "0-1", "1/2-1/2")
# The second form is for writers that don't escape their quotes.
_TAG = re.compile(r'\s*\[\s*(\w+)\s+"((?:\\.|[^"\\])*(?="\s*\])|.*?)"\s*\]')
_DAMAGED_TAG = re.compile(r'\s*\[(\w+)\s+().*".*|\s*\[(\w+)\s+[^\]]*\]\s*$')  # it takes its line with it
_ENDING = re.compile(r"(?<![^\s})])(1-0|0-1|1/2-1/2|\*)\s*$")
_FIRST_MOVE = re.compile(r"\s*1(\.|\s+\S+\s*$|\s+\S+\s+\S+\s*(2|$))")
# A comment ends at the first }, as the standard says, unless its braces nest and balance.
_COMMENT = r"\{(?:[^{}]|\{[^{}]*\})*\}|\{[^}]*\}"
_ASIDES = re.compile(rf"{_COMMENT}|;.*|^%.*|\$\d+|[!?]", re.MULTILINE)
_MOVE_NUMBER = re.compile(r"(?<!\S)(\d*[.…]+|\d{1,3}(?!\S))")
_LONGEST_COMMENT_LINES = 1000


class PgnGame(NamedTuple):
    """One game from a PGN file: its header tags and its unparsed move text."""

    tags: dict[str, str]
    text: str
    is_cut_short: bool = False

    def moves_and_result(self) -> tuple[list[str], str]:
        """Return the game's moves, without comments or variations, and its result (`*` if unknown)."""
        if self.is_cut_short:
            raise LevelError("the file ends in the middle of it")
        text = _ASIDES.sub(" ", self.text)
        variations = 1
        while variations:  # innermost first
            text, variations = re.subn(r"\([^()]*\)", " ", text)
        if bracket := re.search(r"[{}()]", text):
            raise LevelError(f"it has a {bracket[0]} with no partner")
        words = _MOVE_NUMBER.sub(" ", text).split()
        ending = words.pop() if words and words[-1] in (*_RESULTS, "*") else "*"
        if len({ending, self.tags.get("Result")}.intersection(_RESULTS)) > 1:
            raise LevelError("its Result tag and its ending disagree")
        return words, ending if ending in _RESULTS else self.tags.get("Result", ending)


def split_games(lines: Iterable[str]) -> Iterator[PgnGame]:
    """Yield each game in the lines of a PGN file. A game ends at its result, or at the next game's tags.

    If only the last game lacks a result, it is marked as cut short. Text with no tags, first move or result is skipped.
    """
    tags: dict[str, str] = {}
    text = ""
    endings: set[bool] = set()  # for the games so far, whether each ended with a result
    for line, is_in_comment in _marked(lines):
        while not is_in_comment and (tag := _tag_in(line, is_among_tags=bool(tags) and not _words(text))):
            name, value, line = tag
            if _is_over(tags, text, name):
                if _is_game(tags, text):
                    yield PgnGame(tags, text)
                    endings |= {False} if _words(text) else set()
                tags = {}
            tags[name] = value
            text = ""
        if not is_in_comment and _FIRST_MOVE.match(line) and not _is_game(tags, text):
            text = ""
        text += f"{line}\n"
        if _may_end(line) and _has_ended(text):
            if tags or _words(text).strip("* \n"):
                yield PgnGame(tags, text)
                endings.add(True)
            tags = {}
            text = ""
    if _is_game(tags, text) or (_words(text) and not endings):
        yield PgnGame(tags, text, is_cut_short=endings == {True} and not _has_ended(text))


def _marked(lines: Iterable[str]) -> Iterator[tuple[str, bool]]:
    """Yield each line with whether it starts inside a `{}` comment. An unclosed comment ends at the next game."""
    source = (line.replace("\ufeff", "").replace("½-½", "1/2-1/2").rstrip("\n") for line in lines)
    ahead: deque[str] = deque()
    is_in_comment = False
    while (line := ahead.popleft() if ahead else next(source, None)) is not None:
        if is_in_comment and _TAG.match(line):
            ahead.extend(islice(source, _LONGEST_COMMENT_LINES - len(ahead)))
            next_brace = re.search("[{}]", "".join([line, *ahead]))
            is_in_comment = next_brace is not None and next_brace[0] == "}"
        yield line, is_in_comment
        rest = "{" + line if is_in_comment else _TAG.sub("", line)
        is_in_comment = "{" in rest and re.sub(r"\{[^}]*\}|;.*|^%.*|(\{).*", r"\1", rest).endswith("{")


def _tag_in(line: str, is_among_tags: bool) -> tuple[str, str, str] | None:
    """Parse a PGN tag at the start of the line. Return its name, its value and the rest of the line, or None."""
    if tag := _TAG.match(line):
        return tag[1], re.sub(r'\\(["\\])', r"\1", tag[2]), line[tag.end() :]
    damaged = _DAMAGED_TAG.match(line)
    if damaged and (damaged[1] or is_among_tags):
        return damaged[1] or damaged[3], line[damaged.end(1 if damaged[1] else 3) :].strip(' "]'), ""
    return None


def _words(text: str) -> str:
    return _ASIDES.sub(" ", text).strip()


def _is_over(tags: dict[str, str], text: str, next_tag: str) -> bool:
    """Return whether `next_tag` starts a new game, rather than being one more header tag of the current game."""
    is_apart = bool(re.search(r"\n\s*\n", text))
    if _words(text):
        return is_apart or next_tag in tags or not tags or bool(_FIRST_MOVE.match(_words(text)))
    return next_tag in tags and (is_apart or next_tag == "Event")


def _is_game(tags: dict[str, str], text: str) -> bool:
    return bool(tags or _FIRST_MOVE.match(_words(text)))


def _may_end(line: str) -> bool:
    return any(ending in line for ending in (*_RESULTS, "*"))


def _has_ended(text: str) -> bool:
    words = _words(text)
    return "{" not in words and bool(_ENDING.search(words))
