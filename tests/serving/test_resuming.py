"""No game is lost to a reload, another tab, a slow network or a killed server. These run in real Chromium."""

import re
import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from playwright.sync_api import expect

from echochess.serving.play import scoring
from echochess.serving.play.classic import classic_levels
from tests.serving.browsing import (
    FIRST,
    SQUAD,
    give_up,
    holding,
    jump_to,
    play,
    serving,
    shortest,
    shows,
    sql,
    square,
    start_endless,
    take_a_rook,
    win,
)
from tests.support import grid

pytestmark = pytest.mark.slow


def test_a_reload_back_and_a_change_of_mode_all_resume_the_game(page):
    take_a_rook(page)
    page.reload()
    shows(page, moves=1, score=50)
    first_move = shortest(start_endless(page)["compoundFen"])[0]
    shows(page, moves=0)
    page.go_back()
    shows(page, moves=1, score=50, fewest=3)
    page.go_forward()
    expect(square(page, first_move[:2])).to_have_class(re.compile("selected"))
    page.click("nav [href='#classic']")
    shows(page, fewest=3)
    page.click("#undo")
    shows(page, moves=0)
    play(page, ["c2c3"])
    give_up(page)
    page.reload()
    expect(page.locator("#ending-score")).to_have_text("50 points")
    expect(page.locator("#save")).to_be_visible()


def test_a_score_is_never_dropped_without_asking(page):
    take_a_rook(page)
    page.click("#picker [value='1']")
    for button in ("#picker [value='2']", "#give-up"):
        page.click(button)
        page.click("#cancel")
    shows(page, level=1, moves=1, score=50)
    give_up(page)
    page.click("#again")
    shows(page, question="Your 50 points will be lost.")
    page.click("#agree")
    shows(page, moves=0, score=0)


def test_a_second_tab_asks_before_it_drops_the_first_ones_score(page):
    page.goto("/")
    shows(page, fewest=3)
    take_a_rook(page.context.new_page())
    page.click("#picker [value='5']")
    shows(page, question=re.compile("^Your 50 points"))


@pytest.mark.parametrize("stale_action", ["move", "undo", "hint", "give-up", "coming back"])
def test_an_older_tab_never_overwrites_newer_progress(page, stale_action):
    moves = shortest(SQUAD)
    jump_to(page, 12)
    play(page, moves[:1])
    shows(page, moves=1)
    newer = page.context.new_page()
    newer.goto("/")
    shows(newer, moves=1)
    play(newer, moves[1:6])
    shows(newer, moves=6)
    score = newer.text_content("#score")

    if stale_action == "move":
        play(page, moves[1:2])
    elif stale_action == "coming back":
        page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
    else:
        page.click(f"#{stale_action}")
    shows(page, message=re.compile("another tab"), moves=6, score=score, hint_cost="costs the bonus")
    newer.reload()
    shows(newer, moves=6, score=score)


def test_a_window_follows_a_game_that_another_one_begins(page):
    jump_to(page, 2)
    jump_to(page.context.new_page(), 5)
    shows(page, level=5, message=re.compile("another tab"))


def test_undo_and_waiting_moves_outlast_a_slow_connection_and_a_change_of_mode(page):
    moves = shortest(classic_levels()[5].fen)[:6]
    jump_to(page, 6)
    slow = {"offline": False, "latency": 300, "downloadThroughput": -1, "uploadThroughput": -1}
    network = page.context.new_cdp_session(page)
    network.send("Network.enable")
    network.send("Network.emulateNetworkConditions", slow)
    square(page, moves[0][2:]).tap()
    page.keyboard.press("u")
    for move in moves:
        square(page, move[2:]).tap()
    page.click("nav [href='#endless']")
    expect(page.locator("#intro")).to_be_visible(timeout=20_000)
    page.click("nav [href='#classic']")
    shows(page, moves=6)


def test_moves_that_wait_for_a_slow_server_count_after_a_change_of_mode(page):
    jump_to(page, 6)
    page.evaluate("""() => {
        const ask = window.fetch;
        const pause = () => new Promise((resume) => setTimeout(resume, 1200));
        window.fetch = async (url, options) => {
            if (`${url}`.endsWith("/board")) await pause();
            return ask(url, options);
        };
    }""")
    for move in shortest(classic_levels()[5].fen)[:3]:
        square(page, move[2:]).tap()
    page.click("nav [href='#endless']")
    expect(page.locator("#intro")).to_be_visible(timeout=20_000)
    page.click("nav [href='#classic']")
    shows(page, moves=3)


def test_an_open_question_drops_no_points_that_another_tab_has_won_since(page):
    take_a_rook(page)
    page.click("#picker [value='5']")
    shows(page, question=re.compile("^Your 50 points"))
    other = page.context.new_page()
    other.goto("/")
    shows(other, moves=1)
    play(other, ["c3d3"])
    shows(other, moves=2)
    play(other, ["d3d4"])
    shows(other, level=2)
    page.click("#agree")
    shows(page, question=re.compile("^You have played on in another tab"), level=2)


@pytest.mark.parametrize(("level", "by"), [(6, "tap"), (6, "drag"), (12, "tap")])
def test_no_move_is_lost_to_latency(page, level, by):
    moves = shortest(classic_levels()[level - 1].fen)[:6]
    jump_to(page, level)
    with holding(page, "**/board") as release:
        for move in moves:
            if by == "drag":
                square(page, move[:2]).drag_to(square(page, move[2:]))
            else:
                for name in [move[2:]] if level == 6 else [move[:2], move[2:]]:
                    square(page, name).tap()
        shows(page, moves=0)
        expect(square(page, moves[-1][2:])).to_have_attribute("data-waiting", "")
        with page.expect_request(lambda request: request.post_data_json["moves"] == moves):
            release()
    shows(page, moves=6)
    expect(page.locator("[data-waiting]")).to_have_count(0)


@pytest.mark.parametrize("reaches_the_server", [False, True])
def test_a_win_whose_request_is_dropped_still_counts_once(page, reaches_the_server):
    page.route("**/leaderboard/*", lambda route: route.abort())
    page.route("**/win", lambda route: (reaches_the_server and route.fetch(), route.abort()), times=1)
    page.goto("/")
    expect(page.locator("#leaderboard-note")).to_contain_text("can't be loaded")
    play(page, shortest(FIRST))
    shows(page, level=2, score=scoring.capture_points(1, grid(FIRST), "") + scoring.solve_bonus(1, 3))


def test_time_runs_out_while_the_network_is_down(page, site):
    _, _, game = win(page, start_endless(page)["compoundFen"], 1)
    sql(site, "UPDATE games SET state = json_set(state, '$.deadline', ?) WHERE id = ?", time.time() + 2.5, game["id"])
    page.reload()
    shows(page, time=re.compile("^[1-3]$"))
    page.context.set_offline(True)
    expect(page.locator("#message")).to_contain_text("Trying again")
    shows(page, time=0)
    page.context.set_offline(False)
    expect(page.locator("#ending-title")).to_have_text("Time is up")
    expect(page.locator("#save")).to_be_visible()


def test_a_game_outlives_a_killed_server_and_goes_on_with_two_workers(page, tmp_path, cli):
    with serving(tmp_path) as address:
        page.goto(address)
        play(page, ["c2c3"])
        shows(page, moves=1)
    play(page, ["c3d3"])
    expect(page.locator("#message")).to_contain_text("Trying again")

    with serving(tmp_path, "--workers", 2, port=address.rpartition(":")[2]):
        expect(page.locator("#moves")).to_have_text("2", timeout=60_000)  # the move that was made meanwhile
        play(page, ["d3d4"])
        shows(page, level=2)

        game = httpx.post(f"{address}/games", json={"mode": "endless"}).json()
        claim = {"levelId": game["levelId"], "moves": shortest(game["compoundFen"])}

        def status_of(body):
            return httpx.post(f"{address}/games/{game['id']}/win", json=body, timeout=60).status_code

        assert [status_of(claim | change) for change in ({"moves": ["a1a2"]}, {"score": 10**6})] == [422, 422]
        with ThreadPoolExecutor(6) as pool:
            assert sorted(pool.map(status_of, [claim] * 6)) == [200, *[409] * 5]
            list(pool.map(httpx.get, [f"{address}/daily"] * 60))
            for scrape in pool.map(httpx.get, [f"{address}/metrics"] * 12):  # whichever worker answers
                assert 'echochess_requests_total{method="GET",route="/daily",status="200"} 60.0' in scrape.text
    assert {"compoundFen": game["compoundFen"], "solvability": "True", "source": "win"} in cli("export-labels").rows
