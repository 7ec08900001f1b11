"""The game in real Chromium, against a real server."""

import re
from itertools import pairwise
from pathlib import Path

import pytest
from playwright.sync_api import expect

from echochess.game import rules
from echochess.puzzles.campaign.file import load_campaign
from echochess.serving.play.classic import classic_levels
from tests.serving.browsing import (
    FIRST,
    SQUAD,
    give_up,
    in_both_browsers,
    jump_to,
    play,
    serving,
    shortest,
    shows,
    sql,
    square,
    start_endless,
    static_site,
    take_a_rook,
    win,
)

pytestmark = pytest.mark.slow


@in_both_browsers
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


@in_both_browsers
def test_click_touch_keyboard_and_undo(page):
    page.goto("/")
    target = square(page, "c3")
    moves = [lambda: [page.keyboard.press(key) for key in ("ArrowUp", "Enter")], target.click, target.tap]
    for move in moves if page.context.browser.browser_type.name == "chromium" else moves[:2]:  # only it can be tapped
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
        shows(page, chapter="Rooks and bishops, level 1 of 1", lessons=re.compile("A bishop slides diagonally"))
        expect(page.locator("#lessons")).to_be_in_viewport()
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


def test_a_request_can_be_tried_in_the_api_documentation(page):
    page.goto("/docs")
    page.click("[data-path='/solve']")
    page.click("button.execute")
    expect(page.locator(".live-responses-table")).to_contain_text('"status": "solvable"')


def test_a_damaged_link_says_what_to_do(page):
    page.goto(f"/#shared/{FIRST[:30]}")
    shows(page, message=re.compile("may have been cut short"))
    page.click("#message button")
    expect(page.locator("#inspector-error")).to_be_in_viewport()


def test_a_dead_end_is_named_after_a_reload_too(page):
    page.goto("/#shared/8/8/8/8/8/8/xx6/pRq5")
    play(page, ["b1a1"])
    shows(page, message=re.compile("^No moves are left"))
    page.reload()
    shows(page, moves=1, message=re.compile("^No moves are left"))


def test_tab_leads_to_the_name_after_giving_up(page):
    take_a_rook(page)
    give_up(page)
    page.keyboard.press("Tab")
    expect(page.locator("#name")).to_be_focused()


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
