"""`echochess warm-up` compiles every kernel, so that no later command has to."""

import ast
import re

import pytest

from tests.support import ROOT, python

# numba reports each kernel that it loads from its cache or saves to it.
CACHED_KERNEL = re.compile(r"\[cache\] data (?:loaded from|saved to) .*\.(\w+)_[0-9a-f]{12}-\d+\.py")


def kernels_in_the_source():
    trees = [ast.parse(path.read_bytes()) for path in (ROOT / "src").rglob("*.py")]
    functions = [node for tree in trees for node in tree.body if isinstance(node, ast.FunctionDef)]
    return {function.name for function in functions if "kernel" in map(ast.unparse, function.decorator_list)}


@pytest.mark.slow
def test_it_misses_no_kernel(monkeypatch):
    monkeypatch.setenv("NUMBA_DEBUG_CACHE", "1")
    result = python("-m", "echochess.cli", "warm-up")
    assert result.returncode == 0, result.stderr
    assert set(CACHED_KERNEL.findall(result.stdout)) == kernels_in_the_source()
