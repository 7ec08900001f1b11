"""The level maker in real browsers."""

import json
import re

import pytest
from playwright.sync_api import expect

from tests.serving.browsing import holding, in_both_browsers, play, shows, square
from tests.support import CLASSIC_7, WALLED_ROOK, grid

EXAMPLE = CLASSIC_7.split()[0]
TINY = "8/8/8/8/8/8/8/Kq6"
CROWDED = "2npx1px/1krprbpr/pbb1xb2/1kxxpnnb/1nN1k1bk/kkrxbb1x/Nppb1kpx/b2kprRr"  # too large to solve
LIVE_ROW = '8/8/2q5/8/8/2R5/8/8 w - - 0 1,"c4 d3",4'


@pytest.fixture
def maker(page):
    page.goto("/#inspector")
    expect(page.locator("#verdict")).to_contain_text("15 moves")
    return page


def place(page, tool, name):
    page.click(f"#palette [value='{tool}']")
    square(page, name, "#inspected").click()


def holds(page, fen):
    expect(page.locator("#fen")).to_have_value(fen)


@in_both_browsers
def test_a_level_is_made_by_hand_played_from_its_link_and_edited_again(maker):
    maker.select_option("#shape", "quad")
    maker.click("#clear")
    shows(maker, verdict="Place a white piece to play with.")
    place(maker, "R", "b2")
    shows(maker, verdict="Place a black piece to capture.")
    place(maker, "q", "d2")
    shows(maker, verdict=re.compile(r"^Solvable in 1 move, and no fewer\. 1 solution\. Difficulty: 0\.0 bits"))
    place(maker, "x", "c2")
    shows(maker, verdict=re.compile("^Solvable in 3 moves"))

    with maker.context.browser.new_page() as friend:
        friend.goto(maker.input_value("#link"))
        shows(friend, fewest=3)
        play(friend, ["b2b3", "b3d3", "d3d2"])
        expect(friend.locator("#ending-score")).to_contain_text("1,000 points")
        friend.click("#edit")
        holds(friend, maker.input_value("#fen"))
        friend.click("#undo-edit")
        holds(friend, EXAMPLE)


def test_undo_and_redo_cover_every_change_and_a_reload(maker):
    fens = [EXAMPLE]
    for change in (
        lambda: place(maker, "x", "d3"),
        lambda: maker.click("#design-start"),
        lambda: maker.click("#clear"),
        lambda: maker.fill("#fen", TINY),
    ):
        change()
        expect(maker.locator("#fen")).not_to_have_value(fens[-1])
        fens.append(maker.input_value("#fen"))
    maker.reload()
    for fen in reversed(fens[:-1]):
        maker.click("#undo-edit")
        holds(maker, fen)
    expect(maker.locator("#undo-edit")).to_be_disabled()
    for fen in fens[1:]:
        maker.keyboard.press("Control+y")
        holds(maker, fen)


def test_a_typo_a_click_while_stepping_and_a_second_tab_lose_nothing(maker):
    maker.click("#forward")
    shows(maker, step="Move 1 of 15")
    square(maker, "d3", "#inspected").click()
    shows(maker, step="Move 0 of 15", verdict=re.compile("^Back at the start"))
    holds(maker, EXAMPLE)

    maker.fill("#fen", EXAMPLE[:-1])
    shows(maker, inspector_error=re.compile("^Rank 1 has 7 squares, not 8"))
    square(maker, "d3", "#inspected").click()
    holds(maker, EXAMPLE.replace("Xxx3nX", "Xxxx2nX"))

    other = maker.context.new_page()
    other.goto(f"/#inspector/{TINY}")
    holds(maker, TINY)
    shows(maker, notice=re.compile("^Another tab changed this board"))
    shows(other, notice="")
    maker.click("#undo-edit")
    shows(maker, notice="")
    holds(other, EXAMPLE.replace("Xxx3nX", "Xxxx2nX"))


def test_a_boundary_square_can_be_put_back_and_the_board_keeps_still(maker):
    maker.set_viewport_size({"width": 1100, "height": 500})
    maker.mouse.wheel(0, 150)
    maker.wait_for_function("() => scrollY === 150")
    box = square(maker, "a4", "#inspected").bounding_box()
    for tool, fen in ((".", EXAMPLE.replace("Xxk", "1xk")), ("X", EXAMPLE)):
        maker.locator(f"#palette [value='{tool}']").dispatch_event("click")
        maker.mouse.click(box["x"] + 5, box["y"] + 5)
        holds(maker, fen)
        assert square(maker, "a4", "#inspected").bounding_box() == box


def test_kept_levels_outlive_a_reload_and_are_exported(maker, cli):
    maker.click("#keep")
    maker.fill("#fen", "8/8/8/8/8/8/8/Bq6")
    shows(maker, verdict="Unsolvable.")
    maker.click("#keep")
    maker.reload()
    with maker.expect_download() as download:
        maker.click("#export")
    download.value.save_as("levels.csv")
    assert [row["status"] for row in cli("solve", "levels.csv").rows] == ["solvable", "unsolvable"]
    maker.click("#kept .open >> nth=0")
    holds(maker, EXAMPLE)
    maker.click("#kept .plain >> nth=1")
    maker.click("#agree")
    expect(maker.locator("#kept li")).to_have_count(1)
    maker.click("#clear")
    maker.click("#kept .plain")
    maker.click("#cancel")
    expect(maker.locator("#keep")).to_be_disabled()


def test_a_white_piece_joins_a_squad_that_was_pasted(maker):
    maker.fill("#fen", "8/8/8/8/8/8/8/KRq5")
    place(maker, "N", "h1")
    holds(maker, "8/8/8/8/8/8/8/KRq4N")


def test_a_long_design_can_be_cancelled_and_a_failed_one_uses_the_pages_words(maker):
    maker.clock.install()
    with holding(maker, "**/design"):
        maker.click("#design-start")
        maker.clock.fast_forward("05:00")
        shows(maker, design_status=re.compile("^Designing"))
        maker.click("#design-cancel")
        shows(maker, design_status="Cancelled.")

    maker.select_option("#shape", "quad")
    maker.fill("#bits", "30")
    maker.click("#design-start")
    advice = "No 3×3 level of 30 bits turned up. Try fewer bits, a larger board, or more than one solution."
    expect(maker.locator("#design-status")).to_have_text(advice, timeout=120_000)
    holds(maker, EXAMPLE)


def test_the_findings_are_in_plain_words(maker, bundle):
    expect(maker.locator("#votes .influences")).to_have_count(len(bundle.manifest.members))
    expect(maker.locator("#votes .influences").first).to_have_text(re.compile(r"^[+−]0\.\d+ for [^_]+$"))
    shows(maker, odds="Random captures win it about once in 12 games.")
    maker.fill("#fen", '"8/8/8/8/8/8/8/Bq6 w - - 0 1",False')
    shows(maker, reason=re.compile("other colour"), prediction=re.compile("^Rejected: a quick proof"))


@pytest.mark.parametrize(
    ("text", "cause"),
    [(EXAMPLE[:-1], "Rank 1 has 7"), (f"{CLASSIC_7}\n{TINY}", "one level, found 2"), (LIVE_ROW, "^There is no header")],
)
def test_text_that_is_no_level_shows_its_error_alone(maker, text, cause):
    maker.fill("#fen", text)
    shows(maker, inspector_error=re.compile(cause), verdict="", review="")
    expect(maker.locator("#inspector-error")).to_be_in_viewport()
    for stale in ("#findings", "#sharing"):
        expect(maker.locator(stale)).to_be_hidden()


def test_pasted_text_is_read_by_the_server(maker):
    maker.fill("#fen", f"fen,obstacles,width\n{LIVE_ROW}")
    shows(maker, verdict="Unsolvable.")
    expect(square(maker, "d3", "#inspected")).to_have_attribute("data-cell", "x")
    maker.fill("#fen", f"[my level](https://example.com/#shared/{TINY})")
    shows(maker, verdict=re.compile("^Solvable in 1 move"))
    maker.reload()
    holds(maker, TINY)


def test_an_edit_after_an_undo_discards_what_was_undone(maker):
    maker.click("#clear")
    empty = maker.input_value("#fen")
    for walls in (["b2", "c2", "d2"], ["g7"]):
        for name in walls:
            place(maker, "x", name)
        maker.click("#undo-edit")
        maker.click("#undo-edit")
    holds(maker, empty)


def test_undo_leaves_the_board_alone_after_a_bad_paste_in_a_field_and_behind_a_dialog(maker):
    maker.fill("#fen", TINY)
    maker.click("#keep")
    maker.fill("#fen", "no level")
    shows(maker, inspector_error=re.compile("8 ranks"))
    maker.click("#undo-edit")
    holds(maker, TINY)
    shows(maker, inspector_error="")

    maker.press("#bits", "Control+z")
    holds(maker, TINY)
    maker.click("#kept .plain")
    maker.keyboard.press("Control+z")
    holds(maker, TINY)


def test_undo_puts_a_removed_level_back_in_its_place(maker):
    maker.click("#keep")
    maker.fill("#fen", TINY)
    maker.click("#keep")
    maker.click("#kept .plain >> nth=0")
    maker.click("#agree")
    expect(maker.locator("#kept li")).to_have_count(1)
    maker.reload()
    for button, count in (("#undo-edit", 2), ("#redo-edit", 1), ("#undo-edit", 2)):
        maker.click(button)
        expect(maker.locator("#kept li")).to_have_count(count)
        holds(maker, TINY)
    maker.click("#kept .open >> nth=0")
    holds(maker, EXAMPLE)


def test_what_earlier_releases_stored_carries_over(maker):
    def store(key, text):
        maker.evaluate("([key, text]) => localStorage.setItem(key, text)", [f"echochess.{key}", text])
        maker.reload()

    store("inspector", f"{TINY} w - - 0 1")
    holds(maker, TINY)
    store("kept", json.dumps([{"grid": grid(TINY), "status": "solvable"}]))
    expect(maker.locator("#kept small")).to_have_text("1. solvable")
    store("draft", json.dumps({"grids": [grid(TINY), grid(EXAMPLE), grid(WALLED_ROOK)], "at": 1}))
    holds(maker, EXAMPLE)
    for button, fen in (("#redo-edit", WALLED_ROOK.split()[0]), ("#undo-edit", EXAMPLE), ("#undo-edit", TINY)):
        maker.click(button)
        holds(maker, fen)


def test_a_phone_shows_the_board_after_each_button_that_changes_it(maker):
    maker.set_viewport_size({"width": 375, "height": 550})
    maker.fill("#fen", WALLED_ROOK)
    for button in ("#inspect button", "#fix", "#forward", "#back", "#clear"):
        expect(maker.locator(button)).to_be_visible()
        maker.locator(button).evaluate("button => button.scrollIntoView()")
        expect(maker.locator("#inspected")).not_to_be_in_viewport()
        maker.tap(button)
        expect(maker.locator("#inspected")).to_be_in_viewport(ratio=0.99)
        expect(maker.locator("#forward")).to_be_in_viewport(ratio=0.99)


def test_an_unsolvable_level_is_marked_and_mended_with_one_click(maker):
    maker.fill("#fen", WALLED_ROOK)
    shows(maker, review=re.compile("rook on c3.* To mend it"), legend="The fault")
    expect(maker.locator("#inspected .marked")).to_have_attribute("data-square", "c3")
    to_change = re.search("To mend it.* on (..)", maker.text_content("#review"))[1]
    maker.click("#fix")
    shows(maker, verdict=re.compile("^Solvable"))
    expect(maker.locator("#fix")).to_be_hidden()
    expect(maker.locator("#inspected .mended")).to_have_attribute("data-square", to_change)
    expect(maker.locator("#legend li")).to_have_text(["Mended", "Needless"])
    expect(maker.locator("#inspected .needless").first).to_be_visible()
    expect(maker.locator("#inspected .marked")).to_have_count(0)


@pytest.mark.parametrize(("fen", "why"), [(WALLED_ROOK.split()[0], "can't be (won|solved)"), (CROWDED, "too large")])
def test_a_level_that_cannot_be_shared_says_why_in_the_maker_and_at_its_link(maker, fen, why):
    maker.fill("#fen", fen)
    expect(maker.locator("#no-link")).to_have_text(re.compile(why), timeout=20_000)
    expect(maker.locator("#no-link")).to_be_visible()
    expect(maker.locator("#link")).to_be_hidden()
    maker.goto(f"/#shared/{fen}")
    expect(maker.locator("#message")).to_have_text(re.compile(f"^This link is whole.*{why}"), timeout=20_000)


def test_a_link_plays_with_a_tracking_tag_after_it(page):
    page.goto(f"/#shared/{TINY}?utm_source=x")
    shows(page, fewest=1)


def test_the_documentation_page_takes_a_number_of_bits(page):
    page.goto("/docs")
    page.click("[data-path='/next']")
    page.fill("[data-param-name='difficulty'] input", "1.5")
    with page.expect_response("**/next?difficulty=1.5*") as answer:
        page.click("button.execute")
    assert answer.value.json()[0]["difficulty"] >= 1.5
