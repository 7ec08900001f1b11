"""Starts a server on the loopback address, and loads it for a minute with 16 clients."""

import http.client
import itertools
import json
import re
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil
from common import FRESH_SEED, print_table

from echochess.game.fen import to_fens
from echochess.game.generator import Generator

CLIENTS = 16
SECONDS = 60
BATCH = json.dumps({"fens": to_fens(Generator().generate(50, FRESH_SEED))})
REQUESTS = [("GET", "/next", None), ("POST", "/predict", BATCH), ("POST", "/solve", BATCH), ("GET", "/healthz", None)]


def client(port: int, until: float) -> list[tuple[str, int, float]]:
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=120)
    log = []
    for method, path, body in itertools.cycle(REQUESTS):
        started = time.perf_counter()
        connection.request(method, path, body, {"Content-Type": "application/json"})
        response = connection.getresponse()
        response.read()
        log.append((path, response.status, 1e3 * (time.perf_counter() - started)))
        if started > until:
            break
    return log


def main(bundle: str, folder: str) -> None:
    command = [
        sys.executable,
        "-m",
        "echochess.cli",
        "serve",
        "--bundle",
        bundle,
        "--port",
        "0",
        "--database",
        f"{folder}/game.db",
    ]
    server = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
    try:
        port = next(int(found[1]) for line in server.stderr if (found := re.search(r"127\.0\.0\.1:(\d+)", line)))
        client(port, until=0)  # answered once the server is warm
        with ThreadPoolExecutor(CLIENTS) as pool:
            clients = [pool.submit(client, port, time.perf_counter() + SECONDS) for _ in range(CLIENTS)]
            memory = []
            for _ in range(6):
                time.sleep(SECONDS / 6)
                memory.append(round(psutil.Process(server.pid).memory_info().rss / 2**20))
        log = [entry for each in clients for entry in each.result()]
    finally:
        server.terminate()
    errors = sum(status != 200 for _, status, _ in log)
    print(f"{len(log) / SECONDS:.0f} requests a second, {errors} errors; MB in use every 10 s: {memory}")
    times = {route: [ms for path, _, ms in log if path == route] for _, route, _ in REQUESTS}
    rows = [
        [f"`{route}`", *(f"{ms:.0f} ms" for ms in np.percentile(values, [50, 99]))] for route, values in times.items()
    ]
    print_table(["Route", "Median", "99th percentile"], rows)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit("usage: load.py BUNDLE")
    with tempfile.TemporaryDirectory() as temporary:
        main(sys.argv[1], temporary)
