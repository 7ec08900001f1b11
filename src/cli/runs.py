"""Commands over the MLflow store: compare, export, promote and reproduce."""

import math
import sys
import tempfile
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Context, Option

from ..errors import ConfigError, EchoChessError
from ..pipeline.engine import layout
from ..runtime.progress import say
from . import options as shared
from .locating import fetched_bundle

RunName = Annotated[
    str, Argument(metavar="RUN", help="A run's id or its start, an alias, latest, a run's folder or a bundle.zip.")
]


def compare(
    runs: Annotated[
        list[str] | None, Argument(metavar="[RUN]...", help="Ids, aliases, paths or RUN:MEMBER. By default, all runs.")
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
    context: Context,
    run: RunName,
    out: Annotated[Path, Option(metavar="FILE", help="Where to write it.")],
    file_format: Annotated[
        Literal["bundle", "onnx"], Option("--format", help="onnx is the whole decision as one file, for onnxruntime.")
    ] = "bundle",
    features: shared.Features = None,
    tracking_uri: shared.TrackingUri = None,
) -> None:
    """Copy a run's bundle out of MLflow, or write it as one ONNX file."""
    from ..bundle.archive import open_archive
    from ..runtime.files import write_bytes

    source = layout.bundle_at(run) or fetched_bundle(context, run)
    if file_format == "bundle":
        with open_archive(source) as archive:
            archive.verify()  # never hand on a damaged one
        write_bytes(out, source.read_bytes())
        say(f"Wrote the bundle of {run} to {out}")
        if out.suffix.lower() == ".onnx":
            say("Warning: that is a zip. For an ONNX file, add --format onnx.")
        return

    from ..bundle.portable.joining import single_file
    from ..bundle.predictor import load_bundle

    content = single_file(load_bundle(source, features))
    write_bytes(out, content)
    say(f"Wrote the decision of {run} to {out} ({len(content) / 2**20:.1f} MB)")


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
    labels: shared.Labels = "correct",
    allow_looser_cap: Annotated[
        bool, Option("--allow-looser-cap", help="Accept a higher threshold.max_fpr than the holder's.")
    ] = False,
) -> None:
    """Register a run under an alias.

    A broken run is refused. So is one with a looser cap than the alias's holder, unless you allow that. So is one that
    ships a clearly worse decision on the same levels: less recall, or more false positives for no more recall.
    """
    from ..data.io.reader import Columns
    from ..game import presets
    from ..pipeline.reporting.summary import in_points, with_interval
    from ..pipeline.tracking import registry
    from ..pipeline.tracking.finding import REGISTERED_MODEL
    from .tables import read_labelled

    if data and preset:
        raise ConfigError("give --data or --preset, not both")
    generator = presets.preset(preset) if preset else None
    levels = read_labelled(data, Columns(fen_column, label_column), labels)[1].levels if data else None
    with redirect_stdout(sys.stderr):  # MLflow announces new versions
        result = registry.promote(run, alias, levels, force, tracking_uri, features, generator, allow_looser_cap)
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
    print(f"models:/{REGISTERED_MODEL}@{alias} is now version {result.version}")


def reproduce(
    context: Context,
    run: RunName,
    data: Annotated[
        Path | None, Option(metavar="FILE", help="The level file that it was trained on, if that is not found.")
    ] = None,
    trust: Annotated[bool, Option("--trust", help="Let a bundle's config call code that is no model.")] = False,
    out: Annotated[Path | None, Option(metavar="FILE", help="Keep the new bundle here.")] = None,
    features: shared.Features = None,
    tracking_uri: shared.TrackingUri = None,
) -> None:
    """Train a run or a bundle again, and exit with 0 only if the new model gives the old one's answers."""
    from ..bundle.predictor import load_bundle
    from ..pipeline import reproduction
    from ..runtime.files import write_bytes

    sys.path.append(str(Path.cwd()))  # for a user's own model, as `python -m train` finds it
    old = load_bundle(layout.bundle_at(run) or fetched_bundle(context, run), features)
    settings = reproduction.recorded_settings(old.manifest, run, tracking_uri)
    with tempfile.TemporaryDirectory() as folder:
        result = reproduction.reproduce(old, settings, Path(folder), data, trust)
        if out:
            write_bytes(out, Path(folder, layout.BUNDLE).read_bytes())
    scores = f"their scores differ by up to {result.drift:.2g}" if result.drift else "their scores are identical"
    if not result.matches:
        summary = f"not reproduced: the two models decide {result.flipped:,} of {result.levels:,} levels differently"
        raise EchoChessError("\n".join([f"{summary}, and {scores}.", *result.causes]))
    print(f"Reproduced: the two models decide all {result.levels:,} levels alike, and {scores}.")
