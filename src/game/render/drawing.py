"""Draws a level as text or as a picture. A square is 100 wide. Pieces are polygons, so they need no font."""

import math
from collections.abc import Iterator, Sequence

from ..board import Board, Square
from ..rules import BLACK_PIECES, WHITE_PIECES, grid_of, replay, squares_of
from .picture import Picture, Points, Polygon, Text, svg_points

_INK = "#1f2933"
_PAPER = "#ffffff"
_LIGHT = "#f1e6d0"
_DARK = "#d3b98f"
_STONE = "#6b7683"
_VOID = "#e9edf1"
_ROUTE = "#c2410c"
_SPECIAL = "#6d28d9"
_CAPTION_LINE = 56


def _arc(x: float, y: float, radius: float, start: int, stop: int) -> Points:
    angles = (math.radians(degrees) for degrees in range(start, stop + 1, 15))
    return [(round(x + radius * math.sin(angle), 1), round(y - radius * math.cos(angle), 1)) for angle in angles]


def _mirrored(right_half: Points) -> Points:
    return [*right_half, *((100 - x, y) for x, y in reversed(right_half))]


_FOOT = [(72, 75), (76, 79), (76, 86)]
SILHOUETTES: dict[str, Points] = {
    "P": _mirrored([*_arc(50, 34, 13, 0, 135), (64, 47), (64, 51), (57, 52), (59, 65), (66, 75), (71, 79), (71, 86)]),
    "N": [(43, 12), (50, 21), (62, 24), (71, 35), (75, 52), (73, 75), (76, 79), (76, 86), (26, 86), (26, 79),
          (32, 75), (36, 65), (48, 53), (47, 46), (38, 50), (29, 57), (21, 53), (19, 46), (34, 27), (39, 23)],
    "B": _mirrored([*_arc(50, 15, 5, 0, 150), (61, 29), (67, 41), (66, 51), (59, 59), (65, 61), (65, 65),
                    (58, 66), (62, 73), *_FOOT]),
    "R": _mirrored([(56, 17), (56, 26), (63, 26), (63, 17), (73, 17), (73, 35), (65, 42), (66, 69), *_FOOT]),
    "Q": _mirrored([(50, 11), (57, 43), (69, 17), (69, 46), (86, 28), (72, 65), (68, 69), *_FOOT]),
    "K": _mirrored([(54, 8), (54, 16), (62, 16), (62, 24), (54, 24), (54, 37),
                    *_arc(65, 47, 15, -30, 120), (67, 69), *_FOOT]),
}  # fmt: skip


def board_text(board: Board) -> str:
    """Draw a board as text. Capitals are White, `#` is an obstacle, and boundary squares are blank."""
    cells = grid_of(board).replace("x", "#").replace("X", " ")
    ranks = [f"{rank + 1}  {' '.join(cells[8 * rank : 8 * rank + 8])}".rstrip() for rank in reversed(range(8))]
    return "\n".join([*ranks, "   a b c d e f g h"])


def _at(square: Square, points: Points) -> Points:
    return [(100 * (square % 8) + x, 100 * (7 - square // 8) + y) for x, y in points]


def _scene(board: Board, moves: Sequence[str]) -> Iterator[Polygon | Text]:
    grid = grid_of(board)
    for square, cell in enumerate(grid):
        if cell != "X":
            floor_colour = _LIGHT if (square + square // 8) % 2 else _DARK
            colour = _STONE if cell == "x" else floor_colour
            yield Polygon(_at(square, [(0, 0), (100, 0), (100, 100), (0, 100)]), colour)
        if cell == "o":
            yield Polygon(_at(square, _arc(50, 50, 30, 0, 360)), _PAPER, stroke=_SPECIAL, width=10)
        if cell == "x":
            yield from (Polygon(_at(square, [(x, 30), (100 - x, 70)]), stroke=_VOID, width=6) for x in (30, 70))
    for move in moves:
        yield Polygon([_at(square, [(50, 55)])[0] for square in squares_of(move)], stroke=_ROUTE, width=5)
    for square, cell in enumerate(grid):
        if cell in WHITE_PIECES + BLACK_PIECES:
            fill = _PAPER if cell.isupper() else _INK
            yield Polygon(_at(square, SILHOUETTES[cell.upper()]), fill, stroke=_INK)
    targets = [squares_of(move)[1] for move in moves]
    captures = [
        target for target, before in zip(targets, replay(grid, moves), strict=False) if before[target] in BLACK_PIECES
    ]
    for number, square in enumerate(captures, start=1):
        yield Polygon(_at(square, _arc(80, 20, 18, 0, 360)), _ROUTE)
        yield Text(*_at(square, [(80, 21)])[0], str(number), _PAPER)
    files, rows = _extent(board)
    yield from (Text(100 * file + 50, 100 * rows.stop + 20, "abcdefgh"[file], _STONE) for file in files)
    yield from (Text(100 * files.start - 20, 100 * row + 50, str(8 - row), _STONE) for row in rows)


def _extent(board: Board) -> tuple[range, range]:
    """Return the files and the rows that the level covers, with rows counted from the top."""
    inside = [square for square, cell in enumerate(grid_of(board)) if cell != "X"]
    files = [square % 8 for square in inside]
    rows = [7 - square // 8 for square in inside]
    return range(min(files), max(files) + 1), range(min(rows), max(rows) + 1)


def _window(board: Board) -> tuple[int, int, int]:
    """Return the left, top and size of the smallest square view of the level, with a margin for coordinates."""
    files, rows = _extent(board)
    span = max(len(files), len(rows))
    return 50 * (files.start + files.stop - span) - 40, 50 * (rows.start + rows.stop - span), 100 * span + 40


def board_picture(board: Board, moves: Sequence[str] = (), caption: Sequence[str] = ()) -> Picture:
    """Draw a board above its caption. With moves, lines show the route and numbers the order of captures."""
    left, top, size = _window(board)
    width = max(size, 640) if caption else size  # room for the caption under a 3x3 board
    items = [item.moved((width - size) / 2 - left, -top) for item in _scene(board, moves)]
    for line, text in enumerate(caption):
        items.append(Text(width / 2 + 20, size + _CAPTION_LINE * (line + 0.5), text, _INK, size=44))
    return Picture(items, width, size + _CAPTION_LINE * len(caption), _VOID)


def board_svg(board: Board, moves: Sequence[str] = ()) -> str:
    """Draw a board as SVG."""
    return board_picture(board, moves).svg()


def piece_sprites() -> str:
    """Return an SVG sprite sheet of uncoloured piece shapes, with the ids P, N, B, R, Q and K."""
    shapes = (f'<polygon id="{letter}" points="{svg_points(points)}"/>' for letter, points in SILHOUETTES.items())
    return f'<svg xmlns="http://www.w3.org/2000/svg"><defs>{"".join(shapes)}</defs></svg>'
