"""Starts a server on the loopback address, and times players' moves beside heavy requests."""

import argparse
import http.client
import json
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import numpy as np
import psutil
from common import print_table

from echochess import solve

PLAYERS = 4
GREEDY_CLIENTS = 45
IMPATIENT_CLIENTS = 4
HARD_SQUAD = "XXXXXXXX/Xn1xrxxX/Xrx1PB1X/Xpn3rX/X2B1ppX/X1xrpqbX/X1p1xb1X/XXXXXXXX"  # it uses up its budget
HARD_BATCH = {"fens": [HARD_SQUAD] * 10}
EASY_BATCH = {"fens": ["8/8/8/8/8/8/8/Kq6"]}


class Load:
    """Sends requests, and keeps each one's status and time under a name."""

    def __init__(self, port: int) -> None:
        self.port = port
        self.statuses: dict[str, Counter[object]] = defaultdict(Counter)
        self.milliseconds: dict[str, list[float]] = defaultdict(list)

    def ask(self, name: str, path: str, body: object = None, patience: float = 300) -> Any:
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=patience)
        started = time.perf_counter()
        try:
            connection.request(
                "POST" if body else "GET", path, body and json.dumps(body), {"Content-Type": "application/json"}
            )
            response = connection.getresponse()
            answer = response.read()
        except TimeoutError:
            self.statuses[name]["abandoned"] += 1
            return None
        finally:
            connection.close()
        self.statuses[name][response.status] += 1
        if response.status != 200:
            time.sleep(float(response.getheader("Retry-After", 1)))
            return None
        self.milliseconds[name].append(1e3 * (time.perf_counter() - started))
        return json.loads(answer)

    def play_a_game(self) -> None:
        game = self.ask("A new Endless game", "/games", {"mode": "endless"})
        moves = solve(game["compoundFen"]).moves
        for made in range(1, len(moves) + 1):
            self.ask("A move", f"/games/{game['id']}/board", {"levelId": game["levelId"], "moves": moves[:made]})
            time.sleep(0.1)
        self.ask("A win", f"/games/{game['id']}/win", {"levelId": game["levelId"], "moves": moves})

    def solve_an_easy_level(self) -> None:
        self.ask("An easy `/solve`", "/solve", EASY_BATCH)
        time.sleep(0.2)


def repeat(work: Callable[[], object], until: float) -> None:
    while time.perf_counter() < until:
        work()


def measure(port: int, server: psutil.Process, seconds: float) -> None:
    load = Load(port)
    greedy = partial(load.ask, "`/next?count=50&difficulty=hard`", "/next?count=50&difficulty=hard")
    impatient = partial(load.ask, "A hard `/solve`, left after 1 s", "/solve", HARD_BATCH, patience=1)
    clients = [load.solve_an_easy_level, *[load.play_a_game] * PLAYERS, *[impatient] * IMPATIENT_CLIENTS]
    clients += [greedy] * GREEDY_CLIENTS
    memory = []
    with ThreadPoolExecutor(len(clients)) as pool:
        running = [pool.submit(repeat, client, time.perf_counter() + seconds) for client in clients]
        for _ in range(6):
            time.sleep(seconds / 6)
            memory.append(sum(each.memory_info().rss for each in (server, *server.children())) // 2**20)
    for client in running:
        client.result()

    rows = []
    for name, statuses in sorted(load.statuses.items()):
        times = load.milliseconds[name]
        percentiles = [f"{ms:,.0f} ms" for ms in np.percentile(times, [50, 99])] if times else ["", ""]
        rows.append([name, ", ".join(f"{count:,} × {status}" for status, count in statuses.items()), *percentiles])
    print(f"MB in use after each sixth of the time: {memory}")
    print_table(["Request", "Answers", "Median", "99th percentile"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bundle")
    parser.add_argument("--workers", default="1")
    parser.add_argument("--seconds", type=float, default=120)
    options = parser.parse_args()
    solve(EASY_BATCH["fens"][0])
    with tempfile.TemporaryDirectory() as folder:
        flags = [
            "--bundle",
            options.bundle,
            "--port",
            "0",
            "--database",
            f"{folder}/game.db",
            "--workers",
            options.workers,
        ]
        with subprocess.Popen(
            [sys.executable, "-m", "echochess.cli", "serve", *flags], stderr=subprocess.PIPE
        ) as server:
            try:
                port = next(int(found[1]) for line in server.stderr if (found := re.search(rb"0\.0\.1:(\d+)", line)))
                Load(port).ask("", "/healthz")  # answered once the server is warm
                measure(port, psutil.Process(server.pid), options.seconds)
            finally:
                server.terminate()


if __name__ == "__main__":
    main()
