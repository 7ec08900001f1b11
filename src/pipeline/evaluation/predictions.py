"""What a run made of each held-out level. It is logged to MLflow, so that runs can be compared level by level."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ...data.io.reader import FEN_COLUMN, LABEL_COLUMN
from ...ensemble.estimates import Predictions
from ...ensemble.voting import Calibration, Voting, ruled_out
from ...game.fen import parse_fens
from ...game.symmetry import family_keys
from ...runtime.files import write_arrays
from .scored import Scored


def save_predictions(
    path: Path, held_out: dict[str, Scored], members: Sequence[str], voting: Voting, calibration: Calibration
) -> None:
    """Write a row for each level of the `held_out` splits, in the arrays that `select_predictions` takes."""
    parts = [
        {
            "is_test": np.full(len(scored.labels), name == "test"),
            "in_split": scored.in_split,
            "families": scored.families,
            "origins": scored.origins,
            "labels": scored.labels,
            "prefiltered": scored.prefiltered,
            "accepted": scored.decision(voting).accepted,
            "votes": scored.decision(voting).votes,
            "own_score": calibration.log_odds(scored.scores),
            "scores": scored.scores.astype(np.float32),
        }
        for name, scored in held_out.items()
    ]
    columns = {key: np.concatenate([part[key] for part in parts]) for key in parts[0]}
    write_arrays(path, members=np.array(members), **columns)


def predictions_from_scores(path: Path, thresholds: dict[str, float]) -> dict[str, NDArray[Any]]:
    """Return the same arrays, for a run that logged only its scores.csv. `thresholds` is by member."""
    table = pd.read_csv(path)
    scores = table.iloc[:, -len(thresholds) :].to_numpy()
    return {
        "members": np.array(list(thresholds)),
        "is_test": (table["split"] == "test").to_numpy(),
        "in_split": np.ones(len(table), np.bool_),
        "families": family_keys(parse_fens(table[FEN_COLUMN].tolist()).boards),
        "labels": table[LABEL_COLUMN].to_numpy(),
        "prefiltered": table["prefiltered"].to_numpy(),
        "accepted": table["accepted"].to_numpy(),
        "votes": scores > np.array(list(thresholds.values())),
        "own_score": scores.mean(axis=1),
        "scores": scores,
    }


def select_predictions(
    saved: dict[str, NDArray[Any]], member: str | None, split: str, with_fresh: bool, voting: Voting | None = None
) -> Predictions:
    """Return the predictions of one member, or else of the ensemble.

    Decisions are always behind the pre-filter. Given the run's `voting`, the scores are too, as they are when it ships.
    """
    scores = saved["own_score"] if voting is None else voting.margin(saved["scores"].astype(float))
    accepted = saved["accepted"]
    if member is not None:
        column = saved["members"].tolist().index(member)
        scores = saved["scores"][:, column]
        accepted = saved["votes"][:, column] & ~saved["prefiltered"]
    if voting is not None:
        scores = ruled_out(scores, saved["prefiltered"])
    rows = (saved["is_test"] == (split == "test")) & (saved["in_split"] | with_fresh)
    return Predictions(saved["families"], saved["labels"], scores, accepted, saved.get("origins"))[rows]
