"""`echochess evaluate`."""

import json
from pathlib import Path
from typing import Annotated

from typer import Option

from . import options as shared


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
