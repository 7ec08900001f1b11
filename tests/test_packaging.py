import doctest
import re
import shutil
import sys
import zipfile
from pathlib import Path

import grimp
import pytest
from setuptools import build_meta

from echochess.pipeline.tracking.run_logging import PYFUNC_NEEDS
from tests.support import ROOT, shell

README = (ROOT / "README.md").read_text()


@pytest.mark.slow
def test_the_readmes_examples_run():
    (commands,) = re.findall(r"## Use it\n.*?```sh\n(.*?)```", README, re.DOTALL)
    shutil.copytree(ROOT / "data", "data")
    result = shell(commands)
    assert result.returncode == 0, result.stderr

    (session,) = re.findall(r"```pycon\n(.*?)```", README, re.DOTALL)
    failed, attempted = doctest.DocTestRunner().run(doctest.DocTestParser().get_doctest(session, {}, "README", None, 0))
    assert attempted
    assert not failed


def test_the_wheel_has_every_file():
    junk = shutil.ignore_patterns("__pycache__")
    for folder in ("src", "conf"):
        shutil.copytree(ROOT / folder, folder, ignore=junk)
    for name in ("pyproject.toml", "README.md", "LICENSE", "train.py"):
        shutil.copy(ROOT / name, name)
    expected = {"train.py"}
    for folder, package in (("src", "echochess"), ("conf", "echochess/conf")):
        expected |= {
            f"{package}/{path.relative_to(folder).as_posix()}" for path in Path(folder).rglob("*") if path.is_file()
        }
    with zipfile.ZipFile(Path("dist", build_meta.build_wheel("dist"))) as wheel:
        assert {name for name in wheel.namelist() if ".dist-info/" not in name} == expected


def test_the_small_installs_list_what_they_import():
    graph = grimp.build_graph(
        "echochess", include_external_packages=True, exclude_type_checking_imports=True, cache_dir=None
    )

    def libraries(module):
        return {
            name for name in graph.find_upstream_modules(module) if "echochess" not in name
        } - sys.stdlib_module_names

    assert libraries("echochess.bundle.predictor") <= set(PYFUNC_NEEDS)
    listed = set(re.findall(r"^\w+", (ROOT / "requirements/serving.txt").read_text().replace("-", "_"), re.MULTILINE))
    brought_by_fastapi, only_for_pictures = {"anyio", "starlette"}, {"matplotlib"}
    assert libraries("echochess.cli.tables") <= listed | {"openpyxl", "pyarrow"}
    assert libraries("echochess.serving.app") <= listed | brought_by_fastapi | only_for_pictures
