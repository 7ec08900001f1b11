import sqlite3
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest

from echochess import LevelPicker, solve, solve_many
from echochess.errors import DataError, LevelError
from echochess.game.board import has_pawn, is_squad
from echochess.game.difficulty import difficulty
from echochess.game.fen import parse_fens
from echochess.game.solver.api import solve_boards
from echochess.pipeline.composing import load_config
from echochess.pipeline.runner import run
from echochess.serving.play import scoring
from echochess.serving.play.classic import classic_levels
from echochess.serving.play.database import Database, Label
from echochess.serving.play.referee import Referee, RefusedError
from tests.support import ROOT


@pytest.fixture
def table(bundle):
    with closing(Database(Path("echochess.db"))) as database:
        table = SimpleNamespace(database=database, now=0.0)
        table.referee = Referee(LevelPicker(bundle, seed=0), database, lambda: table.now)
        table.win = lambda game: table.referee.win(game, game.level.id, solve(game.level.fen, shortest=True).moves)
        yield table


def test_classic_has_fifteen_levels_that_get_harder():
    boards = parse_fens([level.fen for level in classic_levels()]).boards
    solutions = solve_boards(boards, shortest=True)
    assert [len(solution.moves) for solution in solutions] == [level.fewest_moves for level in classic_levels()]
    bits = difficulty(boards, solutions, width=4096).bits.tolist()
    assert bits == sorted(set(bits))
    assert has_pawn(boards).tolist() == [False] * 7 + [True] * 8
    assert is_squad(boards).tolist() == [False] * 11 + [True] * 4


def test_scoring_follows_the_published_formulas():
    assert scoring.capture_points(3, "Npnbrqk", "K......") == 3 * 300
    assert scoring.solve_bonus(7, 15) == 7235  # 9,800 × 0.7386 is 7,237.98, which is floored first
    assert scoring.finish_bonus(1000, 100) == 200


def test_classic_can_be_finished_and_a_hint_costs_the_bonus(table):
    game = table.referee.start("classic", 14)
    assert len(table.referee.hint(game, game.level.id, []).moves) == game.level.fewest_moves
    hinted, table.now = table.win(game), 200
    last = table.win(game)
    assert (hinted.bonus, last.bonus) == (0, scoring.solve_bonus(15, game.level.fewest_moves))
    assert last.finish_bonus == int((hinted.captures + last.captures + last.bonus) * 0.15)
    assert (game.ending, game.score) == ("won", hinted.captures + sum(last))


def test_endless_keeps_the_clock_and_climbs(table):
    game, bands = table.referee.start("endless"), []
    for _ in range(7):
        table.now += 4
        bands.append(game.level.band)
        assert table.win(game).seconds == 4
    assert bands == ["easy"] * 3 + ["medium"] * 3 + ["hard"]
    table.now += 100
    with table.referee.game(game.id), pytest.raises(RefusedError, match="time is up"):
        table.win(game)


def test_captures_on_an_unfinished_level_count_when_the_game_ends(table):
    game = table.referee.start("classic")
    table.referee.position(game, game.level.id, ["c2c3"])  # takes a rook
    table.referee.give_up(game)
    assert (game.score, table.database.labels()) == (50, [])


def test_false_claims_are_refused(table):
    referee, game = table.referee, table.referee.start("classic")
    level_id, moves = game.level.id, solve(game.level.fen).moves
    with pytest.raises(LevelError, match="not legal"):
        referee.win(game, level_id, ["a1h8"])
    with pytest.raises(RefusedError, match="leave black pieces"):
        referee.win(game, level_id, moves[:-1])
    award = referee.win(game, level_id, moves)
    with pytest.raises(RefusedError, match="already been won"):
        referee.win(game, level_id, moves)
    with pytest.raises(RefusedError, match="still being played"):
        referee.sign(game, "early")
    referee.give_up(game)
    for name in (" ", "\u200b", "x" * 21, "a\nb"):
        with pytest.raises(RefusedError, match="1 to 20 characters"):
            referee.sign(game, name)
    referee.sign(game, "once")
    with pytest.raises(RefusedError, match="already on the leaderboard"):
        referee.sign(game, "twice")
    assert table.database.leaderboard("classic") == [("once", sum(award), 1)]
    assert table.database.leaderboard("endless") == []


@pytest.mark.slow
def test_play_export_train(table, cli):
    game = table.referee.start("endless")
    won = game.level.fen
    table.win(game)
    game = table.referee.start("endless")
    for _ in range(80):
        table.referee.shuffle(game, game.level.id)
    table.referee.give_up(game)

    rows = cli("export-labels").rows
    assert [row["compoundFen"] for row in rows if row["source"] == "win"] == [won]
    assert [row["solvability"] for row in rows] == list(
        map(str, solve_many([row["compoundFen"] for row in rows]).solvable)
    )
    cli("export-labels", "--out", "played.csv")
    report = run(load_config("+experiment=smoke", "data.path=played.csv", "report.plots=false")).report
    assert (report["rows"]["kept"], report["labels"]["disagreements"]) == (len(rows), 0)


def test_a_version_1_database_opens_whole():
    with closing(sqlite3.connect("old.db")) as connection:
        connection.executescript((ROOT / "tests/serving/database_1.sql").read_text())
    with closing(Database(Path("old.db"))) as database:
        assert database.leaderboard("classic") == [("<b>x</b>", 320, 1)]
        assert [label[1:] for label in database.labels()] == [(True, "win"), (False, "solver")]


@pytest.mark.parametrize(
    ("script", "cause"), [("PRAGMA user_version = 99", "newer"), ("CREATE TABLE runs (id)", "other program")]
)
def test_a_newer_or_foreign_database_is_left_alone(script, cause):
    with closing(sqlite3.connect("other.db")) as connection:
        connection.executescript(script)
    with pytest.raises(DataError, match=cause):
        Database(Path("other.db"))


def test_the_upsert_names_its_conflict_as_sqlite_3_34_requires(tmp_path):
    database, statements = Database(tmp_path / "old.db"), []
    database._connection.set_trace_callback(statements.append)
    for source in ("solver", "win", "solver"):
        database.record("fen", "endless", "won", [], [Label("fen", True, source)])
    assert database.labels() == [Label("fen", True, "win")]
    assert {"ON CONFLICT (" in statement for statement in statements if "DO UPDATE" in statement} == {True}
