"""Pictures made of polygons and labels, written as SVG or PNG."""

import io
import math
import re
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias
from xml.sax.saxutils import escape

Points: TypeAlias = Sequence[tuple[float, float]]  # y runs down

_WIDEST_PNG = 2000  # pixels
_GAP = 50
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")  # not even when escaped


class Polygon(NamedTuple):
    """A closed outline."""

    points: Points
    fill: str = "none"
    stroke: str = "none"
    width: float = 3

    def moved(self, right: float, down: float) -> "Polygon":
        """Return a copy in another place."""
        return self._replace(points=[(x + right, y + down) for x, y in self.points])


class Text(NamedTuple):
    """One line of text, centred on a point."""

    x: float
    y: float
    text: str
    colour: str
    size: int = 24

    @property
    def printable(self) -> str:
        """The text, with a space for each character that SVG can't hold."""
        return _NOT_IN_XML.sub(" ", self.text)

    def moved(self, right: float, down: float) -> "Text":
        """Return a copy in another place."""
        return self._replace(x=self.x + right, y=self.y + down)


class Picture(NamedTuple):
    """A drawing: polygons and text in painting order, on a canvas whose top left corner is (0, 0)."""

    items: Sequence[Polygon | Text]
    width: int
    height: int
    background: str

    def svg(self) -> str:
        """Render the picture as SVG text, which can be inlined in HTML."""
        opening = (
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {self.width} {self.height}" '
            'stroke-linejoin="round" font-family="sans-serif" text-anchor="middle">'
        )
        background = f'<rect width="{self.width}" height="{self.height}" fill="{self.background}"/>'
        return "\n".join([opening, background, *map(_svg_element, self.items), "</svg>\n"])

    def png(self) -> bytes:
        """Render the picture as PNG bytes, using matplotlib."""
        from matplotlib import patches
        from matplotlib.figure import Figure

        figure = Figure(figsize=(self.width / 72, self.height / 72), facecolor=self.background)  # a unit to a point
        axes = figure.add_axes((0, 0, 1, 1), xlim=(0, self.width), ylim=(self.height, 0))
        axes.axis("off")
        for item in self.items:
            if isinstance(item, Text):
                style = {"color": item.colour, "size": 0.92 * item.size, "ha": "center", "va": "center"}
                axes.text(item.x, item.y, item.printable, style, parse_math=False)
            else:
                patch = patches.Polygon(item.points, facecolor=item.fill, edgecolor=item.stroke, joinstyle="round")
                patch.set_linewidth(item.width)
                axes.add_artist(patch)
        file = io.BytesIO()
        figure.savefig(file, format="png", dpi=72 * min(_WIDEST_PNG / self.width, 1))
        return file.getvalue()


def tiled(pictures: Sequence[Picture]) -> Picture:
    """Combine pictures into one, in a grid that is about 1.5 times as wide as it is high."""
    columns = min(math.ceil(math.sqrt(1.5 * len(pictures))), len(pictures))
    rows = math.ceil(len(pictures) / columns)
    across = max(picture.width for picture in pictures) + _GAP
    down = max(picture.height for picture in pictures) + _GAP
    items: list[Polygon | Text] = []
    for index, picture in enumerate(pictures):
        row, column = divmod(index, columns)
        left = column * across + (_GAP + across - picture.width) / 2
        items += [item.moved(left, row * down + _GAP) for item in picture.items]
    return Picture(items, columns * across + _GAP, rows * down + _GAP, pictures[0].background)


def svg_points(points: Points) -> str:
    """Format points as the value of an SVG polygon's `points` attribute."""
    return " ".join(f"{x:g},{y:g}" for x, y in points)


def _svg_element(item: Polygon | Text) -> str:
    if isinstance(item, Text):
        place = f'x="{item.x:g}" y="{item.y + item.size / 3:g}"'
        return f'<text {place} font-size="{item.size}" fill="{item.colour}">{escape(item.printable)}</text>'
    outline = f'stroke="{item.stroke}" stroke-width="{item.width}"'
    return f'<polygon points="{svg_points(item.points)}" fill="{item.fill}" {outline}/>'
