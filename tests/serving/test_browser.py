"""The game in real Chromium, against a real `echochess serve`."""

import re
import shutil
import subprocess
import sys
from contextlib import contextmanager

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright

from echochess import solve
from echochess.game import rules
from echochess.serving.play import scoring
from echochess.serving.play.classic import classic_levels
from tests.support import FORMAT_1, grid

pytestmark = pytest.mark.slow

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)


@contextmanager
def serving(folder):
    command = [sys.executable, "-m", "echochess.cli", "serve", "--bundle", FORMAT_1 / "bundle.zip", "--port", "0"]
    with subprocess.Popen(command, cwd=folder, stderr=subprocess.PIPE, text=True) as server:
        try:
            address = next(found[0] for line in server.stderr if (found := re.search(r"http://127\.0\.0\.1:\d+", line)))
            httpx.get(f"{address}/healthz", timeout=120).raise_for_status()
            yield address
        finally:
            server.kill()


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    if not CHROMIUM:
        pytest.skip("no Chromium on PATH")
    with serving(tmp_path_factory.mktemp("game")) as address, sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-quic"]), address


@pytest.fixture
def page(browser):
    chromium, address = browser
    page, problems = chromium.new_page(base_url=address, viewport={"width": 375, "height": 720}, has_touch=True), []
    page.on("pageerror", problems.append)
    page.on("request", lambda request: request.url.startswith(address) or problems.append(request.url))
    yield page
    page.close()
    assert problems == []


def square(page, name):
    return page.locator(f"#board [data-square={name}]")


def win_by_clicking(page, fen, level):
    """Returns the points due, the last grid, and the game as the server then has it."""
    moves = solve(fen, shortest=True).moves
    with page.expect_response("**/win") as won:
        for move in moves:
            square(page, move[:2]).click()
            expect(square(page, move[2:])).to_have_class(re.compile("legal"))
            square(page, move[2:]).click()
            expect(square(page, move[2:])).to_have_class(re.compile("white"))
    expect(page.locator("#level")).to_have_text(re.compile(rf"^{level + 1}\b"))
    last = rules.replay(grid(fen), moves)[-1]
    return (
        scoring.capture_points(level, grid(fen), last) + scoring.solve_bonus(level, len(moves)),
        last,
        won.value.json()["game"],
    )


def test_a_classic_level_is_won_and_a_name_stays_text(page):
    page.goto("/")
    points, _, _ = win_by_clicking(page, classic_levels()[0].fen, 1)
    expect(page.locator("#score")).to_have_text(str(points))
    page.click("#give-up")
    page.fill("#name", "<b>x</b>")
    page.keyboard.press("Enter")
    expect(page.locator("#leaderboard bdi")).to_have_text("<b>x</b>")
    assert page.locator("#leaderboard b").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= 375


def test_two_endless_levels_in_a_row_carry_the_piece_over(page):
    page.goto("/#endless")
    with page.expect_response("**/games") as started:
        page.click("#start")
    game, total = started.value.json(), 0
    for level in (1, 2):
        points, last, game = win_by_clicking(page, game["compoundFen"], level)
        total += points
        ((at, piece),) = [(at, cell) for at, cell in enumerate(last) if cell in rules.WHITE_PIECES]
        expect(square(page, "abcdefgh"[at % 8] + str(at // 8 + 1))).to_have_attribute("data-cell", piece)
        expect(page.locator("#score")).to_have_text(str(total))


def test_a_squad_level_from_the_picker(page):
    page.goto("/")
    page.click("#picker [value='12']")
    expect(page.locator("#level")).to_have_text("12")
    points, _, game = win_by_clicking(page, classic_levels()[11].fen, 12)
    assert game["score"] == points


def test_drag_touch_keyboard_undo_and_hint(page):
    page.goto("/")
    move = solve(classic_levels()[0].fen, shortest=True).moves[0]
    origin, target = square(page, move[:2]), square(page, move[2:])

    def by_keyboard():
        origin.focus()
        for steps, more, less in (
            (ord(move[2]) - ord(move[0]), "Right", "Left"),
            (int(move[3]) - int(move[1]), "Up", "Down"),
        ):
            for _ in range(abs(steps)):
                page.keyboard.press(f"Arrow{more if steps > 0 else less}")
        page.keyboard.press("Enter")

    for play in (lambda: origin.drag_to(target), target.tap, by_keyboard):
        expect(origin).to_have_class(re.compile("selected"))
        play()
        expect(page.locator("#moves")).to_have_text("1")
        page.keyboard.press("u")
        expect(page.locator("#moves")).to_have_text("0")
    page.click("#hint")
    expect(target).to_have_class(re.compile("marked"))


def test_the_inspector_and_the_api_documentation(page, bundle):
    page.goto("/#inspector")
    expect(page.locator("#verdict")).to_contain_text("15 moves")
    expect(page.locator("#votes .influences")).to_have_count(len(bundle.manifest.members))
    expect(page.locator("#votes .influences").first).to_contain_text(" = ")
    page.click("#forward")
    expect(page.locator("#step")).to_have_text("Move 1 of 15")
    page.fill("#fen", "8/8/8/8/8/8/8/Bq6")
    page.keyboard.press("Enter")
    expect(page.locator("#reason")).to_contain_text("other colour")
    page.goto("/docs")
    expect(page.locator("summary").first).to_have_text("POST /predict")


def test_what_was_acknowledged_survives_a_kill(tmp_path, cli):
    with serving(tmp_path) as address, httpx.Client(base_url=address) as client:
        game = client.post("/games", json={"mode": "endless"}).json()
        claim, path = {"levelId": game["levelId"], "moves": solve(game["compoundFen"]).moves}, f"/games/{game['id']}"
        assert client.post(f"{path}/win", json=claim | {"moves": ["a1a2"]}).status_code == 422
        assert client.post(f"{path}/win", json=claim | {"score": 10**6}).status_code == 422
        assert [client.post(f"{path}/win", json=claim).status_code for _ in range(2)] == [200, 409]
        client.post(f"{path}/give-up")
        places = client.post(f"{path}/score", json={"name": "kept"}).json()
    with serving(tmp_path) as address:
        assert httpx.get(f"{address}/leaderboard/endless").json() == places
    assert places[0]["name"] == "kept"
    assert {"compoundFen": game["compoundFen"], "solvability": "True", "source": "win"} in cli("export-labels").rows
