"""The last stage: logs everything to the active MLflow run, and writes the reports."""

from pathlib import Path

from ...features.sets import find_features
from ...runtime.files import write_bytes, write_json
from .. import artifacts
from ..config.schema import Config
from ..config.unused_settings import unused_settings
from ..engine.artifact import Files
from ..engine.fingerprint import code_version
from ..engine.stage import stage
from ..evaluation.scored import load_held_out
from ..reporting.page import render_report
from ..tracking import ensemble_logging, model_logging, run_logging

_RESULTS = (artifacts.BUNDLE, artifacts.SCORES, artifacts.MISTAKES, artifacts.PREDICTIONS, artifacts.PLOTS)


@stage(
    settings="all",
    inputs=[artifacts.DATA, artifacts.WIDENED["test"], artifacts.MEMBERS, artifacts.EVALUATION, *_RESULTS],
    outputs=[artifacts.REPORT_HTML, artifacts.REPORT],
    cached=False,
)
def publish(config: Config, files: Files) -> None:
    """Write report.html, log the run, and end with report.json, which marks the run as finished."""
    evaluation = files.read(artifacts.EVALUATION)
    about = {
        "run_id": run_logging.active_run_id(),
        "name": config.name,
        "seed": config.seed,
        "code_version": code_version(),
        "warnings": evaluation.warnings + unused_settings(config),
    }
    report = evaluation.model_copy(update=about)
    scored = load_held_out(files.path(artifacts.PREDICTIONS))["test"]
    page = render_report(report, files.path(artifacts.PLOTS), files.read(artifacts.WIDENED["test"]), scored)
    write_bytes(files.path(artifacts.REPORT_HTML), page.encode())

    findings = [path for path in artifacts.DATA.contents(files.root) if path.stem != "generated"]
    logged = [*map(files.path, (artifacts.REPORT_HTML, *_RESULTS)), *findings]
    ensemble_logging.log_ensemble(config, report, files.read(artifacts.MEMBERS).members, filter(Path.exists, logged))
    model_logging.log_model(files.path(artifacts.BUNDLE), find_features(config.features).source)
    write_json(files.path(artifacts.REPORT), report.model_dump(mode="json"))
