"""A play log gives the same attempts in every shape, and only its first tries where players retry."""

import json
import re
import shlex
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from echochess.data.io.cleaning import clean
from echochess.data.io.logs import play_log, reading_of
from echochess.data.io.reader import Columns, read_rows
from echochess.data.plays import PlayLog
from echochess.data.tries import counted_attempts
from echochess.errors import ConfigError, DataError
from echochess.game.fen import to_fens
from echochess.pipeline.cache import fingerprint
from echochess.pipeline.config.sections import Data
from tests.support import CLASSIC_7, ROOT, WALLED_ROOK, small_boards

A, B = CLASSIC_7, WALLED_ROOK
EVENTS = {"label": "status", "true_labels": ("Complete",), "false_labels": ("Fail", "Quit")}
IDS = {"levels_path": Path("boards.csv"), "level_id": "level"}


def read(text=None, path="log", **settings):
    if text is not None:
        Path(path).write_text(text)
    return clean(path, Columns(must_be_a_log=True, **settings))


def attempts_in(cleaned):
    log = play_log(cleaned)
    return list(zip(to_fens(log.boards[log.levels]), log.players.tolist(), log.won.tolist(), strict=True))


def json_lines(records):
    return "\n".join(map(json.dumps, records))


@pytest.mark.parametrize("seed", range(5))
def test_one_log_in_every_shape_gives_the_same_attempts(seed):
    random = np.random.default_rng(seed)
    fens = np.array(to_fens(small_boards(12, seed)))
    size = random.integers(50, 300)
    log = pd.DataFrame({"level": random.integers(12, size=size), "won": random.random(size) < 0.4})
    log["player"] = pd.factorize(np.sort(random.integers(9, size=size)))[0]
    log["fen"] = fens[log["level"]]
    expected = list(zip(log["fen"], log["player"], log["won"], strict=True))

    ends = log.assign(status=np.where(log["won"], "Complete", random.choice(["Fail", "Quit"], size)))
    events = pd.concat([log.assign(status="Start"), ends]).sort_index(kind="stable").drop(columns="won")
    pd.DataFrame({"fen": fens}).sample(frac=1, random_state=seed).to_csv("boards.csv", index_label="id")
    nested = [{"user": {"id": player}, "end": {"won": won}, "puzzle": {"fen": fen}} for fen, player, won in expected]
    sessions = [
        {"userId": player, "plays": rows[["fen", "won"]].to_dict("records")} for player, rows in log.groupby("player")
    ]
    events.drop(columns="fen").to_parquet("log.parquet")
    in_order = {
        "attempts": read(log.to_csv()),
        "events": read(events.rename(columns={"player": "user_id"}).to_csv(), **EVENTS),
        "ids": read(log.drop(columns="fen").astype({"level": float}).to_csv(), **IDS),
        "events with ids": read(path="log.parquet", **EVENTS, **IDS),
        "nested lines": read(json_lines(nested)),
        "a nested document": read(json.dumps({"version": 2, "plays": nested})),
        "nested by key": read(json.dumps({f"k{at}": record | {"at": at} for at, record in enumerate(nested)})),
        "sessions": read(json_lines(sessions)),
    }
    for shape, cleaned in in_order.items():
        assert attempts_in(cleaned) == expected, shape

    counts = log.groupby(["player", "fen"])["won"].agg(n="size", wins="sum")
    assert Counter(attempts_in(read(counts.to_csv(), label="wins", attempts="n"))) == Counter(expected)
    totals = read(counts.groupby("fen").sum().to_csv(), label="wins", attempts="n")
    assert Counter(attempts_in(totals)) == Counter((fen, -1, won) for fen, _, won in expected)


def test_the_manuals_shapes_are_read_by_their_commands():
    page = (ROOT / "docs/win-rates.md").read_text()
    for name, text in re.findall(r'```\w+ title="([^"]+)"\n(.*?)```', page, re.DOTALL):
        Path(name).write_text(text)
    results = []
    for command in re.findall(r"^    python -m train \S+ (.*)", page, re.MULTILINE):
        given = dict(word.removeprefix("data.").split("=") for word in shlex.split(command))
        given |= {key: value.strip("[]").split(",") for key, value in given.items() if value.startswith("[")}
        defaults = {"seed": 0, "levels": 9, "labels": None, "fen_column": None, "label_column": None}
        data = Data(**defaults | given, max_reject_share=0, target="win_rate")
        log = play_log(clean(data.path, data.columns))
        results.append((len(log.boards), log.players.max() + 1, len(log.won), log.won.sum()))
    assert results == [(2, 2, 3, 2), (2, 2, 2, 1), (2, 2, 8, 2), (2, 2, 3, 2), (2, 2, 3, 2)]


@pytest.mark.parametrize(
    ("header", "cells", "settings", "message"),
    [
        ("won", "Go Fail Complete", {"true_labels": ("Complete",)}, "words 'Complete', 'Fail', 'Go'.*false_labels"),
        ("won", "Go Fail Complete", {}, "words 'Complete', 'Fail', 'Go'"),
        ("won", "level_start Complete", {"true_labels": ("Complete",)}, "such as a start"),
        (
            "won",
            "Fail Complete",
            {"true_labels": ("Complete",), "false_labels": ("Lost",)},
            "no row has the label 'Lost'",
        ),
        ("won", "Fail Complete", {"false_labels": ("Fail",)}, "no label is a word for true"),
        ("won", "0 1 " * 50 + "2", {}, "holds counts.*attempts_column"),
        ("won", "0 1 2", {"true_labels": ("1",)}, "attempts_column"),
        ("won,numAttempts", "0,4 1,2", {}, "'numAttempts' suggests.*attempts_column"),
    ],
)
def test_labels_that_are_not_plainly_wins_and_losses_are_refused(header, cells, settings, message):
    with pytest.raises(DataError, match=message):
        read("\n".join([f"fen,{header}", *(f"{A},{cell}" for cell in cells.split())]), **settings)


def test_other_events_are_left_out_even_without_a_level():
    cleaned = read(f"fen,status,tries\n,Login,0\n{A},Start,1\n{A},Fail,1\n{B},complete,1\n", **EVENTS)
    assert (cleaned.counts["left_out"], cleaned.counts["rejected"], cleaned.counts["undefined"]) == (2, 0, 0)
    assert cleaned.left_out == ["2 rows with other words ('Login', 'Start')"]


def test_counts_are_whole_numbers_with_no_more_wins_than_attempts():
    rows = ["3.0;true", "1.200;6e+02", "0;0", "2;3", "4;0.5", ";1", "2.345;1.000"]
    cleaned = read("\n".join(["fen;n;won", *(f"{A};{row}" for row in rows)]), attempts="n")
    assert cleaned.rows.tallies.tolist() == [[3, 1], [1200, 600]]
    assert [reject.line for reject in cleaned.rejects] == [5, 6, 7, 8]


def test_huge_totals_are_scaled_down_at_their_rate_and_reported_in_full(monkeypatch):
    monkeypatch.setattr("echochess.data.io.logs._MOST_ATTEMPTS", 1000)
    cleaned = read(f"fen,n,won\n{A},8000000000,2000000000\n", attempts="n")
    log = play_log(cleaned)
    assert (len(log.won), log.won.mean()) == (1000, 0.25)
    assert reading_of(cleaned, log).counts["attempts"] == 8_000_000_000
    assert "data.player_column" in reading_of(cleaned, log).findings["Players"]


def test_ids_with_no_level_are_shown_and_an_id_with_two_boards_is_refused():
    Path("boards.csv").write_text(f"level,fen\naB,{A}\nAb,{B}\naB,{A.split()[0]}\n")
    cleaned = read("level,won\naB,1\nAb,0\ngone,1\nwon,level\n0,gone\n1,aB\n", **IDS)
    assert cleaned.rows.levels.tolist() == [0, 1, 0]
    assert cleaned.left_out == ["2 rows with ids that have no level (1 in all, such as 'gone')"]
    with pytest.raises(DataError, match="has no level for its ids, such as 'gone'"):
        read("level,won\ngone,1\n", **IDS)

    key = fingerprint(Columns(**IDS))
    Path("boards.csv").write_text(f"level,fen\naB,{A}\naB,{B}\n")
    assert fingerprint(Columns(**IDS)) != key
    with pytest.raises(DataError, match="the id 'aB' has a second board on line 3"):
        read(**IDS)
    with pytest.raises(ConfigError, match="each need the other"):
        Columns(level_id="level")


def test_audit_reads_events_with_ids(cli):
    Path("boards.csv").write_text(f"level,fen\n1,{A}\n2,{B}\n")
    Path("log.csv").write_text("level,won\n1,Start\n1,Complete\n2,Complete\n3,Fail\n")
    words = ("--true-label", "Complete", "--false-label", "Fail")
    result = cli("audit", "log.csv", *words, "--levels", "boards.csv", "--id-column", "level")
    assert [(row["level"], row["agrees"]) for row in result.rows] == [
        ("1", ""),
        ("1", "True"),
        ("2", "False"),
        ("3", ""),
    ]
    assert "no level has the id '3'" in result.messages


@pytest.mark.parametrize("name", [None, "puzzle.fen"])
def test_a_nested_level_is_built_from_the_fields_beside_its_fen(name):
    puzzle = {"fen": "8/8/2q5/8/8/2R5/8/8", "obstacles": ["c4"], "width": 4}
    Path("flat").write_text(json.dumps([puzzle]))
    Path("nested").write_text(
        json_lines([{"width": 1920, "puzzle": puzzle, "moves": [{"to": "c6"}, {"to": "c3"}]}] * 2)
    )
    (flat,), (nested,) = read_rows("flat"), read_rows("nested", Columns(name, keeps_the_rest=True))
    assert nested.fens == flat.fens * 2
    assert list(nested.others) == ["width", "puzzle.fen", "puzzle.obstacles", "puzzle.width", "moves"]


def test_a_levels_list_of_attempts_becomes_rows_only_where_labels_are_needed():
    plays = [{"player": "a", "won": True}, {"player": "b", "won": False}]
    assert play_log(read(json.dumps([{"fen": A, "plays": plays}]))).players.tolist() == [0, 1]
    assert [rows.fens for rows in read_rows("log")] == [[A]]


def simulated(goes_on, learning=0.0, arranged=slice(None)):
    """A log of 3,000 series of tries, and the share of their first tries that won."""
    random = np.random.default_rng(0)
    rows, firsts = [], []
    for series, chance in enumerate(random.beta(2, 2, 3000)):
        results = [random.random() < chance]
        while len(results) < 20 and random.random() < goes_on[int(results[-1])]:
            results.append(random.random() < chance + learning)
        rows += [(series % 50, won, series // 50) for won in results]
        firsts.append(results[0])
    levels, won, players = (random.permutation(rows) if arranged is None else np.array(rows)[arranged]).T
    return PlayLog(small_boards(50, 0), levels, won.astype(bool), players), np.mean(firsts)


@pytest.mark.parametrize(
    "habit",
    [
        {"goes_on": (1, 0)},
        {"goes_on": (0.5, 0), "arranged": None},
        {"goes_on": (0.9, 0), "arranged": slice(None, None, -1)},
        {"goes_on": (0.9, 0.4)},
        {"goes_on": (0.6, 0.6), "learning": 0.2},
    ],
    ids=["until they win", "shuffled", "newest first", "replays", "learning"],
)
def test_retries_do_not_bias_the_rate(habit):
    log, first_try_rate = simulated(**habit)
    assert abs(log.won.mean() - first_try_rate) > 0.02
    assert log.won[counted_attempts(log)[0]].mean() == first_try_rate


def test_later_tries_count_where_they_go_like_first_ones():
    assert counted_attempts(simulated(goes_on=(0.6, 0.6))[0])[0].all()


@pytest.mark.parametrize(("link", "warnings"), [("", 1), (f"{B},1,a", 0)])
def test_groups_of_players_who_share_no_level_are_warned_of(link, warnings):
    cleaned = read(f"fen,won,player\n{A},1,a\n{A},0,b\n{B},1,c\n{B},0,d\n{link}")
    assert " ".join(reading_of(cleaned, play_log(cleaned)).warnings).count("can't be compared") == warnings
