"""Runs a companion study. The study brings its own steps; the folder, MLflow run and reports come from here."""

from pathlib import Path
from typing import Any, NamedTuple

from ..data.writer import write_table
from ..files import write_bytes, write_json
from ..progress import say
from . import layout
from .config import StudyConfig
from .provenance import code_version
from .reporting import model_plots
from .reporting.canvas import save
from .reporting.page import render
from .reporting.summary import rate_table, say_where
from .runner import open_run
from .tracking import logbook


class Findings(NamedTuple):
    about: dict[str, Any]  # source, data_hash, rows and splits
    results: dict[str, dict[str, Any]]  # the same rates for each of validation, test and any baselines
    losses: list[dict[str, float]]


def list_skipped(games: list[tuple[str, str]], root: Path) -> None:
    """Each has a name and a cause."""
    listing = root / layout.DATA / "skipped.csv"
    listing.unlink(missing_ok=True)
    if games:
        write_table(listing, ("game", "cause"), [list(zip(*games, strict=True))])
        first = "".join(f"\n  {name}: {cause}" for name, cause in games[:10])
        say(f"Skipped {len(games):,} games; they are listed in {listing}{first}")


def run_study(config: StudyConfig) -> dict[str, Any]:
    """Calls the study with the config and the run's folder, where it leaves bundle.zip. Returns the report."""
    with open_run(config) as (root, _):
        about, results, losses = config.build()(config, root)
        identity = {"run_id": logbook.active_run_id(), "name": config.name, "seed": config.seed}
        report: dict[str, Any] = identity | {"code_version": code_version(), **about, **results, "losses": losses}
        rates = [name for name in results["test"] if not name.endswith("_interval")]
        save(model_plots.losses({config.name: losses}), root / layout.PLOTS / "loss.png")
        page = render("study.html", report, root / layout.PLOTS, parts=list(results), rates=rates)
        write_bytes(root / layout.REPORT_HTML, page.encode())
        logbook.log_results(
            report, results, [root / name for name in (layout.BUNDLE, layout.REPORT_HTML, layout.PLOTS)]
        )
        logbook.log_losses(losses)
        write_json(root / layout.REPORT, report)
    print("\n".join(["", f"Data: {about['source']}.", *rate_table(results, rates), ""]), flush=True)
    say_where(report["run_id"], root, config.tracking.uri)
    return report
