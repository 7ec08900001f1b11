"""The Daily in real browsers, with the server's clock moved."""

import re
import time
from datetime import UTC, date, datetime

import httpx
import pytest
from playwright.sync_api import expect

from echochess.serving.play.daily import designed_daily
from tests.serving.browsing import give_up, holding, in_both_browsers, play, shortest, shows


@pytest.fixture
def set_clock(site):
    def move(moment):
        site.ahead = datetime.fromisoformat(moment).replace(tzinfo=UTC).timestamp() - time.time()

    return move


def solution_of(day):
    return shortest(designed_daily(date.fromisoformat(day)).fen)


def open_daily(page, day, address="/#daily"):
    page.goto("about:blank")
    page.goto(address)
    shows(page, day=f"{date.fromisoformat(day):%b %-d, %Y}", fewest=len(solution_of(day)))


def solve(page, day):
    play(page, solution_of(day))
    expect(page.locator("#ending-score")).to_contain_text("1,000 points")


def names_on(site, day):
    return [place["name"] for place in httpx.get(f"{site.address}/leaderboard/daily?day={day}").json()]


def test_a_result_is_shared_without_a_spoiler_and_outlives_a_replay(page, site, set_clock):
    day = "2031-01-06"
    set_clock(f"{day} 21:00")
    open_daily(page, day)
    shows(page, countdown=re.compile("^02:59"))
    solve(page, day)
    page.fill("#name", "first")
    page.click("#save")
    expect(page.locator("#leaderboard .own bdi")).to_have_text("first")
    page.click("#share")
    shows(page, message=re.compile("copied"))
    text = page.evaluate("navigator.clipboard.readText()")
    assert day in text
    assert "1,000 points" in text
    assert not re.search("[a-h][1-8]", text)

    page.click("#watch")
    expect(page.locator("#ending")).to_be_hidden()
    expect(page.locator("#message")).to_contain_text(f"move 2 of {len(solution_of(day))}")
    page.click("#share")
    shows(page, message=re.compile("^The best solution.*copied"))
    page.click("#message button")
    page.click("#again")
    shows(page, moves=0)
    solve(page, day)
    shows(page, rank=re.compile("practice"))
    expect(page.locator("#save")).to_be_hidden()
    page.click("#again")
    shows(page, moves=0)
    page.click("#hint")  # no streak is at stake, so nothing is asked
    expect(page.locator("#board .marked")).to_have_count(2)
    give_up(page)
    page.reload()
    expect(page.locator("#result")).to_have_value(text)
    assert names_on(site, day) == ["first"]


def test_midnight_keeps_an_unfinished_puzzle_apart_from_todays(page, site, set_clock):
    set_clock("2031-02-03 23:59:55")
    open_daily(page, "2031-02-03")
    moves = solution_of("2031-02-03")
    play(page, moves[:2])
    expect(page.locator("#today")).to_be_visible(timeout=15_000)
    shows(page, day_label="Past Daily", day="Feb 3, 2031", moves=2)
    page.click("#today")
    shows(page, day_label="Daily", day="Feb 4, 2031", moves=0)
    expect(page.locator("#history li").nth(1)).to_have_text("Feb 3, 2031unfinished")

    page.click("#history a:text('Feb 3')")
    shows(page, day="Feb 3, 2031", moves=2)
    play(page, moves[2:])
    shows(page, rank="A Daily is ranked only on its own day.", streak=0, days_solved=1)
    expect(page.locator("#save")).to_be_hidden()


def test_a_win_before_midnight_is_saved_after_it(page, site, set_clock):
    set_clock("2031-03-03 23:50")
    open_daily(page, "2031-03-03")
    solve(page, "2031-03-03")
    set_clock("2031-03-04 00:05")
    page.fill("#name", "owl")
    page.click("#save")
    shows(page, rank="Saved. You are 1st on the leaderboard.", day="Mar 3, 2031", day_label="Past Daily")
    expect(page.locator("#leaderboard .own bdi")).to_have_text("owl")
    assert (names_on(site, "2031-03-03"), names_on(site, "2031-03-04")) == (["owl"], [])


def test_a_win_counts_though_the_tab_closed_before_it_was_claimed(page, set_clock):
    set_clock("2031-06-02 23:58")
    open_daily(page, "2031-06-02")
    page.route("**/win", lambda route: route.abort())
    with page.expect_request("**/win"):
        play(page, solution_of("2031-06-02"))
    page.goto("about:blank")
    page.unroute("**/win")
    set_clock("2031-06-03 08:00")
    open_daily(page, "2031-06-03")
    shows(page, streak=1)


def test_two_tabs_that_open_at_once_share_one_game(page, set_clock):
    set_clock("2031-07-07 12:00")
    with holding(page, "**/games"):
        with page.expect_request("**/games"):
            page.goto("/#daily")
        other = page.context.new_page()
        open_daily(other, "2031-07-07")
        play(other, solution_of("2031-07-07")[:2])
        shows(other, moves=2)
    shows(page, moves=2)


def test_a_streak_grows_by_the_day_and_a_missed_day_ends_it(page, set_clock):
    for day, before, after in [("2031-04-07", 0, 1), ("2031-04-08", 1, 2), ("2031-04-10", 0, 1)]:
        set_clock(f"{day} 12:00")
        open_daily(page, day)
        shows(page, streak=before)
        solve(page, day)
        shows(page, streak=after)
    page.fill("#other-day", "2031-04-09")
    shows(page, day="Apr 9, 2031")
    solve(page, "2031-04-09")
    shows(page, streak=1, best_streak=2, days_solved=4)
    page.goto("/#daily/2031-04-11")
    shows(page, message=re.compile("^There is no Daily for 2031-04-11"))


def test_a_daily_that_an_earlier_release_began_is_picked_up(page, site, set_clock):
    set_clock("2031-05-05 12:00")
    game = httpx.post(f"{site.address}/games", json={"mode": "daily"}).json()
    attempt = {"levelId": game["levelId"], "moves": solution_of("2031-05-05")[:3]}
    httpx.post(f"{site.address}/games/{game['id']}/board", json=attempt)
    page.goto("/")
    page.evaluate("(id) => localStorage.setItem('echochess.daily', id)", game["id"])
    open_daily(page, "2031-05-05")
    shows(page, moves=3)


@in_both_browsers
def test_a_typed_date_opens_that_day_alone(page, set_clock):
    set_clock("2031-07-20 12:00")
    page.clock.install()
    open_daily(page, "2031-07-19", "/#daily/2031-07-19")
    days = []
    page.on("request", lambda request: request.url.endswith("/games") and days.append(page.url[-10:]))
    page.focus("#other-day")
    for digit in "0715":
        page.keyboard.press(digit)
        page.clock.fast_forward(5000)
    page.keyboard.press("Enter")
    shows(page, day="Jul 15, 2031")
    assert days == ["2031-07-15"]
    page.keyboard.press("ArrowUp")
    expect(page.locator("#board :focus")).to_have_count(1)

    page.focus("#other-day")
    page.go_back()
    expect(page.locator("#other-day")).to_have_value("2031-07-19")
    page.fill("#other-day", "2031-07-21")
    shows(page, day="Jul 19, 2031", day_note="Choose a day from Jul 20, 2030 to Jul 20, 2031.")


def test_a_link_that_ends_a_sentence_opens_its_own_day(page, set_clock):
    set_clock("2032-01-02 12:00")
    page.goto("/#daily/2031-12-30.")
    shows(page, day="Dec 30, 2031")
    page.goto("/#daily/2031-12")
    shows(page, message=re.compile("date can't be read"))


def test_a_hint_asks_first_and_its_win_adds_no_day_to_the_streak(page, set_clock):
    day = "2031-08-04"
    set_clock(f"{day} 12:00")
    open_daily(page, day)
    page.keyboard.press("h")
    page.evaluate(  # cancels and asks again within one frame, while the closed dialog still has the focus
        """() => {
            const cancel = document.getElementById("cancel");
            cancel.click();
            cancel.dispatchEvent(new KeyboardEvent("keydown", { key: "h", bubbles: true }));
        }"""
    )
    expect(page.locator("#board .marked")).to_have_count(0)
    page.click("#agree", timeout=5000)
    expect(page.locator("#board .marked")).to_have_count(2)
    play(page, solution_of(day))
    shows(page, days_solved=1, streak=0)
