from pathlib import Path

from echochess.lineage import lineage_of
from tests.support import python

KERNEL = """
from echochess.game.jit import kernel
from own_constants import ANSWER

@kernel
def answer():
    return ANSWER
"""


def test_lineage_follows_lazy_imports_and_stops_at_libraries():
    lineage = lineage_of(["echochess.models.boosting"])
    assert {"echochess.models.export", "echochess.game.board"} <= lineage.files.keys()
    assert "echochess.models.cnn" not in lineage.files
    assert "xgboost" in lineage.libraries


def test_a_kernel_is_compiled_again_when_a_constant_in_another_module_changes():
    Path("own_kernel.py").write_text(KERNEL)
    results = []
    for answer in (1, 1, 222):
        Path("own_constants.py").write_text(f"ANSWER = {answer}")
        code = "from own_kernel import answer; print(answer(), sum(answer.stats.cache_hits.values()))"
        results.append(python("-c", code, env={"NUMBA_CACHE_DIR": "kernels"}).stdout.split())
    assert results == [["1", "0"], ["1", "1"], ["222", "0"]]
