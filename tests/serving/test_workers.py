from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from tests.serving.browsing import serving
from tests.support import FORMAT_1


@pytest.mark.slow
def test_workers_with_one_seed_deal_different_levels(tmp_path):
    options = ("--bundle", FORMAT_1 / "bundle.zip", "--workers", 2, "--seed", 0, "--preset", "pawns")
    with serving(tmp_path, *options) as address, ThreadPoolExecutor(8) as pool:
        replies = pool.map(lambda _: httpx.get(f"{address}/next", timeout=200).json(), range(120))
        fens = [level["compoundFen"] for (level,) in replies]
    assert len(set(fens)) == len(fens)
