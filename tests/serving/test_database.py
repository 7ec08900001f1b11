import sqlite3
from contextlib import closing, contextmanager
from datetime import UTC, date, datetime
from pathlib import Path

import pytest
from fastapi.testclient import TestClient

import echochess
from echochess.errors import DataError
from echochess.serving.app import create_app
from echochess.serving.play import connection, retention
from echochess.serving.play.database import Database, Label, Result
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


def test_a_version_2_database_opens_whole_and_its_dailies_stay(bundle):
    def everything():
        with closing(sqlite3.connect(FILE)) as other:
            return [
                other.execute(f"SELECT * FROM {table}").fetchall()
                for table in ("games", "labels", "outcomes", "scores")
            ]

    run_script((ROOT / "tests/serving/database_2.sql").read_text())
    run_script("INSERT INTO games VALUES ('damaged', 1, 0, '{')")
    before = everything()
    client = TestClient(create_app(bundle, FILE, clock=lambda: datetime(2026, 12, 14, tzinfo=UTC).timestamp()))
    assert everything() == before
    daily, classic = (client.get(f"/games/{row[0]}").json() for row in before[0][:2])
    assert (daily["moves"], classic["moves"]) == (["g2g4", "g4f4"], ["c2c3"])

    def level_of(day):
        return client.post("/games", json={"mode": "daily", "day": day}).json()["compoundFen"]

    assert level_of(daily["day"]) == daily["compoundFen"]
    assert level_of("2026-11-02") == before[1][0][0]  # its game had expired, but the win left a label
    assert level_of("2026-11-03") == echochess.design(7, unique=True, seed=date(2026, 11, 3).toordinal())[0].fen
    assert level_of("2026-12-14").count("X") == 48


def test_every_table_stops_growing_and_one_that_was_too_large_is_not_cut(monkeypatch):
    def sizes():
        with closing(sqlite3.connect(FILE)) as other:
            return [
                other.execute(f"SELECT count(*) FROM {table}").fetchone()[0]
                for table in ("games", "labels", "outcomes", "scores")
            ]

    def play(numbers):
        for number in numbers:
            database.save(
                new_game(score=number), number, Result("fen", "won", []), [Label(str(number), True, "win")], "name"
            )

    database = Database(FILE)
    play(range(8))
    for name, bound in (("MOST_GAMES", 5), ("MOST_SCORES", 5), ("MOST_ROWS", {"labels": 5, "outcomes": 10})):
        monkeypatch.setattr(retention, name, bound)
    play(range(8, 30))
    assert sizes() == [8, 8, 10, 8]
    assert (database.labels()[-1].fen, database.leaderboard("classic")[0].score) == ("29", 29)

    run_script("UPDATE games SET revision = 2")
    with pytest.raises(DataError, match="bound of 5 games"):
        play([30])


def test_a_commit_is_synced_with_its_folder():
    with connection.SqliteFile(FILE).transaction(create=True) as opened:
        assert opened.execute("PRAGMA synchronous").fetchone() == (3,)  # EXTRA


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


def test_the_games_attempts_are_exported_as_a_play_log_that_names_nobody(cli):
    client = TestClient(create_app(None, FILE))
    for actions in (["win", "give-up"], ["hint", "win"]):
        game = client.post("/games", json={"mode": "classic"}).json()
        for action in actions:
            body = {"hint": {"moves": []}, "win": {"moves": ["c2c3", "c3d3", "d3d4"]}}.get(action, {})
            client.post(f"/games/{game['id']}/{action}", json=body).raise_for_status()
    rows = cli("export-plays").rows
    assert list(rows[0]) == ["compoundFen", "won", "mode", "outcome"]
    assert sorted((row["outcome"], row["won"]) for row in rows) == [
        ("gave_up", "False"),
        ("hinted", "False"),
        ("won", "True"),
    ]


@pytest.mark.slow
def test_a_month_of_dailies_is_what_the_game_serves_and_past_ones_are_as_released(cli):
    days = {row["date"]: row["compoundFen"] for row in cli("dailies", "--month", "2026-12").rows}
    client = TestClient(create_app(None, FILE, clock=lambda: datetime(2026, 12, 31, tzinfo=UTC).timestamp()))
    assert len(set(days.values())) == 31
    assert client.post("/games", json={"mode": "daily"}).json()["compoundFen"] == days["2026-12-31"]
    as_released = "XXXXXXXX/XXXXXXXX/XXn2xXX/XXnb1xXX/XXpr1pXX/XXPxxrXX/XXXXXXXX/XXXXXXXX w - - 0 1"  # by a6ed96b
    assert days["2026-12-31"] == as_released
