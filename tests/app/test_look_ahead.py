import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from recsys.embedding import maps
from recsys.service.cache import MemoryCache
from recsys.service.look_ahead import prepare_views
from recsys.service.model_maps import LAYOUTS, ModelMaps
from tests.app.conftest import finished, workspace_for


def test_the_chosen_runs_maps_are_ready_before_they_are_asked_for(dataset, monkeypatch):
    workspace = workspace_for(dataset)
    runs = finished(workspace)
    prepare_views(workspace, runs["EASE"].slug)
    monkeypatch.setattr(maps, "_shown", lambda *_: 1 / 0)
    items, users = (ModelMaps(workspace.store, runs["EASE"].model, side) for side in ("items", "users"))
    rows = [len(users.clusters), len(items.clusters), *(len(items.placed(each).points) for each in LAYOUTS)]
    assert rows == [len(workspace.store.ratings.users), *[len(workspace.store.ratings.items)] * 4]
    with pytest.raises(ZeroDivisionError):
        ModelMaps(workspace.store, runs["ALS"].model, "items").placed("axes")


def test_a_value_that_two_ask_for_at_once_is_made_once():
    cache, both_inside, made = MemoryCache(1e6), threading.Barrier(2), []

    def make():
        made.append(object())
        try:
            both_inside.wait(0.2)
        except threading.BrokenBarrierError:
            return made[-1]

    with ThreadPoolExecutor(2) as pool:
        found = list(pool.map(lambda _: cache.cached("data", "name", make, lambda _: 1), range(2)))
    assert found == made * 2
