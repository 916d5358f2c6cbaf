"""Work out what the next click is likely to need, while the visitor reads."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial

from recsys.errors import RecsysError
from recsys.service.model_maps import LAYOUTS, ModelMaps
from recsys.service.run_comparison import RunComparison
from recsys.service.workspace import Workspace

# With fewer users and items than this, every view is quick anyway.
_SMALL = 1000
_looking = threading.Lock()


def look_ahead(workspace: Workspace, slug: str) -> None:
    """Prepare the views in the background. A host keeps its memory for what is asked for."""
    store = workspace.store
    if not store.state.hosted and max(store.ratings.shape) >= _SMALL and _looking.acquire(blocking=False):
        threading.Thread(target=_prepare_quietly, args=(replace(workspace), slug), daemon=True).start()


def _prepare_quietly(workspace: Workspace, slug: str) -> None:
    try:
        # The data may be deleted or read anew meanwhile. A page that needs the same thing says what is wrong.
        with suppress(RecsysError, OSError):
            prepare_views(workspace, slug)
    finally:
        _looking.release()


def prepare_views(workspace: Workspace, slug: str = "") -> None:
    """Once the runs have ended, fill the caches behind the run of this slug, or those that pages open on."""
    while any(run.job for run in workspace.runs()):
        time.sleep(0.2)
    for step in _steps(workspace, slug):
        if workspace.store.state.queue.jobs():  # a job has more need of the cores
            return
        step()


def _steps(workspace: Workspace, slug: str) -> Iterator[Callable[[], object]]:
    store, runs = workspace.store, workspace.finished_runs()
    if not runs:
        return
    compared, chosen = RunComparison(store, runs), next((run for run in runs if run.slug == slug), None)
    ranker, mapped = (chosen or compared.default_ranker()[0]).model, (chosen or compared.default_map()).model
    items, users = ModelMaps(store, mapped, "items"), ModelMaps(store, mapped, "users")

    def lists() -> None:
        fitted = store.fitted(ranker)
        fitted.recommend(fitted.ratings.users[:1], reasons=1)
        fitted.recommend_for(fitted.ratings.items[:1], focus=True, reasons=1)
        fitted.together(fitted.ratings.items[0])

    yield lambda: items.clusters
    yield partial(store.cached, ("lists", ranker), lists)
    yield lambda: users.clusters
    yield from (partial(items.placed, layout) for layout in LAYOUTS)
