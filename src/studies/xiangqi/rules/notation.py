"""Move notations: ICCS (h2e2), Chinese (炮二平五, 前馬進７), WXF (C2=5, +H+7) and algebraic (Che2)."""

import re
import unicodedata

from ....errors import LevelError
from .game import LETTERS, Game, parse_move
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
# WXF puts + or - for the front or rear piece before its letter, or in place of its file.
_WXF = re.compile(r"([-+]?)([A-Z])([-+1-9]?)([-+=.])([1-9])")
_ALGEBRAIC = re.compile(
    r"(?P<piece>[A-Z])?(?P<file>[a-i])?(?P<rank>10|\d)?[-x:]?(?P<to_file>[a-i])(?P<to_rank>10|\d)[+#]*"
)
_ICCS = re.compile(r"[a-i]\d-?[a-i]\d|[A-I]\d-?[A-I]\d")
_LATIN_LETTERS = str.maketrans("HEGS", "NBKP")  # horse, elephant, general and soldier


def read_moves(words: list[str], first_rank: int = 0) -> list[int]:
    """Parse a game's moves, in any supported notation. `first_rank` is the number given to Red's back rank, 0 or 1.

    A game written entirely in ICCS coordinates (h2e2) is not checked for legality here.
    """
    if first_rank == 0 and all(map(_ICCS.fullmatch, words)):
        return list(map(parse_move, words))
    game = Game()
    for ply, word in enumerate(words, start=1):
        try:
            game.play(resolve(game, word, first_rank))
        except LevelError as error:
            raise LevelError(f"ply {ply}: {error}") from None
    return game.moves


def resolve(game: Game, text: str, first_rank: int = 0) -> int:
    """Return the one legal move that `text` describes, in any notation. Raise `LevelError` if none or several match."""
    plain = unicodedata.normalize("NFKC", text)
    fitting = []
    if parts := _MOVE.fullmatch(_from_wxf(plain) or plain.translate(_TO_ASCII)):
        fitting = [move for move in game.legal_moves if _fits(game, move, parts)]
    elif parts := _ALGEBRAIC.fullmatch(plain.lower() if _ICCS.fullmatch(plain) else plain):
        fitting = [move for move in game.legal_moves if _fits_algebraic(game, move, parts, first_rank)]
    if len(fitting) != 1:
        raise LevelError(f"{text[:20]!r} {'is ambiguous' if fitting else 'is not a legal move'}")
    return fitting[0]


def _from_wxf(text: str) -> str | None:
    """Convert a WXF move such as `C2=5` to the ASCII form that `_MOVE` matches, or return None if it isn't WXF."""
    parts = _WXF.fullmatch(text.upper())
    if not parts:
        return None
    before, piece, file, way, to = parts.groups()
    place = {"+": "f", "-": "r"}.get(before or file, "")
    return f"{place}{piece.translate(_LATIN_LETTERS)}{file.strip('+-')}{way.replace('.', '=')}{to}"


def _fits_algebraic(game: Game, move: int, parts: re.Match[str], first_rank: int) -> bool:
    origin, target = divmod(move, 90)
    actual = {
        "file": "abcdefghi"[origin % 9],
        "rank": str(origin // 9 + first_rank),
        "to_file": "abcdefghi"[target % 9],
        "to_rank": str(target // 9 + first_rank),
    }
    if any(parts[name] not in (None, value) for name, value in actual.items()):
        return False
    if not parts["piece"] and parts["file"] and parts["rank"]:  # two squares name any piece's move
        return True
    return bool(LETTERS[abs(game.board[origin])] == (parts["piece"] or "P").translate(_LATIN_LETTERS))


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
