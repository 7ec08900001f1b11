"""The last stage: logs everything to the active MLflow run, and writes the reports."""

import numpy as np

from ...data.levels import Levels
from ...files import read_json, write_arrays, write_bytes, write_json
from ...game.symmetry import family_keys
from .. import layout
from ..config import Config
from ..idle import idle_warnings
from ..layout import Files
from ..provenance import code_version
from ..reporting.page import render_report
from ..scored import Scored
from ..tracking import ensemble_log, logbook


def publish(config: Config, files: Files) -> None:
    """Write report.html, log the run, and end with report.json, which marks the run as finished."""
    about = {
        "run_id": logbook.active_run_id(),
        "name": config.name,
        "seed": config.seed,
        "code_version": code_version(),
    }
    report = about | read_json(files[layout.EVALUATION])
    report["warnings"] += idle_warnings(config)
    test = Levels.concatenate(Levels.load(files[name]) for name in (layout.TEST, layout.FRESH_TEST))
    page = render_report(report, files[layout.PLOTS], test, Scored.load(files[layout.TEST_SCORES]))
    write_bytes(files[layout.REPORT_HTML], page.encode())

    # The registry uses these to keep a run's own levels out of a promotion set.
    seen = files[layout.SCRATCH] / logbook.FAMILIES
    sources = (layout.LEVELS, layout.AUGMENTED, layout.FRESH_VALIDATION)
    keys = [family_keys(Levels.load(files[name]).boards) for name in sources]
    write_arrays(seen, families=np.unique(np.concatenate(keys)))

    findings = [path for path in files[layout.DATA].iterdir() if path.stem in ("rejects", "disagreements")]
    results = (layout.BUNDLE, layout.REPORT_HTML, layout.SCORES, layout.ANSWERS, layout.PLOTS)
    artifacts = [*(files[name] for name in results), *findings, seen]
    ensemble_log.log_ensemble(config, report, read_json(files[layout.FITTED])["members"], artifacts)
    ensemble_log.log_pyfunc(files[layout.BUNDLE])
    write_json(files[layout.REPORT], report)
