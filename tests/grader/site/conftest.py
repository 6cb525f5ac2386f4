import shutil

import pytest

from benchmarks.lab_page import LabPage, chromium, served
from grader.site.build import build_site
from tests.helpers import need


@pytest.fixture(scope="session")
def site(tmp_path_factory, handout):
    folder = tmp_path_factory.mktemp("site")
    build_site(handout, folder)
    return folder


@pytest.fixture(scope="session")
def url(site):
    with served(site, "/some/path/") as url:
        yield url


@pytest.fixture(scope="module")  # Playwright holds an event loop, which other tests must not meet
def browser():
    need(shutil.which("chromium"), "chromium")
    with chromium() as browser:
        yield browser


@pytest.fixture
def context(browser):
    with browser.new_context() as context:
        errors = []
        context.on("weberror", lambda error: errors.append(error.error))
        yield context
    assert errors == []


@pytest.fixture
def visitor(context, url):
    """On their first visit."""
    return LabPage(context.new_page(), url)


@pytest.fixture(scope="module")
def regular(browser, url):
    """One page for many tests, since Python takes seconds to load."""
    with browser.new_context() as context:
        yield LabPage(context.new_page(), url)
