"""Chinese move notation, traditional and simplified, such as 炮二平五 or 前馬進７."""

import re
import unicodedata

from ...errors import LevelError
from .game import LETTERS, Game
from .movegen import ADVISOR, ELEPHANT, HORSE, RED

_MEANINGS = {
    "R": "車车俥", "N": "馬马傌", "C": "炮砲包", "B": "相象", "A": "仕士", "K": "帥帅將将", "P": "兵卒",
    "+": "進进", "-": "退", "=": "平", "f": "前", "m": "中", "r": "後后",
    **{str(number): numeral for number, numeral in enumerate("一二三四五六七八九", start=1)},
}  # fmt: skip
_TO_ASCII = str.maketrans({character: code for code, characters in _MEANINGS.items() for character in characters})
_MOVE = re.compile(
    r"(?:(?P<piece>[A-Z])|(?P<place>[fmr1-5])(?P<tandem>[A-Z])?)(?P<file>[1-9])?(?P<way>[-+=])(?P<to>[1-9])"
)

CHINESE_MOVE = re.compile(rf"[{''.join(_MEANINGS.values())}]\w[進进退平]\w")


def resolve(game: Game, text: str) -> int:
    """The one legal move that `text` describes. Records often leave it to legality to tell two pieces apart."""
    parts = _MOVE.fullmatch(unicodedata.normalize("NFKC", text).translate(_TO_ASCII))
    fitting = [move for move in game.legal_moves if parts and _fits(game, move, parts)]
    if len(fitting) != 1:
        raise LevelError(f"{text[:20]!r} {'is ambiguous' if fitting else 'is not a legal move'}")
    return fitting[0]


def _fits(game: Game, move: int, parts: re.Match[str]) -> bool:
    # Each side counts files from its own right, and ranks from its own back.
    board = game.board
    (origin, target) = divmod(move, 90)
    if game.side != RED:
        board = board[::-1]
        origin = 89 - origin
        target = 89 - target
    kind = abs(board[origin])
    advance = target // 9 - origin // 9
    if LETTERS[kind] != (parts["piece"] or parts["tandem"] or "P") or parts["file"] not in (None, str(9 - origin % 9)):
        return False
    if parts["place"]:
        front_first = [square for square in range(81 + origin % 9, -1, -9) if board[square] == board[origin]]
        wanted = {"f": 1, "m": 2, "r": len(front_first)}.get(parts["place"]) or int(parts["place"])
        if len(front_first) < 2 or front_first.index(origin) + 1 != wanted:
            return False
    names_a_file = advance == 0 or kind in (ADVISOR, ELEPHANT, HORSE)
    way = "=" if advance == 0 else "+" if advance > 0 else "-"
    return way == parts["way"] and int(parts["to"]) == (9 - target % 9 if names_a_file else abs(advance))
