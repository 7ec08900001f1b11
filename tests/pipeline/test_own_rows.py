"""What a run does with a user's rows: their groups, their dates, their columns and their play."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from echochess.errors import DataError
from echochess.game.fen import to_fens
from echochess.game.symmetry import family_keys, first_occurrences
from tests.support import CLASSIC_7, FORMAT_3, QUICKLY, saved


@pytest.fixture
def table(levels):
    levels = levels[np.unique(family_keys(levels.boards), return_index=True)[1][:1200]]
    numbers = np.arange(len(levels))
    days = pd.Timestamp("2026-01-01") + pd.to_timedelta(numbers // 10, "D")
    columns = {"solvability": levels.labels, "author": [f"{n % 30:03}" for n in numbers], "date": days}
    table = pd.DataFrame({"compoundFen": to_fens(levels.boards), **columns})
    table.to_csv("mine.csv", index=False)
    return table.set_index("compoundFen")


def rows_by_split(steps, table):
    return [table.loc[to_fens(levels.boards)] for levels in steps.split if len(levels)]


def test_a_group_stays_in_one_split_however_its_name_is_typed(run_until, table):
    spellings = np.resize(["Caf\u00e9 ", "CAF\u00c9  ", "cafe\u0301 ", "Caf\u00e9"] * 7 + ["Caf\u00e9"], len(table))
    table.assign(author=spellings + table["author"]).to_csv("mine.csv")
    parts = rows_by_split(run_until("split", "data.path=mine.csv", "split.group_by=author"), table)
    assert sum(part["author"].nunique() for part in parts) == 30
    assert min(map(len, parts)) > 0


def test_the_newest_rows_are_the_test_split(run_until, table, capsys):
    train, validation, test = rows_by_split(run_until("split", "data.path=mine.csv", "split.order_by=date"), table)
    assert train["date"].max() < validation["date"].min() <= validation["date"].max() < test["date"].min()
    assert f"test: {test['date'].min():%F} to {test['date'].max():%F}" in capsys.readouterr().err

    table.to_csv("mine.csv", date_format="%d %b %y")
    named = run_until("split", "data.path=mine.csv", "split.order_by=date", "split.order_format=%d %b %y", root="named")
    assert rows_by_split(named, table)[2].equals(test)


@pytest.mark.parametrize(
    ("override", "cause"),
    [
        ("split.group_by=autor", "no .*autor"),
        ("split.group_by=solvability", "leaves the .* split empty"),
        ("split.order_by=compoundFen", "can't read the value"),
    ],
)
def test_a_column_that_cannot_split_the_file_is_named(run_until, table, override, cause):
    with pytest.raises(DataError, match=cause):
        run_until("split", "data.path=mine.csv", override)


def test_extra_rows_join_training_alone_and_displace_none(run_until, levels):
    settings = (saved(levels[:1000]), "data.lookalikes=none", "augment.symmetry=none", "prefilter=none", *QUICKLY)
    saved(levels[500:1500], path="more.csv")
    alone = run_until("augment", *settings, root="alone")
    both = run_until("augment", *settings, "data.extra_path=more.csv", root="both")
    assert [each.digest() for each in both.split] == [each.digest() for each in alone.split]
    before, after = (set(family_keys(steps.augment.train.boards)) for steps in (alone, both))
    held_out = {*family_keys(both.split.validation.boards), *family_keys(both.split.test.boards)}
    assert after == (before | set(family_keys(levels.boards[500:1500]))) - held_out


def test_the_solver_settles_a_level_that_was_both_won_and_lost(run_until, levels):
    levels = levels[first_occurrences(levels.boards)][:600]
    rows = [f"{fen},gave up" for fen in to_fens(levels.boards)]
    rows += [f"{fen},Cleared" for fen in to_fens(levels.boards[levels.labels])]
    Path("log.csv").write_text("\n".join(["compoundFen,won", *rows]))
    steps = run_until("ingest", "data.path=log.csv", "data.true_labels=[cleared]")
    assert steps.ingest.levels.digest() == levels.digest()
    with pytest.raises(DataError, match="no row has the label 'victory'; it has 'Cleared', 'gave up'"):
        run_until("ingest", "data.path=log.csv", "data.true_labels=[victory]", root="other")


def test_given_labels_are_never_mixed_with_the_solvers(run_until, levels):
    steps = run_until("augment", saved(levels[:1000]), "data.labels=given")
    for part in (steps.augment.train, steps.augment.validation, steps.augment.test):
        assert set(family_keys(part.boards)) <= set(family_keys(levels.boards[:1000]))


@pytest.mark.slow
def test_the_users_columns_follow_ours_in_the_scores(run_until, table):
    steps = run_until("evaluate", "data.path=mine.csv", "model=tree_4", *QUICKLY)
    scores = pd.read_csv(steps.root / "scores.csv", dtype=str)
    assert scores.columns[-2:].tolist() == ["author", "date"]
    assert scores["author"].tolist() == table.loc[scores["compoundFen"], "author"].tolist()


@pytest.mark.parametrize("command", ["solve", "audit", "review", "predict"])
def test_a_command_returns_the_users_columns_as_text(cli, command):
    Path("mine.csv").write_text(f"id,compoundFen,solvability,reason,status,id\n007,{CLASSIC_7},True,a,-1.50,1e3\n")
    (row,) = cli(command, "mine.csv", *["--bundle", FORMAT_3 / "bundle.zip"] * (command == "predict")).rows
    assert [cell for cell in row.values() if cell != "True"][-4:] == ["007", "a", "-1.50", "1e3"]
    assert row.get("input_status", row.get("input_reason")) in ("-1.50", "a")
