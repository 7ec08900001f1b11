"""The last stage: logs everything to the active MLflow run, and writes the reports."""

from pathlib import Path

from ...data.levels import Levels
from ...features.sets import find_features
from ...game.symmetry import distinct_keys, family_keys
from ...runtime.files import write_arrays, write_bytes, write_json
from .. import artifacts
from ..config.schema import Config
from ..config.unused_settings import unused_settings
from ..engine.artifact import Files
from ..engine.fingerprint import code_version
from ..engine.stage import stage
from ..reporting.page import render_report
from ..tracking import ensemble_logging, run_logging

_SEEN = (artifacts.LEVELS, artifacts.AUGMENTED, artifacts.FRESH_VALIDATION)
_RESULTS = (artifacts.BUNDLE, artifacts.SCORES, artifacts.PREDICTIONS, artifacts.PLOTS)


@stage(
    settings="all",
    inputs=[
        *_SEEN,
        artifacts.TEST,
        artifacts.FRESH_TEST,
        artifacts.SCORED_TEST,
        artifacts.MEMBERS,
        artifacts.EVALUATION,
        artifacts.DATA,
        *_RESULTS,
    ],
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
    test = Levels.concatenate(map(files.read, (artifacts.TEST, artifacts.FRESH_TEST)))
    page = render_report(report, files.path(artifacts.PLOTS), test, files.read(artifacts.SCORED_TEST))
    write_bytes(files.path(artifacts.REPORT_HTML), page.encode())

    # The registry uses these to keep a run's own levels out of a promotion set.
    seen = files.scratch / run_logging.FAMILIES
    keys = [family_keys(files.read(levels).boards) for levels in _SEEN]
    write_arrays(seen, families=distinct_keys(*keys))

    findings = [path for path in artifacts.DATA.contents(files.root) if path.stem != "generated"]
    logged = [*map(files.path, (artifacts.REPORT_HTML, *_RESULTS)), *findings, seen]
    ensemble_logging.log_ensemble(config, report, files.read(artifacts.MEMBERS).members, filter(Path.exists, logged))
    ensemble_logging.log_pyfunc(files.path(artifacts.BUNDLE), find_features(config.features).source)
    write_json(files.path(artifacts.REPORT), report.model_dump(mode="json"))
