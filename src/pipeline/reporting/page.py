"""report.html: one file, with its plots and boards inside it."""

import base64
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
from numpy.typing import NDArray

from ...data.levels import Levels
from ...game.drawing import board_svg
from ...game.fen import to_fen
from ...game.solver.api import solve_boards
from .summary import with_interval

_MISTAKES_SHOWN = 6


def render(template: str, report: dict[str, Any], plots: Path, **values: Any) -> str:
    loader = jinja2.FileSystemLoader(Path(__file__).parent)
    environment = jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined)
    pictures = {path.stem: base64.b64encode(path.read_bytes()).decode() for path in plots.glob("*.png")}
    return environment.get_template(template).render(
        report=report, with_interval=with_interval, plots=pictures, **values
    )


def render_report(report: dict[str, Any], plots: Path, test: Levels, scored: dict[str, NDArray[Any]]) -> str:
    mistakes = {
        "false_positives": _worst(test, scored, label=False),
        "false_negatives": _worst(test, scored, label=True),
    }
    return render("report.html", report, plots, **mistakes)


def _worst(test: Levels, scored: dict[str, NDArray[Any]], label: bool) -> list[dict[str, Any]]:
    """The wrong decisions about levels with this label that the models were surest of."""
    wrong = np.flatnonzero((test.labels == label) & (scored["accepted"] != label))
    rows = wrong[np.argsort(-np.abs(scored["score"][wrong] - label), kind="stable")][:_MISTAKES_SHOWN]
    return [
        {
            "svg": board_svg(test.boards[row], solution.moves),
            "fen": to_fen(test.boards[row]),
            "score": scored["score"][row],
            "votes": int(scored["votes"][row].sum()),
            "solver": solution.status,
        }
        for row, solution in zip(rows, solve_boards(test.boards[rows]), strict=True)
    ]
