import sqlite3
from contextlib import closing, contextmanager
from pathlib import Path

import pytest
from fastapi.testclient import TestClient

from echochess.errors import DataError
from echochess.serving.app import create_app
from echochess.serving.play import connection
from echochess.serving.play.database import Database, Label
from echochess.serving.play.state import Game, Level
from tests.support import FORMAT_1, ROOT

FILE = Path("echochess.db")


def run_script(script):
    with closing(sqlite3.connect(FILE)) as other:
        other.executescript(script)


def new_game(**fields):
    return Game("classic", 1, Level("8/8/8/8/8/8/8/Kq6"), started=0, **fields)


def test_a_version_1_database_opens_whole_and_then_holds_games(cli):
    run_script((ROOT / "tests/serving/database_1.sql").read_text())
    untouched = FILE.read_bytes()
    assert [row["source"] for row in cli("export-labels").rows] == ["win", "solver"]
    assert FILE.read_bytes() == untouched

    database, game = Database(FILE), new_game(score=100)
    database.save(game, now=0)
    assert Database(FILE).load(game.id, now=0) == game
    assert (database.leaderboard("classic"), database.rank(game)) == ([("<b>x</b>", 320, 1)], 2)
    assert [label[1:] for label in database.labels()] == [(True, "win"), (False, "solver")]
    with closing(sqlite3.connect(FILE)) as other:
        assert other.execute("SELECT * FROM outcomes").fetchall() == [
            ("8/8/8/8/8/8/8/Kq6 w - - 0 1", "classic", "won", "a1b1")
        ]


@pytest.mark.parametrize(
    ("script", "cause"), [("PRAGMA user_version = 99", "newer"), ("CREATE TABLE runs (id)", "other program")]
)
def test_a_newer_or_foreign_database_is_left_alone(script, cause):
    run_script(script)
    before = FILE.read_bytes()
    with pytest.raises(DataError, match=cause):
        Database(FILE)
    assert FILE.read_bytes() == before


def test_a_win_keeps_the_credit_for_a_label_and_of_equal_scores_the_earlier_ranks_higher():
    database, games = Database(FILE), [new_game(score=5) for _ in range(3)]
    for game, source in zip(games, ("solver", "win", "solver"), strict=True):
        database.save(game, now=0, labels=[Label("fen", True, source)], name="same")
    assert database.labels() == [Label("fen", True, "win")]
    assert [database.rank(game) for game in (*games, new_game(score=5), new_game(score=6))] == [1, 2, 3, 4, 1]


@contextmanager
def replaced_by(change):
    whole = FILE.read_bytes()
    FILE.unlink()
    if change:
        FILE.write_bytes(change(whole))
    yield
    FILE.write_bytes(whole)


@contextmanager
def locked():
    with closing(sqlite3.connect(FILE)) as other:
        other.execute("BEGIN EXCLUSIVE")
        yield


@contextmanager
def full():
    """SQLite's own limit on pages gives the error of a full disk."""
    run_script("VACUUM")
    connect = sqlite3.connect

    def limited(*arguments, **options):
        opened = connect(*arguments, **options)
        opened.execute("PRAGMA max_page_count = 1")
        return opened

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sqlite3, "connect", limited)
        yield


@pytest.mark.parametrize(
    ("fault", "cause", "stops"),
    [
        (lambda: replaced_by(lambda _: b"not a database" * 500), "damaged", ("serve", "export-labels")),
        (lambda: replaced_by(lambda old: old[:4096].ljust(len(old), b"\xff")), "damaged", ("serve", "export-labels")),
        (lambda: replaced_by(lambda _: b""), "damaged", ("export-labels",)),
        (lambda: replaced_by(None), "deleted", ()),
        (locked, "locked", ("serve", "export-labels")),
        (full, "full", ("serve",)),
    ],
)
def test_a_fault_is_named_everywhere_and_the_game_outlives_it(bundle, cli, monkeypatch, fault, cause, stops):
    monkeypatch.setattr(connection, "LOCK_WAIT_SECONDS", 0.01)
    client = TestClient(create_app(bundle, FILE))
    game = client.post("/games", json={"mode": "classic"}).json()
    with fault():
        responses = (client.post("/games", json={"mode": "classic"}) for _ in range(50))  # a page has room for a few
        for response in (client.get("/healthz"), next(each for each in responses if each.is_error)):
            assert (response.status_code, response.headers["Retry-After"]) == (503, "2")
            assert cause in response.json()["detail"]
        for command in stops:
            options = ("--bundle", FORMAT_1 / "bundle.zip", "--port", 0) if command == "serve" else ()
            assert cause in cli(command, *options).error
    assert client.get("/healthz").status_code == 200
    assert client.get(f"/games/{game['id']}").json() == game
