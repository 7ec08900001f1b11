"""Extracts levels from table rows: a compoundFEN column, or the live game's `fen`, `obstacles` and `width`."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Self
from urllib.parse import unquote

import numpy as np

from ..errors import LevelError
from .board import BOUNDARY, EMPTY, OBSTACLE, SQUARE_NAMES, Board, Flags, parse_square
from .fen import marked_invalid, parse_fen, to_fen
from .shapes import regions_of

if TYPE_CHECKING:
    import pandas as pd

FEN_COLUMN = "compoundFen"
FEN_NAMES = (FEN_COLUMN, "fen")

_WIDTH_NAMES = ("width", "board_width")
_HEIGHT_NAMES = ("height", "board_height")
_OBSTACLES_KEY = re.compile(r"obstacles?(squares)?\d*")  # converters from JSON spread a list over numbered columns
_MISSING = frozenset(("", "-", "na", "n/a", "<na>", "nan", "none", "null", "\\n", "undefined"))
_LIST_ITEM = re.compile(r"[^\s,;|/\[\](){}'\"‘’“”]+")  # noqa: RUF001
_LINK = re.compile(r"#(?:shared|inspector)/([^\s,;<>()\[\]?&]*?)\.?(?![^\s,;<>()\[\]?&])")
_NUMBER = re.compile(r"\d+([.,]\d+)?")


def column_key(name: object) -> str:
    """Normalise a column name for matching: lower-case it, and drop spaces and punctuation."""
    return "".join(filter(str.isalnum, str(name).casefold()))


def find_column(header: Sequence[object], names: Sequence[str]) -> int | None:
    """Return the index of the column named `names[0]`, or failing that any other of `names`, or else None.

    Case and punctuation are ignored. If several columns match equally well, raise `LevelError`.
    """
    for wanted in ({column_key(names[0])}, set(map(column_key, names))):
        found = [at for at, cell in enumerate(header) if column_key(cell) in wanted]
        if len(found) > 1:
            rivals = " and ".join(repr(header[at]) for at in found)
            raise LevelError(f"{rivals} could each be the {names[0]} column")
        if found:
            return found[0]
    return None


class LevelColumns(NamedTuple):
    """The indices of the table columns that describe a level: a compoundFEN, or a FEN with obstacles and a size."""

    compound: int | None
    fen: int | None = None
    obstacles: tuple[int, ...] = ()
    width: int | None = None
    height: int | None = None

    @classmethod
    def find(cls, header: Sequence[object], name: str | None = None) -> Self | None:
        """Find the level columns in a header, or return None. `name` overrides the usual names of the FEN column."""
        places = {column_key(each): find_column(header, [each]) for each in ([name] if name else FEN_NAMES)}
        compound = places.pop(column_key(FEN_COLUMN), None)
        fen = next(iter(places.values()), None)
        if compound is None and fen is None:
            return None
        obstacles = tuple(at for at, cell in enumerate(header) if _OBSTACLES_KEY.fullmatch(column_key(cell)))
        width = find_column(header, _WIDTH_NAMES)
        height = find_column(header, _HEIGHT_NAMES)
        if not obstacles and width is None:
            return cls(fen if compound is None else compound)
        return cls(compound, fen, obstacles, width, height)

    @property
    def places(self) -> list[int]:
        """The indices of all the columns that are needed to build a row's level."""
        return [at for at in (self.compound, self.fen, *self.obstacles, self.width, self.height) if at is not None]

    def levels(self, columns: Mapping[int, list[str]]) -> list[str]:
        """Return each row's level as text. `columns` holds the cells of the table's columns, by column number."""
        if len(self.places) == 1:
            texts = columns[self.places[0]]
            return list(map(unlinked, texts)) if "#" in "".join(texts) else texts
        return [self.level(dict(zip(columns, row, strict=True))) for row in zip(*columns.values(), strict=True)]

    def level(self, cells: Mapping[int, str]) -> str:
        """Return a row's compoundFEN. If none can be built, return text that `parse_fen` refuses with the cause."""

        def cell(at: int | None) -> str:
            return "" if at is None or cells[at].strip().lower() in _MISSING else cells[at]

        obstacles = " ".join(filter(None, map(cell, self.obstacles)))
        width = cell(self.width)
        if self.compound is not None and (cell(self.compound) or not cell(self.fen)):
            fen = cells[self.compound]
            # With a compoundFEN column, ignore the other columns, unless it really holds a standard FEN.
            if has_walls(fen) or self.fen is not None or not (lists_squares(obstacles) or obstacles == "[]"):
                return fen
        else:
            assert self.fen is not None
            fen = cells[self.fen]
        if has_walls(fen) and not _is_half_built(fen, obstacles, width):
            return fen
        if not (obstacles or width):
            return fen if self.compound is None else marked_invalid(fen, "it has no compoundFEN, obstacles or width")
        try:
            board = parse_fen(fen)
        except LevelError:
            return fen
        try:
            return to_fen(_walled(board, obstacles, width, cell(self.height) or width))
        except LevelError as error:
            return marked_invalid(fen, str(error))


def unlinked(text: str) -> str:
    """Extract the FEN from a link to the game's online level editor. Text with no such link is returned unchanged."""
    link = _LINK.search(text)
    return unquote(link[1]) if link else text


def has_walls(fen: str) -> bool:
    """Return whether a FEN has an obstacle or a boundary, which only a compoundFEN can."""
    return "x" in fen.lower()


def lists_squares(cell: str) -> bool:
    """Return whether a table cell holds a list of square names, in any common format, such as "c5 d4" or "[c5,d4]"."""
    items = _items(cell)
    return bool(items) and all(item.lower() in SQUARE_NAMES for item in items)


def is_level_column(name: str) -> bool:
    """Return whether a column of this name describes part of a level: its FEN, obstacles, width or height."""
    key = column_key(name)
    return key in map(column_key, (*FEN_NAMES, *_WIDTH_NAMES, *_HEIGHT_NAMES)) or bool(_OBSTACLES_KEY.fullmatch(key))


def as_table(levels: Any) -> "pd.DataFrame":
    """Convert a FEN, a dict, a list of either, or any other input that pandas accepts, to a DataFrame."""
    import pandas as pd

    is_a_record = isinstance(levels, Mapping) and not all(map(pd.api.types.is_list_like, levels.values()))
    return pd.DataFrame([levels] if is_a_record or isinstance(levels, str) else levels)


def level_texts(levels: Iterable[Any]) -> list[Any]:
    """Return the compoundFEN of each DataFrame row, or of each dict or link in a list. Plain FENs pass through."""
    if isinstance(levels, Mapping) and LevelColumns.find(list(levels)):
        levels = as_table(levels)
    if hasattr(levels, "iloc") and hasattr(levels, "columns"):  # detects a DataFrame without importing pandas
        columns = _columns_of(list(levels.columns)) if len(levels.columns) > 1 else LevelColumns(0)
        if len(columns.places) > 1:
            return columns.levels({at: list(map(_text, levels.iloc[:, at])) for at in columns.places})
        levels = levels.iloc[:, columns.places[0]] if len(levels.columns) else []
    return [level if isinstance(level, str) and "#" not in level else level_text(level) for level in levels]


def level_text(level: Any) -> Any:
    """Return the compoundFEN described by a dict of columns or a level editor link. Other values pass through."""
    if not isinstance(level, Mapping):
        return unlinked(level) if isinstance(level, str) else level
    try:
        return unlinked(_columns_of(list(level)).level(dict(enumerate(map(_text, level.values())))))
    except LevelError as error:
        return marked_invalid("", str(error))


def _columns_of(header: list[Any]) -> LevelColumns:
    columns = LevelColumns.find(header)
    if columns is None:
        raise LevelError(f"expected a compoundFen or fen column, and found {header}")
    return columns


def _text(value: Any) -> str:
    return "" if value is None else str(value)


def _items(cell: str) -> list[str]:
    return _LIST_ITEM.findall(cell.replace("np.str_", ""))


def _is_half_built(fen: str, obstacles: str, width: str) -> bool:
    """Return whether a FEN has some walls, but still lacks obstacles or a boundary that the other columns give."""
    return lists_squares(obstacles) or ("X" not in fen and bool(re.fullmatch(r"[2-7]([.,]0+)?", width)))


def _walled(board: Board, obstacles: str, width: str, height: str) -> Board:
    """Add the listed obstacles to `board`, and mark the squares outside a centred `width` x `height` as boundary."""
    is_a_count = bool(_NUMBER.fullmatch(obstacles))
    if is_a_count and _number(obstacles) != np.count_nonzero(board == OBSTACLE):
        raise LevelError(f"obstacles is the number {obstacles[:20]}, and not a list of squares such as c5 d4")
    for name in [] if is_a_count else _items(obstacles):
        square = parse_square(name[:20])
        if EMPTY < board[square] < OBSTACLE:
            raise LevelError(f"the obstacle on {name} is on a piece")
        board[square] = max(board[square], OBSTACLE)
    if (board == BOUNDARY).any():
        return board
    if not width:
        reaches_the_edge = board[~_centred("6", "6")].any()
        if not (reaches_the_edge or is_a_count):
            raise LevelError("it has no width, and would fit on a smaller board; for the whole frame, give it 8")
        return board
    outside = ~_centred(width, height)
    strays = np.flatnonzero(outside & (board != EMPTY))
    if len(strays):
        raise LevelError(f"what stands on {SQUARE_NAMES[strays[0]]} is outside a centred board of width {width}")
    board[outside] = BOUNDARY
    return board


def _centred(width: str, height: str) -> Flags:
    """Return which squares a centred board of this size covers."""
    try:
        (region,) = regions_of(f"{_number(width):g}x{_number(height):g}")
    except ValueError:
        raise LevelError(f"a board has 2 to 8 squares a side, unlike {width[:20]!r} by {height[:20]!r}") from None
    return np.unpackbits(np.array([region.squares], "<u8").view(np.uint8), bitorder="little").astype(bool)


def _number(text: str) -> float:
    return float(text.replace(",", "."))
