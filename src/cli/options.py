"""The options that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from .locating import bundle_file, bundle_files

LevelFile = Annotated[
    str, Argument(metavar="FILE", help="A table of levels, one compoundFEN a line, or - for standard input.")
]
Fen = Annotated[list[str], Argument(metavar="FEN", help="One level, as a compoundFEN.")]
FenColumn = Annotated[str | None, Option(metavar="NAME", help="The column of levels, if it has an unusual name.")]
LabelColumn = Annotated[str | None, Option(metavar="NAME", help="The column of labels, if it has an unusual name.")]
PlayerColumn = Annotated[str | None, Option(metavar="NAME", help="A play log's players, if it has an unusual name.")]
TrueLabels = Annotated[
    list[str] | None, Option("--true-label", metavar="WORD", help="A word for solvable or won. It may be repeated.")
]
FalseLabels = Annotated[
    list[str] | None,
    Option("--false-label", metavar="WORD", help="Likewise for unsolvable or lost. Other words are then left out."),
]
AttemptsColumn = Annotated[
    str | None, Option(metavar="NAME", help="A log's numbers of attempts. Its labels are then numbers of wins.")
]
LevelTable = Annotated[Path | None, Option(metavar="FILE", help="A table of levels, for a file that has only ids.")]
IdColumn = Annotated[str | None, Option(metavar="NAME", help="The column of ids that joins the file to --levels.")]
WinRate = Annotated[
    str | None, Option(metavar="LOW-HIGH", help="The share of attempts that are won, by a win-rate --bundle.")
]
Avoid = Annotated[str | None, Option(metavar="FILE", help="Published levels. None of them is made again, in any form.")]
Out = Annotated[
    Path | None,
    Option(
        metavar="FILE", help="A .csv, .tsv, .json, .jsonl, .parquet or .xlsx file. Text may add .gz, .bz2, .xz or .zst."
    ),
]

Rules = Annotated[
    str, Option(metavar="NAME", help="standard, promotion, portals, power_up, or your own class as MODULE.NAME.")
]
States = Annotated[int, Option(min=0, help="The search budget for each level.")]
MemoryMb = Annotated[int, Option(min=0, help="The search's memory budget for each thread.")]
Threads = Annotated[int | None, Option(min=0, help="By default, all cores.")]
Cluster = Annotated[str | None, Option(metavar="ADDRESS", help="A Dask scheduler, or local:N for N workers.")]
Shape = Annotated[
    str | None,
    Option(help="Files by ranks, such as 4x4 or 5x3, up to 8x8. Or quad (3x3), rectangle (3x6), full or frame."),
]
Kinds = Annotated[str | None, Option(help="The kinds of piece, such as PNBRQK, or with weights: P=3,N=2,Q=1.")]
Preset = Annotated[
    str | None, Option(metavar="NAME", help="Draw this preset's levels. By default, ones like the bundle's own.")
]
Piece = Annotated[str | None, Option(help="The carry-over piece, such as N.")]
Square = Annotated[str | None, Option(help="The square that it stands on, such as c3.")]

_NAMING_A_BUNDLE = "A bundle.zip, a run's folder, a run's id or its start, or an alias such as champion."
BundleFile = Annotated[Path, Option(metavar="BUNDLE", callback=bundle_file, help=_NAMING_A_BUNDLE)]
BundleFiles = Annotated[
    list[Path],
    Option("--bundle", metavar="BUNDLE", callback=bundle_files, help=f"{_NAMING_A_BUNDLE} Repeat it to compare."),
]
OptionalBundle = Annotated[Path | None, Option(metavar="BUNDLE", callback=bundle_file, help=_NAMING_A_BUNDLE)]
BundleOrChampion = Annotated[
    Path | None,
    Option(metavar="BUNDLE", callback=bundle_file, help=f"{_NAMING_A_BUNDLE} By default champion, or else latest."),
]
Labels = Annotated[
    Literal["correct", "given", "audit", "solver"] | None,
    Option(help="As data.labels in training. By default, what the model was trained with."),
]
MaxRejectShare = Annotated[float, Option(min=0, max=1, help="Stop if more of the rows than this can't be read.")]
Features = Annotated[
    str | None, Option(metavar="MODULE.NAME", help="Your own feature set, for a bundle that was trained on one.")
]
TrackingUri = Annotated[
    # It is read first, since --bundle may name a run in it.
    str | None,
    Option(metavar="URI", is_eager=True, help="By default, $MLFLOW_TRACKING_URI, or else sqlite:///mlflow.db."),
]

DEFAULT_STATES = 1_000_000
DEFAULT_MEMORY_MB = 256
