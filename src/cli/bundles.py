"""Commands that use a bundle: predict, attempt, evaluate, explain and next."""

import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Literal

from typer import Context, Option

from ..errors import EchoChessError
from ..runtime.progress import say
from . import options as shared
from .locating import fetched_bundle


def predict(
    file: shared.LevelFile,
    bundle: shared.BundleFile,
    features: shared.Features = None,
    fen_column: shared.FenColumn = None,
    out: shared.Out = None,
    tracking_uri: shared.TrackingUri = None,
) -> None:
    """Score levels with a bundle."""
    from ..bundle.predictor import COLUMNS, load_bundle
    from .answering import predicted
    from .tables import Faults, read, write

    model = load_bundle(bundle, features)
    faults = Faults()
    chunks = (predicted(model, rows, faults) for rows in read(file, fen_column, faults))
    write(out, COLUMNS, chunks)


def attempt(
    file: shared.LevelFile,
    bundle: shared.BundleFile,
    tries: Annotated[int | None, Option(min=1, help="By default, as many as the bundle takes to decide.")] = None,
    seed: Annotated[int, Option(min=0, help="The same seed gives the same play.")] = 0,
    chance: Annotated[bool, Option(help="Estimate the chance that one sampled try wins, which is slower.")] = True,
    features: shared.Features = None,
    threads: shared.Threads = None,
    fen_column: shared.FenColumn = None,
    out: shared.Out = None,
    tracking_uri: shared.TrackingUri = None,
) -> None:
    """Let a bundle's player try levels. A win proves that a level is solvable."""
    from ..bundle.attempting import COLUMNS, attempt_levels
    from ..bundle.predictor import load_bundle
    from .tables import Faults, read, write

    scorer = load_bundle(bundle, features).scorer
    faults = Faults()
    results: Counter[bool] = Counter()

    def chunks() -> Iterator[list[list[object]]]:
        for rows in read(file, fen_column, faults):
            columns, errors = attempt_levels(scorer, rows.fens, tries, seed, chance, threads)
            for row, cause in errors.items():
                faults.add(rows.lines[row], cause)
            results.update(columns["won"])
            yield list(columns.values())

    write(out, COLUMNS, chunks())
    say(f"Won {results[True]:,} of {results.total() - faults.count:,} levels. One that was lost may still be solvable.")


def evaluate(
    context: Context,
    file: shared.LevelFile,
    bundles: shared.BundleFiles,
    plot: Annotated[Path, Option(metavar="FILE", help="The reliability plot; numbered, for several bundles.")] = Path(
        "reliability.png"
    ),
    features: shared.Features = None,
    fen_column: shared.FenColumn = None,
    label_column: shared.LabelColumn = None,
    labels: shared.Labels = "correct",
    check: Annotated[bool, Option("--check", help="Exit with 1 if a bundle is not fit for these levels.")] = False,
    by: Annotated[str | None, Option(metavar="COLUMN", help="Slice by a column, such as a date or a player.")] = None,
    max_reject_share: shared.MaxRejectShare = 0.05,
    tracking_uri: shared.TrackingUri = None,
) -> None:
    """Score bundles on a labelled file, less the rows that they learned from, and name the best.

    It prints a JSON object, or for several bundles a list of them.
    """
    from ..data.io.reader import Columns
    from .evaluating import assess, load_with_seen
    from .tables import read_labelled

    named = [load_with_seen(context, path, features) for path in bundles]
    cleaned, settled = read_labelled(file, Columns(fen_column, label_column, by), labels, max_reject_share)
    results = assess(named, cleaned, settled, plot)
    print(json.dumps(results if len(bundles) > 1 else results[0], indent=2))
    if check and (unfit := [str(result["bundle"]) for result in results if result["problems"]]):
        raise EchoChessError(f"{' and '.join(unfit)} failed the check; train again on levels like these")


def explain(
    fen: shared.Fen,
    bundle: shared.BundleFile,
    features: shared.Features = None,
    tracking_uri: shared.TrackingUri = None,
) -> None:
    """Say why a bundle decides on a level as it does."""
    from ..bundle.explanation import explain_level
    from ..bundle.predictor import load_bundle

    found = explain_level(load_bundle(bundle, features), " ".join(fen))
    print(f"Rejected: {found.reason}." if found.reason else "Accepted.")
    if found.warning:
        print(f"Warning: {found.warning}.")
    if found.probability is not None:
        print(f"Probability that it is solvable: {found.probability:.2%}")
    if found.remark:
        print(found.remark)
    for vote in found.votes:
        side = "for" if vote.solvable else "against"
        print(f"\n{vote.member}: score {vote.score:.4f}, threshold {vote.threshold:.4f}, so it votes {side}")
        for influence in vote.influences:
            print(f"  {influence.change:+.3f}  {influence.feature}")
    print("\nEach change is what that feature or piece adds to the member's score.")


def next_levels(
    context: Context,
    bundle: shared.BundleOrChampion = None,
    piece: shared.Piece = None,
    square: shared.Square = None,
    difficulty: Annotated[str | None, Option(help="easy, medium, hard, or a number of bits. By default, any.")] = None,
    count: Annotated[int, Option(min=0, help="How many levels.")] = 1,
    seed: Annotated[int | None, Option(min=0, help="For a repeatable sequence of levels.")] = None,
    strategy: Annotated[
        Literal["certified", "post", "solver"], Option(help="The last two are for comparison.")
    ] = "certified",
    features: shared.Features = None,
    tracking_uri: shared.TrackingUri = None,
    out: shared.Out = None,
    preset: shared.Preset = None,
) -> None:
    """Pick certified levels for a player."""
    from ..bundle.predictor import load_bundle
    from ..data.io.reader import FEN_COLUMN
    from ..game import presets
    from ..serving.picker import LevelPicker
    from .tables import write

    generator = presets.preset(preset) if preset else None
    needs_a_model = bundle or strategy != "solver"
    model = load_bundle(bundle or fetched_bundle(context, None), features) if needs_a_model else None
    picker = LevelPicker(model, strategy, seed, generator)
    picks = (picker.pick(piece, square, difficulty) for _ in range(count))
    rows = ((pick.fen, pick.difficulty and round(pick.difficulty, 4), " ".join(pick.moves)) for pick in picks)
    write(out, (FEN_COLUMN, "difficulty", "moves"), ([[cell] for cell in row] for row in rows))
