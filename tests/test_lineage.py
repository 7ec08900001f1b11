from pathlib import Path

from echochess.runtime.source_code import reachable_files
from tests.support import python

KERNEL = """
from echochess.game.kernels.jit import kernel
from own_constants import ANSWER

@kernel
def answer():
    return ANSWER
"""


def test_lazy_imports_are_followed_and_libraries_are_not():
    files = reachable_files(["echochess.models.boosting"])
    assert {"echochess.models.export", "echochess.game.board"} <= files.keys()
    assert not {"echochess.models.cnn", "xgboost"} & files.keys()


def test_a_kernel_is_compiled_again_when_a_constant_in_another_module_changes():
    Path("own_kernel.py").write_text(KERNEL)
    results = []
    for answer in (1, 1, 222):
        Path("own_constants.py").write_text(f"ANSWER = {answer}")
        code = "from own_kernel import answer; print(answer(), sum(answer.__wrapped__.stats.cache_hits.values()))"
        results.append(python("-c", code, env={"NUMBA_CACHE_DIR": "kernels"}).stdout.split())
    assert results == [["1", "0"], ["1", "1"], ["222", "0"]]


def test_a_read_only_install_runs_no_stale_kernel_after_an_upgrade():
    Path("installed").mkdir()
    Path("installed/__pycache__").touch()  # as a file it can't be written in, not even by root
    Path("installed/own_kernel.py").write_text(KERNEL)
    environment = {"PYTHONPATH": "installed", "XDG_CACHE_HOME": str(Path("fallback").resolve())}
    for answer in (1, 222):
        Path("installed/own_constants.py").write_text(f"ANSWER = {answer}")
        assert python("-c", "from own_kernel import answer; print(answer())", env=environment).stdout == f"{answer}\n"
    assert list(Path("fallback").rglob("*.nbc"))


def test_a_damaged_kernel_cache_is_compiled_again():
    Path("own_kernel.py").write_text(KERNEL)
    Path("own_constants.py").write_text("ANSWER = 7")
    for damaged in ("none", "*.nbc", "*.nbi"):
        for path in Path("kernels").rglob(damaged):
            path.write_bytes(path.read_bytes()[:40])
        result = python("-c", "from own_kernel import answer; print(answer())", env={"NUMBA_CACHE_DIR": "kernels"})
        assert (result.stdout, result.stderr) == ("7\n", "")
