import os

import pytest

from tests.browser.driving import CHROMIUM, Server, Visitor, chromium


@pytest.fixture(scope="package")
def browser():
    if not CHROMIUM:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not on the PATH.")
    with chromium() as launched:
        yield launched


@pytest.fixture(scope="package")
def hosted(browser, tmp_path_factory):
    with Server(tmp_path_factory.mktemp("hosted")) as server:
        yield server
    assert "Traceback" not in server.log


@pytest.fixture
def arrive(browser):
    """A function that brings a new visitor to an address."""
    visitors = []

    def arrive(url, **options):
        visitors.append(Visitor(browser, url, **options))
        return visitors[-1]

    yield arrive
    for visitor in visitors:
        visitor.context.close()


@pytest.fixture
def owner(arrive, hosted, files):
    """A visitor who has uploaded the planted ratings and their names."""
    visitor = arrive(hosted.url)
    visitor.upload(files[0])
    visitor.sees("private to you")
    visitor.upload(files[1], box=1)
    visitor.sees("60 of 60 items")
    return visitor
