"""What the browser tests share: a real `echochess serve`, and a player's hands."""

import os
import re
import signal
import subprocess
import sys
from contextlib import contextmanager

import httpx
from playwright.sync_api import expect

from echochess import solve
from tests.support import FORMAT_1


@contextmanager
def serving(folder, *options, port=0):
    """It is killed at the end, with no chance to tidy up."""
    command = [sys.executable, "-m", "echochess.cli", "serve", "--bundle", FORMAT_1 / "bundle.zip", "--port", port]
    arguments = list(map(str, [*command, *options]))
    with subprocess.Popen(arguments, cwd=folder, stderr=subprocess.PIPE, text=True, start_new_session=True) as server:
        try:
            address = next(found[0] for line in server.stderr if (found := re.search(r"http://127\.0\.0\.1:\d+", line)))
            httpx.get(f"{address}/healthz", timeout=200).raise_for_status()
            yield address
        finally:
            os.killpg(server.pid, signal.SIGKILL)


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
        expect(page.locator(f"#{name}")).to_have_text(text if isinstance(text, re.Pattern) else str(text))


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
