"""One browser and one account for all of these tests. Each test has a Task and a page of its own."""

import itertools
import shutil
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.features.office.page.page import Office
from tests.features.office.page.team import Account, Team
from tests.support.servers import PATIENCE

# The first has no window to draw, which saves a second of CPU for each page.
_BROWSERS = ("chromium-headless-shell", "chromium", "chromium-browser")
_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-gpu", "--disable-quic"]
_numbers = itertools.count(1)


@pytest.fixture(scope="package")
def browser():
    chromium = next(filter(None, map(shutil.which, _BROWSERS)), None)
    assert chromium, "These tests need Chromium on PATH."
    expect.set_options(timeout=PATIENCE * 1000)
    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=chromium, args=_QUIET)
        yield launched
        launched.close()


@pytest.fixture(scope="package")
def account(tmp_path_factory):
    with Account(tmp_path_factory.mktemp("office")) as staged:
        yield staged


@pytest.fixture
def team(account):
    with Team(account, f"task{next(_numbers)}") as made:
        yield made


@pytest.fixture
def visit(browser):
    """Opens a link. The options are those of a browser context. A console error fails the test."""
    with ExitStack() as pages:
        yield lambda url, **options: pages.enter_context(Office(browser, url, **options))


@pytest.fixture
def office(team, visit):
    """The laptop's page, showing the test's Task."""
    return visit(team.link()).loaded()
