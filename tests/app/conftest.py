import time

import pytest

from pages.common.state import site
from recsys import Split
from recsys.service.plan import Board
from recsys.service.run_store import Bench
from recsys.service.workspace import Desk


@pytest.fixture(autouse=True)
def fresh_site():
    site.cache_clear()
    yield
    site().queue.cancel_all()


@pytest.fixture
def dataset(files):
    with files[0].open("rb") as ratings, files[1].open("rb") as names:
        stored = site().add("ratings.csv", ratings, {}, [])
        stored.add_names("movies.csv", names, site().limits)
    return stored


def desk_for(dataset, board=None, **options):
    board = board or Board(Split())
    return Desk(Bench(site(), dataset, board.split), board, "visitor", lambda _: None, **options)


def finished(desk):
    """The entries by label, once nothing is training."""
    while any(entry.job for entry in desk.entries()):
        time.sleep(0.02)
    return {entry.label: entry for entry in desk.entries()}
