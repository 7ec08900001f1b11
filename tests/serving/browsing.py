"""What the browser tests share: a real `echochess serve`, and a player's hands."""

import os
import re
import signal
import socket
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing, contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import httpx
import pytest
import uvicorn
from playwright.sync_api import expect

from echochess import solve
from echochess.game import rules
from echochess.serving.play import scoring
from echochess.serving.play.classic import classic_levels
from tests.support import grid

FIRST = classic_levels()[0].fen  # c2c3 takes a rook, and c3d3 d3d4 wins
SQUAD = classic_levels()[11].fen

in_both_browsers = pytest.mark.parametrize("page", ["chromium", "firefox"], indirect=True)


@contextmanager
def serving(folder, *options, port=0, stdout=None):
    """It is killed at the end, with no chance to tidy up."""
    command = [sys.executable, "-m", "echochess.cli", "serve", "--port", port]
    arguments = list(map(str, [*command, *options]))
    with subprocess.Popen(
        arguments, cwd=folder, stdout=stdout, stderr=subprocess.PIPE, text=True, start_new_session=True
    ) as server:
        try:
            address = next(found[0] for line in server.stderr if (found := re.search(r"http://127\.0\.0\.1:\d+", line)))
            httpx.get(f"{address}/healthz", timeout=200).raise_for_status()
            yield address
        finally:
            os.killpg(server.pid, signal.SIGKILL)


@contextmanager
def in_a_thread(app, port=0):
    """A real server in this process, so that a test can move its clock."""
    with socket.create_server(("127.0.0.1", port)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        address = f"http://127.0.0.1:{listener.getsockname()[1]}"
        server = uvicorn.Server(uvicorn.Config(app, log_config=None, timeout_graceful_shutdown=1))
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            httpx.get(f"{address}/healthz", timeout=200).raise_for_status()
            yield address
        finally:
            server.should_exit = True
            thread.join()


@contextmanager
def static_site(folder):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


@contextmanager
def holding(page, url):
    """Holds back the next request to `url` until the block ends, or calls the function that it is given.

    A request must never stay unanswered. Python would collect Playwright's task for it on any thread, and on a server's
    thread that breaks the connection to the browser.
    """
    held = []

    def release():
        while held:
            held.pop().continue_()

    page.route(url, lambda route: held.append(route), times=1)
    try:
        yield release
    finally:
        release()


def sql(site, statement, *values):
    with closing(sqlite3.connect(site.database)) as connection, connection:
        connection.execute(statement, values)


def square(page, name, board="#board"):
    return page.locator(f"{board} [data-square={name}]")


def shortest(fen):
    return solve(fen, shortest=True).moves


def play(page, moves):
    """By dragging, which also captures a team-mate. It doesn't wait for the answer to the last move."""
    made = int(page.locator("#moves").text_content())
    for number, move in enumerate(moves, start=made):
        expect(page.locator("#moves")).to_have_text(str(number))
        square(page, move[:2]).drag_to(square(page, move[2:]))


def shows(page, **texts):
    for name, text in texts.items():
        expect(page.locator(f"#{name.replace('_', '-')}")).to_have_text(
            text if isinstance(text, re.Pattern) else str(text)
        )


def start_endless(page):
    page.goto("/#endless")
    with page.expect_response("**/games") as started:
        page.click("#start")
    expect(page.locator("#intro")).to_be_hidden()
    return started.value.json()


def jump_to(page, level):
    page.goto("/")
    page.click(f"#picker [value='{level}']")
    shows(page, level=level)


def give_up(page):
    page.click("#give-up")
    page.click("#agree")
    expect(page.locator("#ending")).to_be_visible()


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
