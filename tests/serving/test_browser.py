"""The game in real Chromium, against a real server."""

import re
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from pathlib import Path

import httpx
import pytest
from playwright.sync_api import expect

from echochess.data.campaign.file import load_campaign
from echochess.game import rules
from echochess.serving.play import scoring
from echochess.serving.play.classic import classic_levels
from tests.serving.browsing import (
    give_up,
    jump_to,
    play,
    serving,
    shortest,
    shows,
    sql,
    square,
    start_endless,
    static_site,
)
from tests.support import grid

pytestmark = pytest.mark.slow

FIRST = classic_levels()[0].fen  # c2c3 takes a rook, and c3d3 d3d4 wins
SQUAD = classic_levels()[11].fen


def win(page, fen, level):
    """Returns the points due, the last grid, and the game as the server then has it."""
    moves = shortest(fen)
    with page.expect_response("**/win") as won:
        play(page, moves)
    shows(page, level=re.compile(rf"^{level + 1}\b"))
    last = rules.replay(grid(fen), moves)[-1]
    points = scoring.capture_points(level, grid(fen), last) + scoring.solve_bonus(level, len(moves))
    return points, last, won.value.json()["game"]


def take_a_rook(page):
    page.goto("/")
    play(page, ["c2c3"])
    shows(page, moves=1, score=50)


def test_a_classic_level_is_won_and_a_name_stays_text(page):
    page.goto("/")
    points, _, _ = win(page, FIRST, 1)
    shows(page, score=points)
    give_up(page)
    page.fill("#name", "<b>x</b>")
    page.keyboard.press("Enter")
    expect(page.locator("#leaderboard .own bdi")).to_have_text("<b>x</b>")
    assert page.locator("#leaderboard b").count() == 0


def test_endless_carries_the_piece_over_and_a_shuffle_clears_the_message(page):
    game, total = start_endless(page), 0
    for level in (1, 2):
        points, last, game = win(page, game["compoundFen"], level)
        total += points
        ((at, piece),) = [(at, cell) for at, cell in enumerate(last) if cell in rules.WHITE_PIECES]
        expect(square(page, "abcdefgh"[at % 8] + str(at // 8 + 1))).to_have_attribute("data-cell", piece)
        shows(page, score=total)
    page.click("#shuffle")
    shows(page, message="Here is another level.")


def test_a_click_selects_a_team_mate_and_offers_to_capture_it(page):
    page.goto("/#shared/8/8/8/8/8/8/8/RN5q")
    expect(page.locator("#message")).to_contain_text("capture a team-mate")
    square(page, "a1").click()
    square(page, "b1").click()
    expect(square(page, "b1")).to_have_class(re.compile("selected"))
    shows(page, moves=0)
    page.click("#message button")
    shows(page, moves=1)
    expect(square(page, "a1")).to_have_attribute("data-cell", ".")


def test_click_touch_keyboard_and_undo(page):
    page.goto("/")
    target = square(page, "c3")
    for move in (lambda: [page.keyboard.press(key) for key in ("ArrowUp", "Enter")], target.click, target.tap):
        expect(square(page, "c2")).to_have_class(re.compile("selected"))
        move()
        shows(page, moves=1)
        page.keyboard.press("u")
        shows(page, moves=0)


def test_only_a_hint_with_a_move_costs_the_bonus(page):
    page.goto("/#shared/8/8/8/8/8/8/8/1Rbq4")
    expect(page.locator("#hint-cost")).to_be_in_viewport()
    for hinted_after, score in ((["b1c1"], "1,000"), ([], "0")):
        play(page, hinted_after)
        shows(page, moves=len(hinted_after))
        page.click("#hint")
        expect(page.locator("#message")).to_contain_text("cost nothing" if hinted_after else "Try b1 to")
        page.reload()
        expect(page.locator("#hint-cost")).to_have_text("costs the score" if hinted_after else "used: no score")
        page.keyboard.press("r")
        shows(page, moves=0)
        play(page, ["b1b2", "b2d2", "d2d1", "d1c1"])
        expect(page.locator("#ending-score")).to_have_text(re.compile(f"^{score} points"))
        page.click("#again")
        expect(page.locator("#ending")).to_be_hidden()


def test_captures_that_were_taken_back_do_not_count(page):
    jump_to(page, 12)
    play(page, shortest(SQUAD)[:3])
    shows(page, moves=3, score=re.compile("^[1-9]"))
    page.click("#retry")
    shows(page, score=0)
    page.reload()
    shows(page, level=12, score=0)
    give_up(page)
    expect(page.locator("#ending-score")).to_have_text("0 points")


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


@pytest.mark.parametrize(("level", "by"), [(6, "tap"), (6, "drag"), (12, "tap")])
def test_no_move_is_lost_to_latency(page, level, by):
    moves = shortest(classic_levels()[level - 1].fen)[:6]
    jump_to(page, level)
    held = []
    page.route("**/board", lambda route: held.append(route), times=1)  # until every move has been made
    for move in moves:
        if by == "drag":
            square(page, move[:2]).drag_to(square(page, move[2:]))
        else:
            for name in [move[2:]] if level == 6 else [move[:2], move[2:]]:
                square(page, name).tap()
    shows(page, moves=0)
    expect(square(page, moves[-1][2:])).to_have_attribute("data-waiting", "")
    with page.expect_request(lambda request: request.post_data_json["moves"] == moves):
        held[0].continue_()
    shows(page, moves=6)
    expect(page.locator("[data-waiting]")).to_have_count(0)


def test_a_squads_piece_stays_selected_and_a_wrong_click_is_explained(page):
    page.goto("/#shared/XXXXXXXX/XXXXXXXX/XXXXXXXX/XXXXXXXX/XXXXXXXX/x1qXXXXX/3XXXXX/R1NXXXXX")
    for name, message in [
        ("a2", "Pick a white"),
        ("a1", ""),
        ("b2", "Not to b2: a rook slides"),
        ("a3", "No piece can"),
    ]:
        square(page, name).click()
        shows(page, message=re.compile(f"^{message}"), moves=0)
    for name in ("a2", "b2"):
        square(page, name).click()
    shows(page, moves=2)
    expect(square(page, "b2")).to_have_class(re.compile("selected"))


def test_a_small_board_fills_the_stage_from_its_middle(page):
    for level in (1, 4):  # 3×3 and 6×3
        jump_to(page, level)
        board, first, last = (
            page.locator(part).bounding_box() for part in ("#board", "#board > :first-child", "#board > :last-child")
        )
        for start, size in (("x", "width"), ("y", "height")):
            assert first[start] + last[start] + last[size] == pytest.approx(2 * board[start] + board[size], abs=2)
        assert first["x"] - board["x"] < 10


def test_classic_marks_solved_levels_and_its_last_level_alone_is_no_finish(page):
    jump_to(page, 15)
    play(page, shortest(classic_levels()[14].fen))
    shows(page, ending_title="That was the last level", again="Play level 1")
    expect(page.locator("#message")).not_to_contain_text("finishing")
    page.fill("#name", "Zoë")
    page.click("#save")
    shows(page, rank=re.compile("^Saved"))
    page.click("#picker [value='3']")
    shows(page, level=3)
    win(page, classic_levels()[2].fen, 3)
    page.reload()
    expect(page.locator("#picker .solved")).to_have_text([re.compile("^3"), re.compile("^15")])
    give_up(page)
    expect(page.locator("#name")).to_have_value("Zoë")
    page.click("#again")
    page.click("#agree")
    shows(page, level=4, score=0)


def test_a_campaign_is_played_in_place_of_classic(page, tmp_path, cli):
    cli("campaign", "--count", 2)
    levels = load_campaign("campaign.json").levels
    with serving(tmp_path, "--campaign", "campaign.json") as address:
        page.goto(address)
        expect(page.locator("#picker h3")).to_have_text(["Rooks and bishops", "Knights"])
        win(page, levels[0].compound_fen, 1)
        expect(page.locator("#message")).to_contain_text("Next: Knights.")
        play(page, levels[1].moves)
        shows(page, ending_title="You finished Echo Chess!", message=re.compile("for finishing"))


def test_a_low_score_gets_a_rank_on_a_fresh_list_and_is_saved_once(page, site):
    take_a_rook(page)
    for number in range(12):
        sql(site, "INSERT INTO scores VALUES (?, 'classic', 'rival', 99999, 1)", number)
    give_up(page)
    expect(page.locator("#leaderboard bdi")).to_have_text(["rival"] * 10)
    page.fill("#name", "\u3164")
    page.click("#save")
    expect(page.locator("#message")).to_contain_text("visible")
    page.fill("#name", "low")
    page.route("**/score", lambda route: route.abort(), times=1)
    again = page.locator("#again").bounding_box()
    page.dblclick("#save")
    shows(page, rank=re.compile(r"^Saved. You are 1[3-9]th"))
    page.unroute("**/score")
    expect(page.locator("#message")).not_to_contain_text("already")
    assert page.locator("#again").bounding_box()["y"] == pytest.approx(again["y"], abs=15)
    sql(site, "DELETE FROM scores WHERE name = 'rival'")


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


def test_a_request_can_be_tried_in_the_api_documentation(page):
    page.goto("/docs")
    page.click("[data-path='/solve']")
    page.click("button.execute")
    expect(page.locator(".live-responses-table")).to_contain_text('"status": "solvable"')


@pytest.mark.parametrize(("width", "height"), [(320, 568), (568, 320), (844, 390)])
def test_a_phone_shows_the_whole_board_and_nothing_overlaps(page, site, width, height):
    page.set_viewport_size({"width": width, "height": height})
    game = start_endless(page)
    sql(site, "UPDATE games SET state = json_set(state, '$.score', 1234567, '$.number', 28) WHERE id = ?", game["id"])
    page.reload()
    shows(page, score=1234567)
    for part in ("#board", "#play section .figures", "#in-play .controls"):
        expect(page.locator(part)).to_be_in_viewport(ratio=1)
    for row in (".figures > :visible", "#play .controls > :visible"):
        boxes = [item.bounding_box() for item in page.locator(row).all()]
        assert all(one["x"] + one["width"] + 4 < other["x"] or one["y"] < other["y"] for one, other in pairwise(boxes))
    assert page.evaluate("document.documentElement.scrollWidth") <= width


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


def test_a_studios_page_can_call_the_service_and_the_call_is_logged(page, tmp_path):
    call = """(url) => fetch(url, { method: "POST", headers: { "Content-Type": "application/json" }, body: "{}" })
        .then((response) => response.json(), () => "blocked")"""
    with (
        static_site(tmp_path) as studio,
        static_site(tmp_path) as stranger,
        Path("log").open("w") as log,
        serving(tmp_path, "--cors-origin", f"{studio}/", "--access-log", stdout=log) as address,
    ):
        page.goto(studio)
        assert page.evaluate(call, f"{address}/solve") == {"detail": "body.fens: Field required"}
        page.goto(stranger)
        assert page.evaluate(call, f"{address}/solve") == "blocked"
    assert '"POST /solve HTTP/1.1" 422' in Path("log").read_text()
