import time

import pytest

from pages.common.state import app_state
from recsys import Split
from recsys.service.plan import PlanFile
from recsys.service.run_store import RunStore
from recsys.service.workspace import Workspace


@pytest.fixture(autouse=True)
def fresh_state(monkeypatch):
    monkeypatch.setenv("RECSYS_MAX_MEMORY_MB", "1e6")  # this process holds other tests' memory too
    app_state.cache_clear()
    yield
    app_state().queue.cancel_all()


@pytest.fixture
def dataset(files):
    with files[0].open("rb") as ratings, files[1].open("rb") as names:
        stored = app_state().add({"ratings.csv": ratings}, {}, [])
        stored.add_item_file("movies.csv", names, app_state().limits)
    return stored


def workspace_for(dataset, plan=None, **options):
    if plan:
        PlanFile(dataset).save(plan)
    return Workspace(RunStore(app_state(), dataset, Split()), PlanFile(dataset), "visitor", **options)


def finished(workspace):
    """The runs by label, once nothing is training."""
    workspace.start_missing()
    while any(run.job for run in workspace.runs()):
        time.sleep(0.02)
    return {run.label: run for run in workspace.runs()}
