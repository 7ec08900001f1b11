"""report.html: one file, with its plots and boards inside it."""

import base64
from pathlib import Path
from typing import Any

import jinja2
import numpy as np

from ...data.levels import Levels
from ...data.test_sets.other_kinds import DESCRIPTIONS
from ...ensemble.metrics import metrics_of
from ...ensemble.voting import Decision
from ...game.fen import to_fen
from ...game.render.drawing import board_svg
from ...game.solver.api import Budget, solve_boards
from ..evaluation.report import SHIPPED, Report
from ..evaluation.scored import Scored
from . import summary

_MISTAKES_SHOWN = 5
_BUDGET = Budget(states=20_000)  # the surest mistakes are often the slowest levels to solve


def render(template: Path, report: object, plots: Path, **values: Any) -> str:
    """Return a page from a Jinja template, which may include head.html, with the pictures in `plots` inside it."""
    loader = jinja2.FileSystemLoader([template.parent, Path(__file__).parent])
    environment = jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined)
    pictures = {path.stem: base64.b64encode(path.read_bytes()).decode() for path in plots.glob("*.png")}
    return environment.get_template(template.name).render(report=report, plots=pictures, **values)


def render_report(report: Report, plots: Path, test: Levels, scored: Scored) -> str:
    """Return the page of an Echo Chess run."""
    decision = report.voting.decide(scored.scores, scored.prefiltered)
    return render(
        Path(__file__).with_name("report.html"),
        report,
        plots,
        summary=summary,
        shipped=SHIPPED,
        metric_names=metrics_of("solvability"),
        other_kinds=list(DESCRIPTIONS),
        false_positives=_worst(test, decision, label=False),
        false_negatives=_worst(test, decision, label=True),
    )


def render_win_rates(report: Report, plots: Path) -> str:
    """Return the page of a win-rate run."""
    template = Path(__file__).with_name("win_rates.html")
    return render(template, report, plots, summary=summary, shipped=SHIPPED, metric_names=metrics_of("win_rate"))


def _worst(test: Levels, decision: Decision, label: bool) -> list[dict[str, Any]]:
    """The wrong decisions about levels with this label that the models were surest of."""
    wrong = np.flatnonzero((test.labels == label) & (decision.accepted != label))
    surest_first = np.argsort(-np.abs(decision.score[wrong] - label), kind="stable")
    rows = wrong[surest_first[:_MISTAKES_SHOWN]]
    return [
        {
            "svg": board_svg(test.boards[row], solution.moves),
            "fen": to_fen(test.boards[row]),
            "score": decision.score[row],
            "votes": int(decision.votes[row].sum()),
            "solver": solution.status,
        }
        for row, solution in zip(rows, solve_boards(test.boards[rows], budget=_BUDGET), strict=True)
    ]
