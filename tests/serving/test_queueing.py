"""Against a real uvicorn on a thread, since only a real connection can be dropped."""

import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path

import httpx
import pytest
import uvicorn

from echochess.runtime.parallel import checkpoint
from echochess.serving import api, limits
from echochess.serving.app import create_app
from tests.support import CLASSIC_7


@pytest.fixture
def client(bundle):
    listener = socket.create_server(("127.0.0.1", 0))
    server = uvicorn.Server(uvicorn.Config(create_app(bundle, Path("game.db")), log_level="error", lifespan="off"))
    thread = threading.Thread(target=server.run, args=([listener],))
    thread.start()
    with httpx.Client(base_url=f"http://127.0.0.1:{listener.getsockname()[1]}", timeout=120) as client:
        yield client
    server.should_exit = True
    thread.join()


def test_long_work_is_bounded_and_holds_up_neither_quick_work_nor_a_game(client, monkeypatch):
    begun, release = threading.Semaphore(0), threading.Event()

    def endless(*_):
        begun.release()
        while not release.wait(0.005):
            checkpoint()
        return []

    monkeypatch.setattr(limits, "MAX_QUEUED", 5)
    monkeypatch.setattr(api, "_next_levels", endless)
    with ThreadPoolExecutor(6) as pool:
        try:
            stuck = [pool.submit(client.get, "/next") for _ in range(4)]
            assert all(begun.acquire(timeout=60) for _ in stuck)
            quick = client.post("/design", json={"bits": 3})
            refused = next(as_completed([pool.submit(client.get, "/next") for _ in range(2)])).result()
            solved = client.post("/solve", json={"fens": [CLASSIC_7]})
            game = client.post("/games", json={"mode": "endless"})
        finally:
            release.set()
    assert [response.status_code for response in (quick, solved, game)] == [200] * 3
    assert (refused.status_code, refused.headers["Retry-After"]) == (503, "2")
    assert [request.result().status_code for request in stuck] == [200] * 4


@pytest.mark.parametrize(
    ("work", "method", "path", "body"),
    [
        ("_design", "POST", "/design", {"bits": 20, "unique": True, "count": 100}),
        ("_next_levels", "GET", "/next?count=100&difficulty=20", None),
        ("_solve", "POST", "/solve", {"fens": [CLASSIC_7] * 10}),
    ],
)
def test_work_stops_when_its_client_has_gone(client, monkeypatch, work, method, path, body):
    real, begun, ends = getattr(api, work), threading.Event(), []

    def watched(*arguments):
        begun.set()
        try:
            time.sleep(0.5)  # until the client has given up
            ends.append(real(*arguments))
        except Exception as error:
            ends.append(error.detail)
            raise

    client.get("/healthz")
    monkeypatch.setattr(api, work, watched)
    with pytest.raises(httpx.ReadTimeout):
        client.request(method, path, json=body, timeout=0.3)
    assert begun.wait(60)
    while not ends:
        time.sleep(0.02)
    assert ends == ["the client has gone"]
