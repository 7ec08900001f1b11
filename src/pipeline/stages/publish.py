"""The last stage: logs everything to the active MLflow run, and writes the reports."""

from pathlib import Path
from typing import Any

from ...data.levels import Levels
from ...features.sets import find_features
from ...files import write_arrays, write_bytes, write_json
from ...game.symmetry import distinct_keys, family_keys
from .. import handoffs as at
from ..config import Config
from ..files import Files
from ..provenance import code_version
from ..reporting.page import render_report
from ..stage import stage
from ..tracking import ensemble_log, logbook

_SEEN = (at.LEVELS, at.AUGMENTED, at.FRESH_VALIDATION)
_RESULTS = (at.BUNDLE, at.SCORES, at.ANSWERS, at.PLOTS)


@stage(
    settings="all",
    inputs=[*_SEEN, at.TEST, at.FRESH_TEST, at.SCORED_TEST, at.TEAM, at.EVALUATION, at.DATA, *_RESULTS],
    outputs=[at.REPORT_HTML, at.REPORT],
    cached=False,
)
def publish(config: Config, files: Files) -> None:
    """Write report.html, log the run, and end with report.json, which marks the run as finished."""
    about = {
        "run_id": logbook.active_run_id(),
        "name": config.name,
        "seed": config.seed,
        "code_version": code_version(),
    }
    report: dict[str, Any] = about | files.read(at.EVALUATION)
    report["warnings"] += config.idle_warnings()
    test = Levels.concatenate(map(files.read, (at.TEST, at.FRESH_TEST)))
    page = render_report(report, files.path(at.PLOTS), test, files.read(at.SCORED_TEST))
    write_bytes(files.path(at.REPORT_HTML), page.encode())

    # The registry uses these to keep a run's own levels out of a promotion set.
    seen = files.scratch / logbook.FAMILIES
    keys = [family_keys(files.read(levels).boards) for levels in _SEEN]
    write_arrays(seen, families=distinct_keys(*keys))

    findings = [path for path in at.DATA.contents(files.root) if path.stem != "generated"]
    artifacts = [*map(files.path, (at.REPORT_HTML, *_RESULTS)), *findings, seen]
    ensemble_log.log_ensemble(config, report, files.read(at.TEAM).members, filter(Path.exists, artifacts))
    ensemble_log.log_pyfunc(files.path(at.BUNDLE), find_features(config.features).source)
    write_json(files.path(at.REPORT), report)
