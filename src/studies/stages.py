"""The two stages of every study. It brings its own training; the MLflow run and the reports come from here."""

from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

from ..data.io.writer import write_table
from ..models.torch_loop import Checkpoint
from ..pipeline import artifacts
from ..pipeline.engine import layout
from ..pipeline.engine.artifact import Files, json_artifact
from ..pipeline.engine.fingerprint import Source, code_version, environment_digest
from ..pipeline.engine.stage import Plan, stage
from ..pipeline.reporting import model_plots
from ..pipeline.reporting.canvas import save
from ..pipeline.reporting.page import render
from ..pipeline.reporting.summary import rate_table
from ..pipeline.tracking import run_logging
from ..runtime.files import digest, write_bytes, write_json
from ..runtime.progress import say
from .config import StudyConfig


class Findings(NamedTuple):
    """What a study returns."""

    about: dict[str, Any]  # source, data_hash, rows, splits and perhaps a verdict
    results: dict[str, dict[str, Any]]  # the same rates for each of validation, test and any baselines
    losses: list[dict[str, float]]


FINDINGS = json_artifact("stages/findings.json", Findings)
PLAN = Plan(role="study", steps=(f"{__name__}:train", f"{__name__}:publish"), summary=f"{__name__}:summary_lines")


# It trains against the clock, so the same settings don't give the same model.
@stage(settings="all", outputs=[artifacts.DATA, artifacts.BUNDLE, FINDINGS], cached=False)
def train(config: StudyConfig, files: Files) -> None:
    """Call the study with the config and the run's folder, where it leaves bundle.zip."""
    files.write(FINDINGS, config.build()(config, files.root))


@stage(
    settings="all",
    inputs=[artifacts.BUNDLE, FINDINGS],
    outputs=[artifacts.PLOTS, artifacts.REPORT_HTML, artifacts.REPORT],
    cached=False,
)
def publish(config: StudyConfig, files: Files) -> None:
    """Write the reports, and log the run."""
    about, results, losses = files.read(FINDINGS)
    identity = {"run_id": run_logging.active_run_id(), "name": config.name, "seed": config.seed}
    report: dict[str, Any] = identity | {"code_version": code_version(), **about, **results, "losses": losses}
    plots = files.path(artifacts.PLOTS)
    save(model_plots.losses({config.name: losses}), plots / "loss.png")
    page = render(Path(__file__).with_name("study.html"), report, plots, parts=list(results), rates=_rates(report))
    write_bytes(files.path(artifacts.REPORT_HTML), page.encode())
    run_logging.log_results(report, results, [files.path(artifacts.BUNDLE), files.path(artifacts.REPORT_HTML), plots])
    run_logging.log_losses(losses)
    write_json(files.path(artifacts.REPORT), report)


def summary_lines(report: dict[str, Any]) -> list[str]:
    """The table of results."""
    results = {name: part for name, part in report.items() if name.startswith(("validation", "test"))}
    verdict = [report["verdict"]] if "verdict" in report else []
    return ["", f"Data: {report['source']}.", *rate_table(results, _rates(report)), *verdict, ""]


def checkpoint_of(model: Any, seed: int, data_hash: str, root: Path) -> Checkpoint:
    """Return the model's checkpoint, which other settings, data or code will not resume from."""
    code = (Source.on_disk([type(model).__module__]).digest, environment_digest())
    return Checkpoint(root / layout.SCRATCH / "checkpoint", digest(type(model), asdict(model), seed, data_hash, code))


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
