"""The game in real Chromium, against a real `echochess serve`."""

import re
import shutil
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import pairwise
from types import SimpleNamespace

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright

from echochess.game import rules
from echochess.serving.play import scoring
from echochess.serving.play.classic import classic_levels
from tests.serving.browsing import give_up, jump_to, play, serving, shortest, shows, square, start_endless
from tests.support import grid

pytestmark = pytest.mark.slow

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
FIRST = classic_levels()[0].fen  # c2c3 takes a rook, and c3d3 d3d4 wins
SQUAD = classic_levels()[11].fen


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    if not CHROMIUM:
        pytest.skip("no Chromium on PATH")
    folder = tmp_path_factory.mktemp("game")
    with serving(folder) as address, sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-quic"])
        yield SimpleNamespace(chromium=chromium, address=address, database=folder / "echochess.db")


@pytest.fixture
def page(site):
    page = site.chromium.new_page(base_url=site.address, viewport={"width": 375, "height": 720}, has_touch=True)
    problems = []
    page.on("pageerror", problems.append)
    page.on("request", lambda request: request.url.startswith("http://127.0.0.1:") or problems.append(request.url))
    yield page
    page.close()
    assert problems == []


def sql(site, statement, *values):
    with closing(sqlite3.connect(site.database)) as connection, connection:
        connection.execute(statement, values)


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


def test_a_second_tab_asks_before_it_drops_the_first_ones_score(site):
    with closing(site.chromium.new_context(base_url=site.address)) as context:
        stale = context.new_page()
        stale.goto("/")
        shows(stale, fewest=3)
        take_a_rook(context.new_page())
        stale.click("#picker [value='5']")
        shows(stale, question=re.compile("^Your 50 points"))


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
    shows(page, rank=re.compile(r"^Saved. You are 1[34]th"))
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


def test_the_daily(page, site):
    others = httpx.post(f"{site.address}/games", json={"mode": "daily"}).json()
    page.goto("/#daily")
    shows(page, fewest=others["fewestMoves"])
    play(page, shortest(others["compoundFen"]))
    expect(page.locator("#ending-score")).to_contain_text("1,000 points")
    page.fill("#name", "early")
    page.click("#save")
    expect(page.locator("#leaderboard bdi")).to_have_text("early")


def test_a_level_is_made_by_hand_and_played_from_its_link(page, site):
    page.goto("/#inspector")
    page.select_option("#shape", "quad")
    page.click("#clear")
    shows(page, **{"inspector-error": re.compile("No white piece")})
    for tool, name in (("R", "b2"), ("q", "d2")):
        page.click(f"#palette [value={tool}]")
        square(page, name, "#inspected").click()
    shows(page, verdict=re.compile(r"^Solvable in 1 move, and no fewer\. 1 solution\. Difficulty: 0\.0 bits"))
    page.click("#palette [value=x]")
    square(page, "c2", "#inspected").click()
    shows(page, verdict=re.compile("^Solvable in 3 moves"))

    with closing(site.chromium.new_page()) as friend:
        friend.goto(page.input_value("#link"))
        shows(friend, fewest=3)
        play(friend, ["b2b3", "b3d3", "d3d2"])
        expect(friend.locator("#ending-score")).to_contain_text("1,000 points")
    page.click("#design .primary")
    shows(page, verdict=re.compile(r"1 solution\. Difficulty: (8\.\d|9\.0) bits"))


def test_the_inspector_explains_a_level_and_forgets_it_for_a_malformed_one(page, bundle):
    page.goto("/#inspector")
    expect(page.locator("#verdict")).to_contain_text("15 moves")
    expect(page.locator("#votes .influences")).to_have_count(len(bundle.manifest.members))
    expect(page.locator("#votes .influences").first).to_contain_text(" = ")
    page.click("#forward")
    shows(page, step="Move 1 of 15")
    page.fill("#fen", "8/8/8/8/8/8/8/Bq6")
    shows(page, reason=re.compile("other colour"), prediction=re.compile("^Rejected by the pre-filter"))
    page.fill("#fen", "8/8/Kq")
    for _ in range(2):
        expect(page.locator("#inspector-error")).to_contain_text("8 ranks")
        shows(page, verdict="", votes="")
        expect(page.locator("#inspected .piece")).to_have_count(0)
        expect(page.locator("#fen")).to_have_value("8/8/Kq")
        page.reload()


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
    for part in ("#board", ".figures", "#play .controls"):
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
        expect(page.locator("#message")).to_contain_text("Connected again", timeout=60_000)
        shows(page, moves=1, score=50)
        play(page, ["c3d3", "d3d4"])
        shows(page, level=2)

        game = httpx.post(f"{address}/games", json={"mode": "endless"}).json()
        claim = {"levelId": game["levelId"], "moves": shortest(game["compoundFen"])}

        def status_of(body):
            return httpx.post(f"{address}/games/{game['id']}/win", json=body, timeout=60).status_code

        assert [status_of(claim | change) for change in ({"moves": ["a1a2"]}, {"score": 10**6})] == [422, 422]
        with ThreadPoolExecutor(6) as pool:
            assert sorted(pool.map(status_of, [claim] * 6)) == [200, *[409] * 5]
    assert {"compoundFen": game["compoundFen"], "solvability": "True", "source": "win"} in cli("export-labels").rows
