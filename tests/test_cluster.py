import os

import pytest

from echochess.runtime.processes import connected_cluster


@pytest.mark.slow
def test_a_local_cluster_leaves_our_environment_alone_even_when_a_worker_restarts(monkeypatch):
    for name in ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "PYTHONHASHSEED"):
        monkeypatch.delenv(name, raising=False)
    before = dict(os.environ)
    with connected_cluster("local:1") as client:
        first_worker = client.submit(os.getpid, pure=False).result()
        client.restart()
        assert client.submit(os.getpid, pure=False).result() != first_worker
        assert {name for name in os.environ.keys() - before.keys() if "DASK" not in name} == set()
        assert client.submit(os.getenv, "OMP_NUM_THREADS").result() == "1"
    assert dict(os.environ) == before
