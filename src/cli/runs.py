"""Commands over the MLflow store: compare, export and promote."""

import sys
from argparse import Namespace
from contextlib import redirect_stdout

from ..errors import EchoChessError
from ..pipeline.reporting.summary import with_interval
from ..pipeline.tracking import comparison, registry
from ..progress import say
from .tables import read_labelled, write


def compare(options: Namespace) -> None:
    table, same_data = comparison.compare(
        options.runs, options.metric, options.group, options.summary, options.tracking_uri
    )
    table = table.round(5).astype(object).where(table.notna(), None)
    write(options, list(table.columns), [[table[column].tolist() for column in table.columns]])
    if not same_data:
        say(
            "Warning: these runs were scored on different data (see test_hash), so their figures are not directly "
            "comparable. `echochess evaluate` scores bundles on one file."
        )


def export(options: Namespace) -> None:
    run_id = registry.export_bundle(options.run, options.out, options.tracking_uri)
    say(f"Wrote the bundle of run {run_id} to {options.out}")


def promote(options: Namespace) -> None:
    levels = read_labelled(options)[0] if options.file else None
    with redirect_stdout(sys.stderr):  # MLflow announces new versions
        result = registry.promote(options.run, options.alias, levels, options.force, options.tracking_uri)
    say(f"On {result.levels:,} levels that neither run has seen:")
    for role, (run, figures) in zip(("candidate", "holder"), result.figures.items(), strict=False):
        say(f"  {role} {run}: recall {with_interval(figures, 'recall')}, FPR {with_interval(figures, 'fpr')}")
    if result.version is None:
        raise EchoChessError(f"not promoted, because {' and '.join(result.objections)}; --force overrides this")
    for objection in result.objections:
        say(f"Warning: {objection}.")
    print(f"models:/{registry.REGISTERED_MODEL}@{options.alias} is now version {result.version}")
