"""The two stages of every study. It brings its own training; the MLflow run and the reports come from here."""

from dataclasses import fields
from pathlib import Path
from typing import Any, NamedTuple

from ..data.writer import write_table
from ..files import digest, write_bytes, write_json
from ..models.torch_loop import Checkpoint
from ..pipeline import handoffs as at
from ..pipeline import layout
from ..pipeline.files import Files, json_handoff
from ..pipeline.provenance import code_version
from ..pipeline.reporting import model_plots
from ..pipeline.reporting.canvas import save
from ..pipeline.reporting.page import render
from ..pipeline.reporting.summary import rate_table
from ..pipeline.stage import stage
from ..pipeline.tracking import logbook
from ..progress import say
from .config import StudyConfig


class Findings(NamedTuple):
    """What a study returns."""

    about: dict[str, Any]  # source, data_hash, rows, splits and perhaps a verdict
    results: dict[str, dict[str, Any]]  # the same rates for each of validation, test and any baselines
    losses: list[dict[str, float]]


FINDINGS = json_handoff("stages/findings.json", Findings)


# It trains against the clock, so the same settings don't give the same model.
@stage(settings="all", outputs=[at.DATA, at.BUNDLE, FINDINGS], cached=False)
def train(config: StudyConfig, files: Files) -> None:
    """Call the study with the config and the run's folder, where it leaves bundle.zip."""
    files.write(FINDINGS, config.build()(config, files.root))


@stage(settings="all", inputs=[at.BUNDLE, FINDINGS], outputs=[at.PLOTS, at.REPORT_HTML, at.REPORT], cached=False)
def publish(config: StudyConfig, files: Files) -> None:
    """Write the reports, and log the run."""
    about, results, losses = files.read(FINDINGS)
    identity = {"run_id": logbook.active_run_id(), "name": config.name, "seed": config.seed}
    report: dict[str, Any] = identity | {"code_version": code_version(), **about, **results, "losses": losses}
    plots = files.path(at.PLOTS)
    save(model_plots.losses({config.name: losses}), plots / "loss.png")
    page = render(Path(__file__).with_name("study.html"), report, plots, parts=list(results), rates=_rates(report))
    write_bytes(files.path(at.REPORT_HTML), page.encode())
    logbook.log_results(report, results, [files.path(at.BUNDLE), files.path(at.REPORT_HTML), plots])
    logbook.log_losses(losses)
    write_json(files.path(at.REPORT), report)


def summary_lines(report: dict[str, Any]) -> list[str]:
    """The table of results."""
    results = {name: part for name, part in report.items() if name.startswith(("validation", "test"))}
    verdict = [report["verdict"]] if "verdict" in report else []
    return ["", f"Data: {report['source']}.", *rate_table(results, _rates(report)), *verdict, ""]


def checkpoint_of(model: Any, seed: int, data_hash: str, root: Path) -> Checkpoint:
    """A setting outside the model's repr counts only once it is changed, so checkpoints made without it still fit."""
    hidden = [each for each in fields(model) if not each.repr]
    changed = [(each.name, value) for each in hidden if (value := getattr(model, each.name)) != each.default]
    return Checkpoint(root / layout.SCRATCH / "checkpoint", digest(model, seed, data_hash, *changed))


def list_skipped(games: list[tuple[str, str]], root: Path) -> None:
    """Each has a name and a cause."""
    listing = root / layout.DATA / "skipped.csv"
    listing.unlink(missing_ok=True)
    if games:
        write_table(listing, ("game", "cause"), [list(zip(*games, strict=True))])
        first = "".join(f"\n  {name}: {cause}" for name, cause in games[:10])
        say(f"Skipped {len(games):,} games; they are listed in {listing}{first}")


def _rates(report: dict[str, Any]) -> list[str]:
    return [name for name in report["test"] if not name.endswith("_interval")]
