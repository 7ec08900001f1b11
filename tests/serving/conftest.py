import time
from types import SimpleNamespace

import pytest

from echochess import load_bundle
from echochess.serving.app import create_app
from tests.serving.browsing import in_a_thread
from tests.support import FORMAT_3


@pytest.fixture(scope="session")
def bundle():
    """A bundle of the current format, in place of the oldest."""
    return load_bundle(FORMAT_3 / "bundle.zip")


@pytest.fixture(scope="module")
def site(tmp_path_factory, bundle):
    """A server whose clock runs `ahead` seconds ahead of the real one."""
    site = SimpleNamespace(database=tmp_path_factory.mktemp("game") / "echochess.db", ahead=0.0)
    with in_a_thread(create_app(bundle, site.database, clock=lambda: time.time() + site.ahead)) as site.address:
        yield site


@pytest.fixture
def page(request, browsers, site):
    """A phone's browser, which is Chromium unless a test runs `in_both_browsers`. Its `context` opens more tabs."""
    browser = request.getfixturevalue(getattr(request, "param", "chromium"))
    screen = {"viewport": {"width": 375, "height": 720}, "has_touch": True}
    clipboard = ["clipboard-read", "clipboard-write"]
    with browser.new_context(base_url=site.address, permissions=clipboard, **screen) as context:
        problems = []
        context.on("weberror", lambda fault: problems.append(fault.error))
        context.on("request", lambda request: "http://127.0.0.1:" in request.url[:22] or problems.append(request.url))
        yield context.new_page()
    assert problems == []
