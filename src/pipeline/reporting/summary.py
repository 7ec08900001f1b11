"""A run's result in a few lines. The terminal, report.html and the run's description in MLflow all show it."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

from ...ensemble.intervals import in_percent
from ...runtime.progress import say
from ..evaluation.report import Report
from .text import Table, aligned

Page: TypeAlias = Callable[[dict[str, bytes]], str]  # takes the plots, and returns report.html


class Summary(NamedTuple):
    """A run's short summary: a headline, labelled findings, whether the model is fit to release, and tables."""

    headline: str
    findings: dict[str, str]  # a sentence under each label, such as "Fit to ship"
    is_fit: bool
    tables: Sequence[Table] = ()

    def lines(self) -> list[str]:
        """Format the summary as lines of text for the terminal."""
        lines = ["", self.headline, *aligned([[f"  {label}:", text] for label, text in self.findings.items()])]
        for table in self.tables:
            lines += ["", *aligned(table)]
        return [*lines, ""]


class Evaluation(NamedTuple):
    """The result of the `evaluate` step: the full report and its short summary."""

    report: Report
    summary: Summary
    wait_for_plots: Callable[[], dict[str, bytes]]  # returns them as PNG files, by name
    page: Page


def show(lines: list[str], warnings: list[str]) -> None:
    """Print a run's result, and then its warnings."""
    print("\n".join(lines), flush=True)
    for warning in warnings:
        say(f"Warning: {warning}")


def table_of_models(report: Report, metrics: Sequence[str]) -> Table:
    """Return a text table of these test metrics, with a row for each model that has them."""
    models = dict.fromkeys(row.model for row in report.figures if (row.levels, row.metric) == ("test", metrics[0]))
    rows = [[model, *(in_percent(report.figure(metric, "test", model)) for metric in metrics)] for model in models]
    return [["", *metrics], *rows]
