"""A user's labels are never overruled in bulk, and no row or option changes what the other rows mean."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from echochess import train
from echochess.data.io.cleaning import clean
from echochess.data.io.logs import play_log
from echochess.data.io.reader import Columns
from echochess.data.levels import Levels
from echochess.errors import DataError
from echochess.game.fen import to_fens
from tests.support import CLASSIC_7, FORMAT_3, QUICKLY, WALLED_ROOK, saved

SMALL = ("+experiment=smoke", "model=xgb", *QUICKLY, "data.lookalikes=none")


def with_more_wins(levels, count):
    """The labels of a game in which some of our unsolvable levels can be won."""
    labels = levels.labels.copy()
    labels[np.flatnonzero(~labels)[:count]] = True
    return Levels(levels.boards, labels)


@pytest.mark.parametrize(
    ("labels", "finding"),
    [("correct", "the solver disproves"), ("given", "the pre-filter rejects"), ("audit", "the pre-filter rejects")],
)
def test_wins_under_other_rules_stop_training_and_the_check(levels, cli, labels, finding):
    with pytest.raises(DataError) as stop:
        train(*SMALL, saved(with_more_wins(levels, 90)), f"data.labels={labels}")
    checked = cli("evaluate", "mine.csv", "--bundle", FORMAT_3 / "bundle.zip", "--check", "--labels", labels)
    for message in (str(stop.value), checked.error):
        assert finding in message
        assert "seem to follow other rules" in message
        assert message.count("\n  line ") == 3
        assert "rules=unknown" in message


@pytest.mark.slow
def test_a_few_slips_are_corrected_or_else_warned_of(levels, shared_cache):
    slips = with_more_wins(levels, 20)
    slips.labels[np.flatnonzero(levels.labels)[:120]] = False
    corrected = train(*SMALL, saved(slips), shared_cache).report["labels"]
    assert (corrected["corrected_to_unsolvable"], corrected["corrected_to_solvable"]) == (20, 120)
    warnings = train(*SMALL, saved(slips), "data.labels=given", shared_cache).report["warnings"]
    assert "The pre-filter rejects 20 levels that the file calls solvable" in warnings[0]


@pytest.mark.slow
def test_a_model_of_a_studios_own_labels_is_checked_and_promoted_by_those(levels, cli, shared_cache):
    theirs = Levels(levels.boards, (levels.boards == levels.boards.max()).sum(axis=1) > 40)  # small boards win
    own = ("data.labels=given", "prefilter=none", "output_dir=own", shared_cache)
    assert "rests on" in " ".join(train(*SMALL, saved(theirs[:2000]), *own).report["warnings"])
    saved(theirs[2000:], path="new.csv")

    checked = cli("evaluate", "new.csv", "--bundle", "own", "--check")
    assert (checked.error, json.loads(checked.out)["labels"]["source"]) == (None, "given")
    assert cli("promote", "own").error is None
    assert cli("promote", "own", "--alias", "other", "--data", "new.csv").error is None
    mixed = cli("evaluate", "new.csv", "--bundle", "own", "--bundle", FORMAT_3 / "bundle.zip")
    assert "Say which are true" in mixed.error


def test_one_contradicting_row_does_not_make_a_file_a_play_log(levels):
    wrong = Levels(levels.boards[:100], levels.labels[:100] & (np.arange(100) % 2 == 0))
    for more_rows in ((), (f"{CLASSIC_7},True", f"{CLASSIC_7},False")):
        with pytest.raises(DataError, match=r"the solver disproves 4\d of 10\d labels"):
            train(*SMALL, saved(wrong, *more_rows))


@pytest.mark.parametrize(
    ("header", "is_a_log"),
    [("won,note", True), ("result,player", True), ("result,note", False), ("label,player", False)],
)
def test_the_header_alone_says_whether_a_file_is_a_play_log(header, is_a_log):
    Path("mine.csv").write_text(f"compoundFen,{header}\n{CLASSIC_7},ok,a\n{CLASSIC_7},no,b\n")
    assert clean("mine.csv", Columns(label=header.split(",")[0], true_labels=("ok",))).is_a_log == is_a_log


@pytest.mark.parametrize(("zero", "one"), [("0", "1"), ("0.0", "1.0")])
def test_only_the_named_words_are_true(zero, one):
    Path("mine.csv").write_text(f"compoundFen,broken\n{CLASSIC_7},{zero}\n{WALLED_ROOK},{one}\n")
    assert clean("mine.csv", Columns(label="broken", true_labels=("0",))).levels.labels.tolist() == [True, False]


def test_a_player_is_one_however_the_name_is_typed():
    Path("log.csv").write_text(
        "\n".join(["fen,won,player", *(f"{CLASSIC_7},1,{name}" for name in ("P 1", "p  1", "p2"))])
    )
    assert play_log(clean("log.csv", Columns(must_be_a_log=True))).players.tolist() == [0, 0, 1]


def test_the_partitions_of_a_parquet_folder_are_columns(levels, cli):
    table = pd.DataFrame({"compoundFen": to_fens(levels.boards[:4]), "day": ["007", "007", "a b/c", None]})
    table.to_parquet("parts", partition_cols=["day"])
    days = {row["compoundFen"]: row["day"] for row in cli("solve", "parts").rows}
    assert days == dict(zip(table["compoundFen"], table["day"].fillna(""), strict=True))
