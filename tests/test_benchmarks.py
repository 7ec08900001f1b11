"""The benchmarks still run. No test looks at their times."""

import pytest

from tests.support import FORMAT_2, ROOT, python

pytestmark = pytest.mark.slow
FOLDER = ROOT / "scripts/benchmarks"
BUNDLE = FORMAT_2 / "bundle.zip"


def test_every_benchmark_finds_what_it_imports():
    names = sorted(path.stem for path in FOLDER.glob("*.py"))
    result = python("-c", f"import {', '.join(names)}", cwd=FOLDER)
    assert (result.returncode, result.stdout) == (0, ""), result.stderr


@pytest.mark.parametrize(
    ("name", "arguments", "expected"),
    [
        ("quality", [BUNDLE, "--count", 2000], "FPR of the pre-filter alone"),
        ("solver", ["endless", "--count", 50], "50 of 50"),
        ("guarantee", [BUNDLE, "--levels", 1200], "guaranteed"),
    ],
)
def test_a_small_run_prints_its_table(name, arguments, expected):
    result = python(FOLDER / f"{name}.py", *arguments)
    assert result.returncode == 0, result.stderr
    assert expected in result.stdout


def test_a_commands_memory_counts_all_its_processes(tmp_path):
    (tmp_path / "child.py").write_text("import time; held = b'x' * 300 * 2**20; time.sleep(2)")
    (tmp_path / "parent.py").write_text("import subprocess, sys; subprocess.run([sys.executable, 'child.py'])")
    code = f"from common import cost_of; print(cost_of('parent', cwd={str(tmp_path)!r}).megabytes)"
    assert float(python("-c", code, cwd=FOLDER).stdout) > 300
