"""The tutorial runs as it stands, and prints what it shows."""

import re
import runpy

import pytest

import echochess
from tests.support import ROOT, free_port, with_our_programs

SCRIPT = runpy.run_path(str(ROOT / "scripts/tutorial.py"))
PAGE = (ROOT / "docs/tutorial.md").read_text()


def test_the_notebook_is_made_from_the_page():
    """To make it again: python scripts/tutorial.py"""
    assert (ROOT / "docs/tutorial.ipynb").read_text() == SCRIPT["notebook_of"](PAGE)


def test_the_package_lists_its_public_names():
    assert {"train", "solve", "Rules"} <= set(dir(echochess)) <= {*echochess.__all__, "__version__"}


@pytest.mark.slow
def test_each_step_prints_much_what_the_page_shows(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", with_our_programs()["PATH"])
    page = PAGE.replace("8042", str(free_port()))
    fresh = SCRIPT["with_fresh_output"](page, tmp_path)
    for shown, printed in zip(SCRIPT["STEP"].finditer(page), SCRIPT["STEP"].finditer(fresh), strict=True):
        words, new_words = (set(re.findall(r"\b[a-z]{4,}\b", step["output"] or "")) for step in (shown, printed))
        assert len(words & new_words) >= 0.6 * len(words), printed["output"]  # a verdict may differ between machines
