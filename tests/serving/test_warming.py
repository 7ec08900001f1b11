"""A kernel takes seconds to compile, and holds up the players meanwhile. So no request may be the first to need one."""

import gc
import multiprocessing
from concurrent.futures import ProcessPoolExecutor

import pytest
from fastapi.testclient import TestClient
from numba.core.dispatcher import Dispatcher

import echochess
from echochess.serving.app import create_app
from tests.serving.browsing import SQUAD
from tests.support import CLASSIC_7, FORMAT_1, WALLED_ROOK

REQUESTS = [
    ("/predict", {"fens": [CLASSIC_7, SQUAD, WALLED_ROOK]}),
    ("/solve", {"fens": [CLASSIC_7, SQUAD], "shortest": True}),
    ("/solve", {"fens": [CLASSIC_7, SQUAD], "states": 1}),  # the squad gets the pairing search
    ("/inspect", {"fen": SQUAD}),
    ("/inspect", {"fen": WALLED_ROOK}),
    ("/next?difficulty=hard", None),
    ("/next?difficulty=6", None),
    ("/design", {"bits": 2, "count": 3, "apart": 3, "seed": 0}),
    ("/design", {"bits": 2, "shape": "4x4", "whitePieces": 2, "seed": 0}),
    *[("/games", {"mode": mode}) for mode in ("classic", "endless", "daily")],
]


def loaded_kernels():
    compiled = [each for each in gc.get_objects() if type(each).__base__ is Dispatcher]
    kernels = [each for each in compiled if each.targetoptions.get("nogil")]  # the others are their helpers
    return {(kernel.__name__, number) for kernel in kernels for number in range(len(kernel.signatures))}


def kernels_before_and_after_requests(database):
    with TestClient(create_app(echochess.load_bundle(FORMAT_1 / "bundle.zip"), database)) as client:
        before = loaded_kernels()
        for path, body in REQUESTS:
            response = client.request("POST" if body else "GET", path, json=body)
            assert response.is_success, response.text
        return before, loaded_kernels()


@pytest.mark.slow
def test_warming_up_loads_every_kernel_that_a_request_needs(tmp_path):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as new_process:
        before, after = new_process.submit(kernels_before_and_after_requests, tmp_path / "game.db").result()
    assert before
    assert after - before == set()
