from pathlib import Path

from echochess.runtime.source_code import reachable_code
from tests.support import python

KERNEL = """
from echochess.game.kernels.jit import kernel
from own_constants import ANSWER

@kernel
def answer():
    return ANSWER
"""


def test_lineage_follows_lazy_imports_and_stops_at_libraries():
    lineage = reachable_code(["echochess.models.boosting"])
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


def test_a_damaged_kernel_cache_is_compiled_again():
    Path("own_kernel.py").write_text(KERNEL)
    Path("own_constants.py").write_text("ANSWER = 7")
    for damaged in ("none", "*.nbc", "*.nbi"):
        for path in Path("kernels").rglob(damaged):
            path.write_bytes(path.read_bytes()[:40])
        result = python("-c", "from own_kernel import answer; print(answer())", env={"NUMBA_CACHE_DIR": "kernels"})
        assert (result.stdout, result.stderr) == ("7\n", "")
