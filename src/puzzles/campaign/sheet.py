"""Draws an overview of a campaign: a chart of its levels' difficulty, above each chapter's boards."""

import math
from collections.abc import Iterator
from itertools import cycle, groupby

from ...game.fen import parse_fen
from ...game.render.drawing import board_picture
from ...game.render.picture import Picture, Polygon, Text
from .file import Campaign, Level

_COLOURS = ("#2563eb", "#c2410c", "#15803d", "#7e22ce", "#be185d", "#0e7490")
_INK = "#1f2933"
_GRID = "#c3cad2"
_PAPER = "#e9edf1"
_MOST_COLUMNS = 12
_CELL = 700  # the width of a board's place, unless the board needs more
_MARGIN = 200
_HEADING = 170
_CURVE_HEIGHT = 1100

Item = Polygon | Text


def chapters_of(campaign: Campaign) -> list[list[Level]]:
    """Return the levels, chapter by chapter."""
    return [list(levels) for _, levels in groupby(campaign.levels, lambda level: level.chapter)]


def chapter_lines(campaign: Campaign) -> list[str]:
    """Describe each chapter in one line."""
    lines = []
    for levels in chapters_of(campaign):
        bits = [level.difficulty or 0 for level in levels]
        moves = [len(level.moves) for level in levels]
        size = "1 level" if len(levels) == 1 else f"{len(levels)} levels"
        parts = [size, f"{min(bits):.1f} to {max(bits):.1f} bits", f"{min(moves)} to {max(moves)} moves"]
        if rates := [level.win_rate for level in levels if level.win_rate is not None]:
            parts.append(f"won {max(rates):.0%} to {min(rates):.0%} of the time")
        lines.append(f"{levels[0].chapter}: {', '.join(parts)}")
    return lines


def campaign_sheet(campaign: Campaign) -> Picture:
    """Draw a campaign on one sheet: a bar chart of difficulty at the top, then each chapter's boards in rows."""
    chapters = chapters_of(campaign)
    boards = [_board(number, level) for number, level in enumerate(campaign.levels, start=1)]
    columns = min(max(6, *map(len, chapters)), _MOST_COLUMNS)
    across = max(_CELL, *(board.width + 40 for board in boards))
    width = columns * across + 2 * _MARGIN
    items: list[Item] = [Text(width / 2, _HEADING / 2, campaign.name, _INK, size=110)]
    items += [item.moved(_MARGIN, _HEADING) for item in _curve(chapters, width - 2 * _MARGIN)]
    top = 2 * _HEADING + _CURVE_HEIGHT
    for levels, line, colour in zip(chapters, chapter_lines(campaign), cycle(_COLOURS)):
        items.append(Text(width / 2, top + _HEADING / 2, line, colour, size=80))
        top += _HEADING
        for start in range(0, len(levels), columns):
            row = [boards.pop(0) for _ in levels[start : start + columns]]
            for column, board in enumerate(row):
                left = (width - len(row) * across) / 2 + (column + 0.5) * across - board.width / 2
                items += [item.moved(left, top) for item in board.items]
            top += max(board.height for board in row) + 50
    return Picture(items, width, top + 50, _PAPER)


def _board(number: int, level: Level) -> Picture:
    caption = [f"{number}.  {level.difficulty or 0:.1f} bits, {len(level.moves)} moves"]
    return board_picture(parse_fen(level.compound_fen), caption=caption)


def _curve(chapters: list[list[Level]], width: int) -> Iterator[Item]:
    """Yield a bar chart of the levels' difficulty in bits, with a colour for each chapter."""
    colours = zip(chapters, cycle(_COLOURS))
    bars = [(level.difficulty or 0, colour) for levels, colour in colours for level in levels]
    highest = math.ceil(max(1, *(bits for bits, _ in bars)))
    step = width / len(bars)

    def height_of(bits: float) -> float:
        return _CURVE_HEIGHT * (1 - bits / highest)

    for line in range(0, highest + 1, math.ceil(highest / 10)):
        yield Polygon([(0, height_of(line)), (width, height_of(line))], stroke=_GRID, width=4)
        yield Text(-100, height_of(line), f"{line} bits" if line != 1 else "1 bit", _INK, size=50)
    for place, (bits, colour) in enumerate(bars):
        left = (place + 0.1) * step
        right = (place + 0.9) * step
        top = min(height_of(bits), _CURVE_HEIGHT - 10)  # so that a level of 0 bits shows too
        yield Polygon([(left, _CURVE_HEIGHT), (left, top), (right, top), (right, _CURVE_HEIGHT)], colour)
        if (place + 1) % math.ceil(len(bars) / 60) == 0:
            yield Text((left + right) / 2, _CURVE_HEIGHT + 60, str(place + 1), _INK, size=50)
