"""A player's progress outlasts a change of campaign, and an edit to one."""

import json
import re
import sqlite3
from contextlib import closing
from pathlib import Path

import httpx
import pytest
from fastapi.testclient import TestClient
from playwright.sync_api import expect

from echochess.puzzles.campaign.file import load_campaign
from echochess.serving.app import create_app
from echochess.serving.play.classic import classic_levels
from tests.serving.browsing import FIRST, give_up, in_a_thread, play, shortest, shows, win
from tests.support import ROOT

FILE = Path("echochess.db")
RELEASED = ROOT / "tests/serving/campaign_1.json"  # a6ed96b wrote it, and database_3.sql from play on it
LEVELS = json.loads(RELEASED.read_text())["levels"]
ADDED = {"compoundFen": "8/8/8/8/8/8/8/Kq6", "moves": ["a1b1"]}


def app_of(levels, **options):
    Path("campaign.json").write_text(json.dumps({"levels": levels}))
    return create_app(None, FILE, campaign=load_campaign("campaign.json") if levels else None, **options)


def win_levels(page, levels):
    for number, level in enumerate(levels, start=1):
        win(page, level["compoundFen"], number)


def has_marks(page, *levels):
    expect(page.locator("#picker .solved")).to_have_text([re.compile(rf"^{level}\d+ move") for level in levels])


def test_each_campaign_keeps_its_own_progress_in_a_tab_that_stayed_open(page):
    with in_a_thread(app_of([])) as address:
        page.goto(address)
        win(page, FIRST, 1)
    port = int(address.rpartition(":")[2])

    with in_a_thread(app_of(LEVELS), port):
        play(page, shortest(classic_levels()[1].fen)[:1])
        shows(page, level=1, chapter=re.compile(LEVELS[0]["chapter"]))
        win_levels(page, LEVELS[:3])
        page.reload()
        shows(page, level=4)
        has_marks(page, 1, 2, 3)

    with in_a_thread(app_of([]), port):
        page.reload()
        shows(page, level=2)
        has_marks(page, 1)


def test_marks_game_and_scores_follow_their_levels_when_one_is_added(page):
    with in_a_thread(app_of(LEVELS)) as address:
        page.goto(address)
        win_levels(page, LEVELS[:1])
        give_up(page)
        page.fill("#name", "tester")
        page.click("#save")
        shows(page, rank=re.compile("^Saved"))
        page.click("#picker [value='1']")
        shows(page, level=1, score=0)
        win_levels(page, LEVELS[:3])

    with in_a_thread(app_of([LEVELS[0], ADDED, *LEVELS[1:]]), int(address.rpartition(":")[2])):
        page.reload()
        shows(page, level=5)
        has_marks(page, 1, 3, 4)
        expect(page.locator("#leaderboard bdi")).to_have_text(["tester"])


@pytest.mark.parametrize("gives_up_after_the_edit", [False, True])
def test_a_tab_that_stayed_open_through_an_edit_marks_the_right_levels(page, gives_up_after_the_edit):
    with in_a_thread(app_of(LEVELS)) as address:
        page.goto(address)
        win_levels(page, LEVELS[:2])
        page.click("#give-up")
        expect(page.locator("#agree")).to_be_visible()
        if not gives_up_after_the_edit:
            page.click("#agree")
            expect(page.locator("#save")).to_be_visible()

    with in_a_thread(app_of([ADDED, *LEVELS]), int(address.rpartition(":")[2])):
        if gives_up_after_the_edit:
            page.click("#agree")
        page.fill("#name", "tester")
        page.click("#save")
        shows(page, rank=re.compile("^Saved"), again="Play level 4")
        page.reload()
        has_marks(page, 2, 3)


def test_a_finished_campaign_says_when_it_has_grown(page):
    with in_a_thread(app_of([ADDED])) as address:
        page.goto(address)
        play(page, ADDED["moves"])
        shows(page, ending_title="You finished Campaign!")
    with in_a_thread(app_of([ADDED, LEVELS[0]]), int(address.rpartition(":")[2])):
        page.reload()
        shows(page, ending_title="More levels have been added", again="Play level 2")


@pytest.mark.parametrize("place", [0, 1, len(LEVELS)])
def test_a_level_added_by_hand_gets_its_fewest_moves_and_the_chapter_around_it(place):
    roundabout = ADDED | {"moves": ["a1a2", "a2b2", "b2b1"]}
    levels = TestClient(app_of([*LEVELS[:place], roundabout, *LEVELS[place:]])).get("/campaign").json()["levels"]
    assert (levels[place]["fewestMoves"], levels[place]["chapter"]) == (1, LEVELS[max(place - 1, 0)]["chapter"])


def test_what_a_browser_and_a_database_hold_from_the_last_release_carries_over(page):
    """3f11d3d wrote both files, from play in Classic and on a Daily."""
    with closing(sqlite3.connect(FILE)) as released:
        released.executescript((ROOT / "tests/serving/database_4.sql").read_text())
        (saved_at,) = released.execute("SELECT max(changed) FROM games").fetchone()
    storage = json.loads((ROOT / "tests/serving/browser_4.json").read_text())

    with in_a_thread(app_of([], clock=lambda: saved_at)) as address:
        page.goto(f"{address}/healthz")
        page.evaluate("(storage) => { Object.assign(localStorage, storage); }", storage)
        page.goto(address)
        shows(page, level=2, moves=1)
        has_marks(page, 1)
        play(page, shortest(classic_levels()[1].fen)[1:])
        has_marks(page, 1, 2)

        page.click("nav [href='#daily']")
        shows(page, streak=1, rank="Saved. You are 1st on the leaderboard.")
        expect(page.locator("#leaderboard .own bdi")).to_have_text("Ann")
        game_id = storage["echochess.daily.2031-01-06"]
        assert "as “Ann”" in httpx.post(f"{address}/games/{game_id}/score", json={"name": "Bob"}).json()["detail"]


@pytest.mark.parametrize(("levels", "level"), [(LEVELS, 3), ([ADDED, *LEVELS], 4), ([*LEVELS, ADDED], 3)])
def test_a_version_3_database_keeps_its_campaigns_game_and_score(levels, level):
    with closing(sqlite3.connect(FILE)) as released:
        released.executescript((ROOT / "tests/serving/database_3.sql").read_text())
        game_id, state, saved_at = released.execute(
            "SELECT id, state, changed FROM games ORDER BY changed DESC"
        ).fetchone()
    client = TestClient(app_of(levels, clock=lambda: saved_at))

    campaign = client.get("/campaign").json()
    old_id = json.loads(state)["campaign_id"]
    assert campaign["id"] == old_id  # a browser keeps its game and its marks under this
    assert campaign["editions"][old_id][2] == level
    assert client.get(f"/games/{game_id}").json()["level"] == level
    assert [place["name"] for place in client.get("/leaderboard/classic").json()] == ["tester"]


def test_a_campaign_of_other_levels_has_a_leaderboard_of_its_own():
    first = TestClient(app_of(LEVELS)).get("/campaign").json()["id"]
    assert TestClient(app_of([ADDED])).get("/campaign").json()["id"] != first
