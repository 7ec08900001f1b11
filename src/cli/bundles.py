"""Commands that use a bundle: predict, evaluate, explain and next."""

import json
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

from ..errors import TrackingError
from ..runtime.progress import say
from . import options as shared

if TYPE_CHECKING:
    from ..bundle.predictor import Bundle


@contextmanager
def chosen_file(path: Path | None, tracking_uri: str | None) -> Iterator[Path]:
    """`path`, else a temporary copy of the champion's bundle, else of the newest run's."""
    if path:
        yield path
        return

    from ..pipeline.tracking.registry import export_bundle

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "bundle.zip"
        try:
            say(f"Using the bundle of run {export_bundle(None, path, tracking_uri)}")
        except TrackingError as error:
            raise TrackingError(f"{error}, or pass --bundle FILE") from error
        yield path


def chosen_bundle(path: Path | None, features: str | None, tracking_uri: str | None = None) -> "Bundle":
    """Return the bundle in `chosen_file`."""
    from ..bundle.predictor import load_bundle

    with chosen_file(path, tracking_uri) as file:
        return load_bundle(file, features)


def predict(
    file: shared.LevelFile,
    bundle: shared.BundleFile,
    features: shared.Features = None,
    fen_column: shared.FenColumn = None,
    label_column: shared.LabelColumn = None,
    out: shared.Out = None,
) -> None:
    """Score levels with a bundle."""
    from ..bundle.predictor import COLUMNS
    from .answering import predicted
    from .tables import Faults, read, write

    model = chosen_bundle(bundle, features)
    faults = Faults()
    chunks = (predicted(model, rows, faults) for rows in read(file, fen_column, label_column, faults))
    write(out, COLUMNS, chunks)


def evaluate(
    file: shared.LevelFile,
    bundles: Annotated[list[Path], Option("--bundle", metavar="FILE", help="A bundle.zip. Repeat it to compare.")],
    plot: Annotated[Path, Option(metavar="FILE", help="The reliability plot; numbered, for several bundles.")] = Path(
        "reliability.png"
    ),
    features: shared.Features = None,
    fen_column: shared.FenColumn = None,
    label_column: shared.LabelColumn = None,
) -> None:
    """Score bundles on a labelled file.

    It prints a JSON object, or for several bundles a list of them, each set against the most skilful.
    """
    from ..pipeline.reporting.assessment import assess_bundles
    from .tables import read_labelled

    levels, counts = read_labelled(file, fen_column, label_column)
    results = [{"rows": counts} | figures for figures in assess_bundles(bundles, levels, plot, features)]
    print(json.dumps(results if len(bundles) > 1 else results[0], indent=2))


def explain(fen: shared.Fen, bundle: shared.BundleFile, features: shared.Features = None) -> None:
    """Say why a bundle decides on a level as it does."""
    from ..bundle.explanation import explain_level

    found = explain_level(chosen_bundle(bundle, features), " ".join(fen))
    print(f"Rejected: {found.reason}." if found.reason else "Accepted.")
    if found.warning:
        print(f"Warning: {found.warning}.")
    if found.probability is not None:
        print(f"Probability that it is solvable: {found.probability:.2%}")
    for vote in found.votes:
        side = "for" if vote.solvable else "against"
        print(f"\n{vote.member}: score {vote.score:.4f}, threshold {vote.threshold:.4f}, so it votes {side}")
        for influence in vote.influences:
            print(f"  {influence.change:+.3f}  {influence.feature}")
    print("\nEach change is what that feature or piece adds to the member's score.")


def next_levels(
    bundle: shared.BundleOrChampion = None,
    piece: shared.Piece = None,
    square: shared.Square = None,
    difficulty: Annotated[
        str | None, Option("--difficulty", "--bits", help="easy, medium, hard, or a number of bits. By default, any.")
    ] = None,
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
    from ..data.io.reader import FEN_COLUMN
    from ..game import presets
    from ..serving.picker import LevelPicker
    from .tables import write

    generator = presets.preset(preset) if preset else None
    model = None if strategy == "solver" and not bundle else chosen_bundle(bundle, features, tracking_uri)
    picker = LevelPicker(model, strategy, seed, generator)
    picks = (picker.pick(piece, square, difficulty) for _ in range(count))
    rows = ((pick.fen, pick.difficulty and round(pick.difficulty, 4), " ".join(pick.moves)) for pick in picks)
    write(out, (FEN_COLUMN, "difficulty", "moves"), ([[cell] for cell in row] for row in rows))
