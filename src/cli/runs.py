"""The commands that work on training runs in MLflow: compare, export, promote, history, rollback and reproduce."""

import math
import sys
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Context, Option

from ..errors import ConfigError, EchoChessError
from ..pipeline import layout
from ..runtime.progress import say
from . import options as shared
from .locating import fetched_bundle

if TYPE_CHECKING:
    from ..runs.non_inferiority import Ruling

RunName = Annotated[
    str,
    Argument(
        metavar="RUN", help="A run's id or its start, an alias, latest, an MLflow URI, a run's folder or a bundle.zip."
    ),
]
Alias = Annotated[str, Option(help="The alias.")]
Reason = Annotated[str, Option(metavar="TEXT", help="Why, in your own words, for `echochess history`.")]

_MOST_SETTINGS_SHOWN = 4


def compare(
    runs: Annotated[
        list[str] | None, Argument(metavar="[RUN]...", help="Ids, aliases, paths or RUN:MEMBER. By default, all runs.")
    ] = None,
    metric: Annotated[
        str | None,
        Option(
            help="What to rank by: validation_ or test_ and a metric, or any that runs log. By default "
            "validation_low_fpr_recall, or validation_rmse for win rates."
        ),
    ] = None,
    members: Annotated[bool, Option("--members", help="Give each member of each run a row.")] = False,
    group: Annotated[str | None, Option(help="Only the runs of this multirun.")] = None,
    summary: Annotated[bool, Option("--summary", help="Give the mean and spread over seeds and folds.")] = False,
    lowest_is_best: Annotated[
        bool | None, Option("--lowest-is-best/--highest-is-best", help="For a metric of your own.", show_default=False)
    ] = None,
    tracking_uri: shared.TrackingUri = None,
    out: shared.Out = None,
) -> None:
    """Rank training runs or their ensemble members, and say which differences are statistically significant."""
    from ..runs import comparison
    from .tables import write

    table, is_on_one_data_set, shown, varied = comparison.compare(
        runs or (), metric, group, summary, tracking_uri, members, lowest_is_best
    )
    cells = table.round(6).astype(object).where(table.notna(), None)
    write(out, list(cells.columns), [[cells[column].tolist() for column in cells.columns]])
    if len(table) > 1:
        say("\n".join(["", *_ranking(table.to_dict("records"), shown, varied)]))
    if not is_on_one_data_set:
        say(
            "Warning: these runs were trained and measured on different data, so their order may say more about the "
            "levels than about the models. `echochess evaluate` scores bundles on one file."
        )


def _ranking(ranked: list[dict[Any, Any]], shown: list[str], varied: list[str]) -> list[str]:
    from ..ensemble.intervals import Estimate, in_points
    from ..pipeline.reporting.text import aligned

    settings = varied[:_MOST_SETTINGS_SHOWN]
    rows = [["", "", *settings, *shown, "against the best, in points", ""]]
    for row in ranked:
        name = " ".join(filter(None, [row.get("run_id", "")[:8], row["name"], row["member"]]))
        figures = (f"{row.get(each, row.get(f'{each}_mean')):.4g}" for each in shown)
        difference = Estimate(row["difference"], row["difference_low"], row["difference_high"])
        has_a_gap = row["rank"] > 1 and not math.isnan(difference.value)
        gap = in_points(difference) if has_a_gap else ""
        rows.append([str(row["rank"]), name, *(row[key][:30] for key in settings), *figures, gap, row["verdict"]])
    others = len(varied) - len(settings)
    return aligned(rows) + [f"The CSV has {others} more settings in which they differ."] * bool(others)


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
    context: Context,
    run: RunName,
    alias: Annotated[str, Option(help="The alias to take.")] = "champion",
    data: Annotated[
        str | None, Option(metavar="FILE", help="Judge on these labelled levels or this play log alone.")
    ] = None,
    preset: Annotated[str | None, Option(metavar="NAME", help="Judge on new levels of this preset alone.")] = None,
    force: Annotated[bool, Option("--force", help="Promote without judging, and record that.")] = False,
    reason: Reason = "",
    features: Annotated[
        list[str] | None,
        Option(metavar="MODULE.NAME", help="Your own feature set. Repeat it if the champion has another."),
    ] = None,
    fen_column: shared.FenColumn = None,
    label_column: shared.LabelColumn = None,
    true_labels: shared.TrueLabels = None,
    false_labels: shared.FalseLabels = None,
    attempts_column: shared.AttemptsColumn = None,
    levels: shared.LevelTable = None,
    id_column: shared.IdColumn = None,
    player_column: shared.PlayerColumn = None,
    labels: shared.Labels = None,
    max_reject_share: shared.MaxRejectShare = 0.05,
    tracking_uri: shared.TrackingUri = None,
) -> None:
    """Give a run an MLflow alias such as champion, if it is shown to be no worse than the run that has the alias now.

    Its recall may be lower by half a point. Its FPR may be higher by 0.05 points, or by a quarter of the champion's FPR
    if that is more. A win-rate model's error may be higher by half a point. Both models are judged on levels that
    neither has learned from: their own test levels, unless you name others.
    """
    from ..bundle.predictor import Bundle
    from ..game import presets
    from ..pipeline.evaluation.resemblance import choose_lookalikes
    from ..pipeline.tracking.finding import REGISTERED_MODEL
    from ..runs import promotion
    from ..runs.evaluation import levels_to_test_on
    from ..runs.non_inferiority import LevelSet
    from .tables import columns_of, read_labelled

    if data and preset:
        raise ConfigError("give --data or --preset, not both")
    generator = presets.preset(preset) if preset else None

    def named_levels(bundles: list[Bundle]) -> LevelSet:
        is_a_log = bundles[0].target.learns_from_plays
        if generator and is_a_log:
            raise ConfigError("nobody has played a preset's levels, so they can't judge win rates; use --data")
        rules = bundles[0].rules
        if generator and not rules.has_built_in_search:
            raise ConfigError(f"a bundle holds no search for rules={rules.name} to label a preset's levels; use --data")
        if generator:
            return LevelSet(f"the {preset} levels", source=generator.under(rules))
        columns = columns_of(context.params, must_be_a_log=is_a_log)
        manifests = [bundle.manifest for bundle in bundles]
        cleaned, settled = read_labelled(str(data), columns, manifests, labels, max_reject_share)
        rows, _ = levels_to_test_on(bundles[0], cleaned, settled)
        can_label_more = bundles[0].target.solver_decides(str(settled.summary["source"]))
        return LevelSet(
            f"the levels of {data}", rows, choose_lookalikes(rows.boards, rules)[0] if can_label_more else None
        )

    judged_on = named_levels if data or preset else None
    version, rulings = promotion.promote(run, alias, judged_on, force, tracking_uri, features or (), reason)
    if rulings:
        say("\n".join(_ruling_table(rulings)))
    if version is None:
        reasons = (f"  On {each.description}, {objection}." for each in rulings for objection in each.objections)
        raise EchoChessError("\n".join(["not promoted; --force overrides this.", *reasons]))
    print(f"models:/{REGISTERED_MODEL}@{alias} is now version {version}" + " (forced)" * force)


def _ruling_table(rulings: "list[Ruling]") -> list[str]:
    from ..ensemble.intervals import in_percent
    from ..pipeline.reporting.text import aligned

    rows = []
    for description, cards, added_levels, _ in rulings:
        added = f", and {added_levels:,} made ones for the FPR" if added_levels else ""
        labels = (metric.label for metric in cards[0].bundle.target.main_metrics.values())
        rows.append([f"On {len(cards[0]) - added_levels:,} of {description}{added}", *labels])
        for role, card in zip(("candidate", "champion"), cards, strict=False):
            rows.append([f"  {role}", *map(in_percent, card.estimates.values())])
    return aligned(rows)


def history(alias: Alias = "champion", tracking_uri: shared.TrackingUri = None, out: shared.Out = None) -> None:
    """List the models that have held an alias, with when and why. The last has it now."""
    from ..runs.rollback import history_of
    from .tables import write

    handovers = history_of(alias, tracking_uri)
    write(out, handovers[0]._fields, [list(zip(*handovers, strict=True))])


def rollback(alias: Alias = "champion", reason: Reason = "", tracking_uri: shared.TrackingUri = None) -> None:
    """Give an alias back to the model that had it before. A second rollback goes back one more."""
    from ..pipeline.tracking.finding import REGISTERED_MODEL
    from ..runs.rollback import roll_back

    restored = roll_back(alias, reason, tracking_uri)
    print(f"models:/{REGISTERED_MODEL}@{alias} is version {restored.version} again: {restored.name}")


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
    """Retrain a run or a bundle from its settings. Exit with 0 only if the new model predicts as the old one does."""
    from ..bundle.predictor import load_bundle
    from ..runs import reproduction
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
