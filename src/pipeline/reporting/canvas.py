"""Figures with one look, made without pyplot's global state.

matplotlib is slow to import, so it is imported only by the process that draws.
"""

import io
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...runtime.files import write_bytes

if TYPE_CHECKING:
    from matplotlib.figure import Figure

BLUE = "#2a6f97"
ORANGE = "#d9822b"
INK = "#1f2933"


def canvas(
    title: str, panels: int = 1, columns: int = 1, size: tuple[float, float] = (6.0, 4.4)
) -> tuple["Figure", list[Any]]:
    """Create a titled figure with a grid of panels, and return it with their axes. `size` is per panel, in inches."""
    from matplotlib.figure import Figure

    columns = min(columns, panels)
    rows = -(-panels // columns)
    figure = Figure(figsize=(size[0] * columns, size[1] * rows + 0.3), dpi=100, layout="constrained")
    figure.suptitle(title, fontweight="bold", fontsize=11)
    axes = [figure.add_subplot(rows, columns, panel + 1) for panel in range(panels)]
    for panel in axes:
        panel.spines[["top", "right"]].set_visible(False)
        panel.grid(alpha=0.25)
        panel.set_axisbelow(True)
    return figure, axes


def as_png(figure: "Figure") -> bytes:
    """Render a figure to PNG bytes. This avoids `savefig`, which would draw it twice."""
    from matplotlib.backends.backend_agg import FigureCanvasAgg

    picture = io.BytesIO()
    FigureCanvasAgg(figure).print_png(picture)  # type: ignore[no-untyped-call]
    return picture.getvalue()


def save(figure: "Figure", path: Path) -> None:
    """Save a figure as a PNG file, atomically."""
    write_bytes(path, as_png(figure))
