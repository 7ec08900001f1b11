"""Runs a chess or Xiangqi study. The study does its own training; this module writes the reports and MLflow logs."""

from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

from ..data.io.writer import write_table
from ..data.shards import code_digest
from ..ensemble.intervals import Estimate, in_percent
from ..models.losses import Losses, divergence_warnings, losses_to_json
from ..models.torch_loop import Checkpoint
from ..pipeline import layout
from ..pipeline.reporting import model_plots
from ..pipeline.reporting.canvas import as_png
from ..pipeline.reporting.page import render
from ..pipeline.reporting.summary import show
from ..pipeline.reporting.text import aligned
from ..pipeline.tracking import run_logging
from ..pipeline.versions import code_identity, code_version
from ..pipeline.workspace import Workspace
from ..runtime.files import digest, write_bytes, write_json
from ..runtime.progress import say
from .config import StudyConfig


class Findings(NamedTuple):
    """The outcome of a study: a description of its data, its metrics on each split, and its losses by epoch."""

    about: dict[str, Any]  # source, data_hash, rows, splits and perhaps a verdict
    results: dict[str, dict[str, Any]]  # the same rates for each of validation, test and any baselines
    losses: Losses


def run_study(config: StudyConfig, workspace: Workspace) -> dict[str, Any]:
    """Train the study, which leaves bundle.zip in the run's folder. Then write the reports, and log the run."""
    root = workspace.root
    about, results, losses = config.build()(config, root)
    workspace.check_signals()
    identity = {"run_id": workspace.run_id, "name": config.name, "seed": config.seed}
    report: dict[str, Any] = identity | {"code_version": code_version(), **about, **results}
    report |= {"losses": losses_to_json(losses), "warnings": divergence_warnings({config.name: losses})}
    plots = {"loss": as_png(model_plots.losses({config.name: losses}))}
    write_bytes(root / layout.PLOTS / "loss.png", plots["loss"])
    template = Path(__file__).with_name("study.html")
    page = render(template, report, plots, parts=list(results), rates=_rates(report), with_interval=with_interval)
    write_bytes(root / layout.REPORT_HTML, page.encode())
    logged = [root / name for name in (layout.BUNDLE, layout.REPORT_HTML, layout.PLOTS)]
    run_logging.log_results(report, _named_metrics(results), logged)
    run_logging.log_losses(losses)
    write_json(root / layout.REPORT, report)
    show(summary_lines(report), report["warnings"])
    return report


def summary_lines(report: dict[str, Any]) -> list[str]:
    """Format a study's report as lines for the terminal: the data source, a table of metrics, and any verdict."""
    results = {name: part for name, part in report.items() if name.startswith(("validation", "test"))}
    verdict = [report["verdict"]] if "verdict" in report else []
    rates = _rates(report)
    rows = [[name, *(with_interval(figures, rate) for rate in rates)] for name, figures in results.items()]
    return ["", f"Data: {report['source']}.", *aligned([["", *rates], *rows]), *verdict, ""]


def with_interval(figures: dict[str, Any], rate: str) -> str:
    """Format the metric named `rate` with its confidence interval, or return "n/a" if it has no value."""
    if figures[rate] is None:
        return "n/a"
    estimate = Estimate(figures[rate], *figures[f"{rate}_interval"])
    if rate.endswith("mse"):
        return f"{estimate.value:.4f} ({estimate.low:.4f}-{estimate.high:.4f})"
    return in_percent(estimate)


def checkpoint_of(model: Any, seed: int, data_hash: str, root: Path) -> Checkpoint:
    """Return the run's training checkpoint, keyed to resume only with the same settings, seed, data and code."""
    code = (code_digest(type(model).__module__), code_identity())
    return Checkpoint(root / layout.SCRATCH / "checkpoint", digest(type(model), asdict(model), seed, data_hash, code))


def list_skipped(games: list[tuple[str, str]], root: Path) -> None:
    """Write the skipped games, given as (name, reason) pairs, to the run's skipped.csv, and print the first ten."""
    listing = root / layout.DATA / "skipped.csv"
    listing.unlink(missing_ok=True)
    if games:
        write_table(listing, ("game", "cause"), [list(zip(*games, strict=True))])
        first = "".join(f"\n  {name}: {cause}" for name, cause in games[:10])
        say(f"Skipped {len(games):,} games; they are listed in {listing}{first}")


def _rates(report: dict[str, Any]) -> list[str]:
    return [name for name in report["test"] if not name.endswith("_interval")]


def _named_metrics(results: dict[str, dict[str, Any]]) -> dict[str, float]:
    """Name the figures for MLflow, such as test_mse, test_mse_low and test_mse_high."""
    metrics = {}
    for part, figures in results.items():
        for name, value in figures.items():
            if value is None:
                continue
            if name.endswith("_interval"):
                stem = f"{part}_{name.removesuffix('_interval')}"
                metrics[f"{stem}_low"], metrics[f"{stem}_high"] = value
            else:
                metrics[f"{part}_{name}"] = value
    return metrics
