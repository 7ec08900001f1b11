"""What the server has not confirmed is kept in the browser, and sent again. These run in real Chromium."""

import json
import random
import re
import time
from contextlib import contextmanager

import httpx
import pytest
from playwright.sync_api import expect

from echochess.game import rules
from echochess.serving.play.classic import classic_levels
from tests.serving.browsing import (
    FIRST,
    give_up,
    holding,
    jump_to,
    play,
    shortest,
    shows,
    square,
    start_endless,
    take_a_rook,
)
from tests.support import grid

pytestmark = pytest.mark.slow


ROOMY = "7p/8/8/8/8/8/8/K7"  # a king, with a long walk to its pawn
QUICK_RETRIES = """
    const later = setTimeout;
    window.setTimeout = (action, wait) => later(action, wait < 5000 ? wait / 50 : wait);
"""
NO_WINS = """
    const pass = fetch;
    window.fetch = (url, options) => (url.endsWith("/win") ? Promise.reject(new TypeError()) : pass(url, options));
"""
# Each request for a game is passed on, delayed, cut off before or after it reaches the server, or refused.
BAD_NETWORK = """
    const pass = fetch;
    const faults = %s;
    window.fetch = async (url, options) => {
        if (!`${url}`.startsWith("games/") || sessionStorage.isMended) return pass(url, options);
        sessionStorage.requests = Number(sessionStorage.requests ?? 0) + 1;
        const fault = faults[sessionStorage.requests %% faults.length];
        if (fault === "delay") await new Promise((resume) => setTimeout(resume, 4000));
        if (fault === "refuse") return new Response("{}", { status: 503 });
        if (fault === "lose the answer") await pass(url, options);
        if (fault === "cut" || fault === "lose the answer") throw new TypeError("cut off");
        return pass(url, options);
    };
"""


@pytest.fixture(autouse=True)
def _quick_retries(page):
    page.context.add_init_script(QUICK_RETRIES)


@contextmanager
def cut_off(page, url="**/games/**"):
    page.route(url, lambda route: route.abort())
    yield
    page.unroute(url)


def lose_an_answer(page, url):
    page.route(url, lambda route: (route.fetch(), route.abort()), times=1)


def stored_game(page, site, key):
    game_id = page.evaluate("(key) => localStorage.getItem(`echochess.${key}`)", key)
    return httpx.get(f"{site.address}/games/{game_id}").json()


def all_is_sent(page):
    page.wait_for_function("() => localStorage.getItem('echochess.outbox') === '{}'")


def change_mode(page, address):
    page.evaluate(
        "(address) => new Promise((done) => { onhashchange = () => done(); location.hash = address; })", address
    )


@pytest.mark.parametrize("seed", range(3))
def test_the_server_gets_each_move_once_whatever_the_network_does(page, site, seed):
    chance = random.Random(seed)
    faults = chance.choices(["none", "delay", "cut", "lose the answer", "refuse"], [4, 2, 1, 1, 1], k=97)
    page.add_init_script(BAD_NETWORK % json.dumps(faults))
    modes = {"classic": classic_levels()[11].fen, f"shared/{ROOMY}": f"{ROOMY} w - - 0 1"}  # a squad, and a lone king
    taken = {address: [] for address in modes}
    jump_to(page, 12)
    address = "classic"

    for _ in range(50):
        expect(page.locator("#give-up")).to_be_enabled()  # there is a game on the screen
        moves = taken[address]
        position = rules.replay(grid(modes[address]), moves)[-1]
        choices = [move for move in rules.legal_moves(position) if not rules.is_cleared(rules.play(position, move))]
        choices = [move for move in choices if position[rules.squares_of(move)[1]] not in rules.WHITE_PIECES]
        (action,) = chance.choices(["move", "undo", "reload", "change mode"], [12, 4, 1, 2])
        if action == "move" and choices:
            moves.append(chance.choice(choices))
            for name in (moves[-1][:2], moves[-1][2:]):
                square(page, name).dispatch_event("click")
        elif action == "undo" and moves:
            moves.pop()
            page.keyboard.press("u")
        elif action == "reload":
            page.reload()
        elif action == "change mode":
            (address,) = modes.keys() - {address}
            change_mode(page, address)

    all_is_sent(page)
    shows(page, moves=len(taken[address]))
    assert {address: stored_game(page, site, address.replace("/", ".", 1))["moves"] for address in modes} == taken
    assert all(taken.values())


@pytest.mark.parametrize("reloads", [False, True])
def test_a_winning_tap_outlasts_a_stopped_server_and_a_change_of_mode(page, site, reloads):
    page.goto("/#shared/8/8/8/8/8/8/8/Kq6")
    shows(page, fewest=1)
    with cut_off(page):
        square(page, "b1").tap()
        shows(page, message=re.compile("Trying again"))
        change_mode(page, "endless")
        expect(page.locator("#intro")).to_be_visible()
        if reloads:
            page.reload()
    all_is_sent(page)
    page.go_back()
    shows(page, ending_title="Solved!", moves=1)


def test_undo_shuffle_giving_up_and_a_name_wait_for_the_connection(page, site):
    level_id = start_endless(page)["levelId"]
    with cut_off(page):
        page.click("#shuffle")
        change_mode(page, "inspector")
    all_is_sent(page)
    assert stored_game(page, site, "endless")["levelId"] != level_id

    take_a_rook(page)
    with cut_off(page):
        page.click("#undo")
        square(page, "c3").tap()
        page.click("#give-up")
        page.click("#agree")
    shows(page, ending_score="50 points")
    with cut_off(page):
        page.fill("#name", "patient")
        page.click("#save")
        change_mode(page, "inspector")
    all_is_sent(page)
    assert stored_game(page, site, "classic")["signed"]


def test_a_shuffle_whose_answer_is_lost_is_done_once(page, site):
    start_endless(page)
    answers = []
    lose_an_answer(page, "**/shuffle")
    page.on("response", lambda response: response.url.endswith("/shuffle") and answers.append(response.status))
    page.click("#shuffle")
    all_is_sent(page)
    assert answers == [409]
    shows(page, message="")


def test_a_hint_is_shown_though_its_answer_is_lost_or_the_player_has_left(page):
    take_a_rook(page)
    lose_an_answer(page, "**/hint")
    page.click("#hint")
    shows(page, message=re.compile("^Try c3 to d3"))
    with page.expect_response("**/hint"), holding(page, "**/hint"):
        with page.expect_request("**/hint"):
            page.click("#hint")
        change_mode(page, "endless")
    page.go_back()
    expect(page.locator("#board .marked")).to_have_count(2)


def test_a_move_that_is_refused_while_the_player_is_away_is_reported_on_return(page, site):
    game = start_endless(page)
    with cut_off(page):
        square(page, shortest(game["compoundFen"])[0][:2]).drag_to(square(page, shortest(game["compoundFen"])[0][2:]))
        change_mode(page, "inspector")
        site.ahead += 101
    page.go_back()
    shows(page, ending_title="Time is up", message="Your move was not made: time is up.")


@pytest.mark.parametrize("has_an_outbox", [True, False])
def test_a_tab_claims_the_win_that_a_closed_one_left(page, has_an_outbox):
    page.goto("/")
    shows(page, fewest=3)
    other = page.context.new_page()
    other.add_init_script(NO_WINS)  # a route would let a retry through as the tab closes
    other.goto("/")
    shows(other, fewest=3)
    play(other, shortest(FIRST))
    shows(other, moves=3, message=re.compile("Trying again"))
    other.close()
    if not has_an_outbox:  # as an earlier release left it
        page.evaluate("localStorage.removeItem('echochess.outbox')")
    square(page, "c3").tap()
    shows(page, level=2, message=re.compile("^Solved"))


def test_the_second_name_for_a_game_is_told_the_first(page):
    take_a_rook(page)
    give_up(page)
    other = page.context.new_page()
    other.goto("/")
    lose_an_answer(other, "**/score")
    for tab, name in ((other, "Ann"), (page, "Bob")):
        tab.fill("#name", name)
        tab.click("#save")
        shows(tab, rank=re.compile("^Saved"))
    shows(other, message="")
    shows(page, message="That name was not saved: this game is already on the leaderboard, as “Ann”.")


def test_the_clock_runs_while_a_device_sleeps(page):
    now = time.time()
    page.clock.set_fixed_time(now)  # this moves the wall clock alone
    start_endless(page)
    page.clock.set_fixed_time(now + 93)
    shows(page, time=7)


def test_a_game_can_be_played_when_the_storage_has_filled_up(page):
    take_a_rook(page)
    page.evaluate("() => { Storage.prototype.setItem = () => { throw new Error('full'); }; }")
    play(page, ["c3d3", "d3d4"])
    shows(page, level=2)


def test_a_double_click_on_give_up_asks_once(page):
    take_a_rook(page)
    page.evaluate(
        "() => { window.asked = 0; HTMLDialogElement.prototype.showModal = function () { asked++; this.show(); }; }"
    )
    with holding(page, "**/campaign"):
        page.dblclick("#give-up")
    page.click("#cancel")
    play(page, ["c3d3"])
    shows(page, moves=2)
    assert page.evaluate("asked") == 1
