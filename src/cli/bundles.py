"""Commands that use a bundle: predict, evaluate and next."""

import json
import tempfile
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

from ..bundle.predictor import COLUMNS, Bundle, load_bundle
from ..data.reader import FEN_COLUMN
from ..data.writer import Chunk
from ..errors import TrackingError
from ..progress import say
from ..serving.picker import LevelPicker
from .tables import Faults, read, read_labelled, write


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
            table["score"] = table["score"].round(6).astype(object).where(~invalid, None)
            yield [table[column].tolist() for column in COLUMNS]

    write(options, COLUMNS, chunks())
    faults.close()


def evaluate(options: Namespace) -> None:
    from ..ensemble.metrics import assess, is_clearly_over
    from ..pipeline.reporting.canvas import save
    from ..pipeline.reporting.score_plots import reliability

    bundle = load_bundle(options.bundle)
    levels, counts = read_labelled(options)
    decision, _, proofs = bundle.judge(levels.boards)
    figures = assess(decision.accepted, decision.score, proofs.rejected, levels.labels)
    unsupported = sum(map(bool, bundle.manifest.supported_levels.warnings(levels.boards)))
    print(json.dumps({"rows": counts, "unsupported": unsupported, **figures}, indent=2))

    if levels.digest() == bundle.manifest.data_hash:
        say("Warning: the bundle was trained on this very file, so these figures flatter it.")
    if unsupported:
        say(f"Warning: {unsupported:,} levels are of a kind that the bundle was not trained on.")
    if is_clearly_over(figures, bundle.manifest.max_fpr):
        say(f"Warning: the FPR is clearly above the bundle's cap of {bundle.manifest.max_fpr:.2%}.")
    save(reliability(decision.score, levels.labels), options.plot)
    say(f"Wrote the reliability plot to {options.plot}")


def next_levels(options: Namespace) -> None:
    bundle = None if options.strategy == "solver" else chosen_bundle(options)
    picker = LevelPicker(bundle, options.strategy, options.seed)
    picks = (picker.pick(options.piece, options.square, options.difficulty) for _ in range(options.count))
    chunks: Iterator[Chunk] = ([[fen], [bits and round(bits, 4)], [" ".join(moves)]] for fen, bits, moves, _ in picks)
    write(options, (FEN_COLUMN, "difficulty", "moves"), chunks)
