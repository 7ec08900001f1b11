"""Commands over the MLflow store: compare, export and promote."""

import math
import sys
from argparse import Namespace
from contextlib import redirect_stdout
from typing import Any

from ..errors import EchoChessError
from ..pipeline.reporting.summary import aligned, in_points, with_interval
from ..pipeline.tracking import comparison, registry
from ..progress import say
from .tables import read_labelled, write


def compare(options: Namespace) -> None:
    table, same_data = comparison.compare(
        options.runs, options.metric, options.group, options.summary, options.tracking_uri, options.members
    )
    cells = table.round(5).astype(object).where(table.notna(), None)
    write(options, list(cells.columns), [[cells[column].tolist() for column in cells.columns]])
    if len(table) > 1:
        say("\n".join(["", *_verdicts(table.to_dict("records"), options.metric)]))
    if not same_data:
        say(
            "Warning: these runs were scored on different data (see test_hash), so only the paired differences are "
            "directly comparable. `echochess evaluate` scores bundles on one file."
        )


def _verdicts(ranked: list[dict[Any, Any]], metric: str) -> list[str]:
    rows = [["", "", f"{metric} against the best, in points", ""]]
    for row in ranked:
        name = " ".join(filter(None, [row.get("run_id", "")[:8], row["name"], row.get("settings"), row["member"]]))
        if row["rank"] == 1:
            verdict = ["", "best"]
        elif math.isnan(row["difference"]):
            verdict = ["", "can't be paired"]
        else:
            difference = in_points(row["difference"], (row["difference_low"], row["difference_high"]))
            verdict = [difference, "tied" if row["tied_with_best"] else "clearly different"]
        rows.append([str(row["rank"]), name, *verdict])
    return aligned(rows)


def export(options: Namespace) -> None:
    run_id = registry.export_bundle(options.run, options.out, options.tracking_uri)
    say(f"Wrote the bundle of run {run_id} to {options.out}")


def promote(options: Namespace) -> None:
    levels = read_labelled(options)[0] if options.file else None
    with redirect_stdout(sys.stderr):  # MLflow announces new versions
        result = registry.promote(options.run, options.alias, levels, options.force, options.tracking_uri)
    say(f"On {result.levels:,} levels that neither run has seen:")
    for role, (run, figures) in zip(("candidate", "holder"), result.figures.items(), strict=False):
        recall, fpr, skill = (with_interval(figures, rate) for rate in ("recall", "fpr", "skill"))
        say(f"  {role} {run}: recall {recall}, FPR {fpr}; the models' own skill {skill}")
    for measure, difference in result.differences.items():
        say(f"  candidate less holder, {measure}: {in_points(difference.value, difference.interval)} points")
    if result.version is None:
        raise EchoChessError(f"not promoted, because {' and '.join(result.objections)}; --force overrides this")
    for objection in result.objections:
        say(f"Warning: {objection}.")
    print(f"models:/{registry.REGISTERED_MODEL}@{options.alias} is now version {result.version}")
