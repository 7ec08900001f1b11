"""Commands over the MLflow store: compare, export and promote."""

import math
import sys
import tempfile
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

from ..errors import ConfigError, EchoChessError
from ..runtime.progress import say
from . import options as shared

RunName = Annotated[str, Argument(metavar="RUN_OR_ALIAS", help="A run id, an alias such as champion, or latest.")]


def compare(
    runs: Annotated[
        list[str] | None, Argument(metavar="[RUN]...", help="Run ids, aliases or RUN:MEMBER. By default, every run.")
    ] = None,
    metric: Annotated[
        str, Option(help="What to rank by: any of a run's MLflow metrics.")
    ] = "validation_low_fpr_recall",
    members: Annotated[bool, Option("--members", help="Give each member of each run a row.")] = False,
    group: Annotated[str | None, Option(help="Only the runs of this multirun.")] = None,
    summary: Annotated[bool, Option("--summary", help="Give the mean and spread over seeds and folds.")] = False,
    tracking_uri: shared.TrackingUri = None,
    out: shared.Out = None,
) -> None:
    """Rank runs or members, with paired differences."""
    from ..pipeline.tracking import comparison
    from .tables import write

    table, same_data = comparison.compare(runs or (), metric, group, summary, tracking_uri, members)
    cells = table.round(5).astype(object).where(table.notna(), None)
    write(out, list(cells.columns), [[cells[column].tolist() for column in cells.columns]])
    if len(table) > 1:
        say("\n".join(["", *_verdicts(table.to_dict("records"), metric)]))
    if not same_data:
        say(
            "Warning: these runs were scored on different data (see test_hash), so only the paired differences are "
            "directly comparable. `echochess evaluate` scores bundles on one file."
        )


def _verdicts(ranked: list[dict[Any, Any]], metric: str) -> list[str]:
    from ..pipeline.reporting.summary import aligned, in_points
    from ..pipeline.tracking.comparison import SKILL_METRIC

    shown = [name for name in dict.fromkeys([metric, SKILL_METRIC]) if {name, f"{name}_mean"} & ranked[0].keys()]
    rows = [["", "", shown[0], "against the best, in points", "", *shown[1:]]]
    for row in ranked:
        name = " ".join(filter(None, [row.get("run_id", "")[:8], row["name"], row.get("settings"), row["member"]]))
        if row["rank"] == 1:
            verdict = ["", "best"]
        elif math.isnan(row["difference"]):
            verdict = ["", "can't be paired"]
        else:
            difference = in_points(row["difference"], (row["difference_low"], row["difference_high"]))
            verdict = [difference, "tied" if row["tied_with_best"] else "not tied"]
        value, *beside = (f"{row.get(each, row.get(f'{each}_mean')):.5g}" for each in shown)
        rows.append([str(row["rank"]), name, value, *verdict, *beside])
    return aligned(rows)


def export(
    run: RunName,
    out: Annotated[Path, Option(metavar="FILE", help="Where to write it.")],
    file_format: Annotated[
        Literal["bundle", "onnx"], Option("--format", help="onnx is the whole decision as one file, for any language.")
    ] = "bundle",
    features: shared.Features = None,
    tracking_uri: shared.TrackingUri = None,
) -> None:
    """Copy a run's bundle out of MLflow, or write it as one ONNX file."""
    from ..pipeline.tracking import registry

    if file_format == "bundle":
        say(f"Wrote the bundle of run {registry.export_bundle(run, out, tracking_uri)} to {out}")
        if out.suffix.lower() == ".onnx":
            say("Warning: that is a zip. For an ONNX file, add --format onnx.")
        return

    from ..bundle.portable.joining import single_file
    from ..bundle.predictor import load_bundle
    from ..runtime.files import write_bytes

    with tempfile.TemporaryDirectory() as folder:
        run_id = registry.export_bundle(run, Path(folder, "bundle.zip"), tracking_uri)
        content = single_file(load_bundle(Path(folder, "bundle.zip"), features))
    write_bytes(out, content)
    say(f"Wrote the decision of run {run_id} to {out} ({len(content) / 2**20:.1f} MB)")


def promote(
    run: RunName,
    alias: Annotated[str, Option(help="The alias to take.")] = "champion",
    data: Annotated[
        str | None, Option(metavar="FILE", help="Labelled levels to judge on. By default, fresh ones.")
    ] = None,
    force: Annotated[bool, Option("--force", help="Promote despite objections.")] = False,
    features: shared.Features = None,
    fen_column: shared.FenColumn = None,
    label_column: shared.LabelColumn = None,
    tracking_uri: shared.TrackingUri = None,
    preset: shared.Preset = None,
) -> None:
    """Register a run under an alias.

    It refuses one that is broken, or clearly worse than the alias's holder.
    """
    from ..game import presets
    from ..pipeline.reporting.summary import in_points, with_interval
    from ..pipeline.tracking import registry
    from .tables import read_labelled

    if data and preset:
        raise ConfigError("give --data or --preset, not both")
    generator = presets.preset(preset) if preset else None
    levels = read_labelled(data, fen_column, label_column)[0] if data else None
    with redirect_stdout(sys.stderr):  # MLflow announces new versions
        result = registry.promote(run, alias, levels, force, tracking_uri, features, generator)
    origin = f"of {data}" if data else f"of the preset {preset}" if preset else "like the candidate's own"
    say(f"On {result.levels:,} levels {origin}, which neither run has seen:")
    for role, (run_id, figures) in zip(("candidate", "holder"), result.figures.items(), strict=False):
        recall, fpr, skill = (with_interval(figures, rate) for rate in ("recall", "fpr", "skill"))
        say(f"  {role} {run_id}: recall {recall}, FPR {fpr}; the models' own skill {skill}")
    for measure, difference in result.differences.items():
        say(f"  candidate less holder, {measure}: {in_points(difference.value, difference.interval)} points")
    if result.version is None:
        raise EchoChessError(f"not promoted, because {' and '.join(result.objections)}; --force overrides this")
    for objection in result.objections:
        say(f"Warning: {objection}.")
    print(f"models:/{registry.REGISTERED_MODEL}@{alias} is now version {result.version}")
