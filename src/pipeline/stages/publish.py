"""The last stage: logs everything to the active MLflow run, and writes the reports."""

import numpy as np

from ...data.levels import Levels
from ...files import read_arrays, read_json, write_arrays, write_bytes, write_json
from ...game.symmetry import family_keys
from .. import layout
from ..config import Config
from ..layout import Files
from ..provenance import code_version
from ..reporting.page import render_report
from ..tracking import logbook


def publish(config: Config, files: Files) -> None:
    about = {
        "run_id": logbook.active_run_id(),
        "name": config.name,
        "seed": config.seed,
        "code_version": code_version(),
    }
    report = about | read_json(files[layout.EVALUATION])
    page = render_report(
        report, files[layout.PLOTS], Levels.load(files[layout.TEST]), read_arrays(files[layout.TEST_SCORES])
    )
    write_bytes(files[layout.REPORT_HTML], page.encode())

    # The registry uses these to keep a run's own levels out of a promotion set.
    seen = files[layout.SCRATCH] / logbook.FAMILIES
    keys = [family_keys(Levels.load(files[name]).boards) for name in (layout.LEVELS, layout.AUGMENTED)]
    write_arrays(seen, families=np.unique(np.concatenate(keys)))

    findings = [path for path in files[layout.DATA].iterdir() if path.stem in ("rejects", "disagreements")]
    artifacts = [files[name] for name in (layout.BUNDLE, layout.REPORT_HTML, layout.SCORES, layout.PLOTS)]
    parts = ("validation", "test", "prefilter_alone", "models_alone", "near_misses")
    logbook.log_results(report, parts, [*artifacts, *findings, seen])
    logbook.log_members(report, read_json(files[layout.FITTED])["members"])
    logbook.log_pyfunc(files[layout.BUNDLE])
    write_json(files[layout.REPORT], report)
