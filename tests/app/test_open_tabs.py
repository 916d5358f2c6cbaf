"""An open tab keeps its callbacks. If those held data, the cache's limit would bound nothing."""

import gc
import sys
import types

import pytest

from pages.common.state import app_state
from recsys import Ratings
from tests.app.conftest import finished, workspace_for
from tests.app.test_pages import PAGES, one, run, visit

VIEWS = [(page, {}) for page in PAGES]
VIEWS += [("embeddings", {"show": show, "user": "1"}) for show in ("users", "factors")]
VIEWS += [("recommend", {"for": mode}) for mode in ("new", "item", "everyone")]


def holds_ratings(root):
    """Whether any `Ratings` can be reached from `root`, other than through the server's state or a module."""
    modules = [vars(module) for name, module in sys.modules.items() if name != "__main__" and module]
    seen, waiting = {id(each) for each in (app_state(), *modules)}, [root]
    while waiting:
        if isinstance(found := waiting.pop(), Ratings):
            return True
        if id(found) not in seen and not isinstance(found, type | types.ModuleType):
            seen.add(id(found))
            waiting += gc.get_referents(found)
    return False


@pytest.mark.parametrize(("page", "view"), VIEWS)
def test_a_session_holds_no_data(dataset, page, view):
    finished(workspace := workspace_for(dataset))
    app = visit(page, data=dataset.id, **view)
    if page == "recommend":
        app = run(one(app.button, "Rules").click())
    assert holds_ratings(workspace.store.experiment) and not holds_ratings(app)
