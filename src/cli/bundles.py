"""Commands that use a bundle: predict, explain and next."""

import tempfile
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

from ..bundle.explanation import explain_level
from ..bundle.predictor import COLUMNS, Bundle, load_bundle
from ..data.reader import FEN_COLUMN
from ..data.writer import Chunk
from ..errors import TrackingError
from ..progress import say
from ..serving.picker import LevelPicker
from .tables import Faults, read, write


def chosen_bundle(options: Namespace) -> Bundle:
    """--bundle, else the champion, else the newest run."""
    if options.bundle:
        return load_bundle(options.bundle)

    from ..pipeline.tracking.registry import export_bundle

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "bundle.zip"
        try:
            say(f"Using the bundle of run {export_bundle(None, path, options.tracking_uri)}")
        except TrackingError as error:
            raise TrackingError(f"{error}, or pass --bundle FILE") from error
        return load_bundle(path)


def predict(options: Namespace) -> None:
    bundle, faults = load_bundle(options.bundle), Faults()

    def chunks() -> Iterator[Chunk]:
        for rows in read(options):
            table = bundle.predict(rows.fens)
            invalid = table["score"].isna()
            for row, reason in zip(invalid.to_numpy().nonzero()[0], table["reason"][invalid], strict=True):
                faults.add(rows.lines[row], reason.removeprefix("invalid: "))
            for column in ("score", "probability"):
                table[column] = table[column].round(6).astype(object).where(table[column].notna(), None)
            yield [table[column].tolist() for column in COLUMNS]

    write(options, COLUMNS, chunks())
    faults.close()


def explain(options: Namespace) -> None:
    found = explain_level(load_bundle(options.bundle), " ".join(options.fen))
    print(f"Rejected: {found.reason}." if found.reason else "Accepted.")
    if found.warning:
        print(f"Warning: {found.warning}.")
    if found.probability is not None:
        print(f"Probability that it is solvable: {found.probability:.2%}")
    for vote in found.votes:
        verdict = (
            "above its threshold of {:.4f}: for" if vote.solvable else "not above its threshold of {:.4f}: against"
        )
        print(f"\n{vote.member}: score {vote.score:.4f}, {verdict.format(vote.threshold)}")
        for influence in vote.influences:
            print(f"  {influence.change:+.3f}  {influence.feature}")
    print("\nEach change is to that member's score: from that of ordinary Endless levels, or from emptying the square.")


def next_levels(options: Namespace) -> None:
    bundle = None if options.strategy == "solver" else chosen_bundle(options)
    picker = LevelPicker(bundle, options.strategy, options.seed)
    picks = (picker.pick(options.piece, options.square, options.difficulty) for _ in range(options.count))
    chunks: Iterator[Chunk] = ([[fen], [bits and round(bits, 4)], [" ".join(moves)]] for fen, bits, moves, _ in picks)
    write(options, (FEN_COLUMN, "difficulty", "moves"), chunks)
