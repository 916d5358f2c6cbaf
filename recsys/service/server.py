"""What the server process needs: allowed host names, tuning, a warm start and regular sweeps."""

import ctypes
import gc
import logging
import platform
import sys
import threading
import time
from collections.abc import Callable

import pyarrow as pa
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware

from recsys.data.splitting import Split
from recsys.service.app_state import AppState
from recsys.service.launcher import LOCAL_HOSTS, is_local
from recsys.service.look_ahead import prepare_views
from recsys.service.plan import PlanFile
from recsys.service.run_store import RunStore
from recsys.service.workspace import Workspace

_SWEEP_SECONDS = 60
_M_MMAP_THRESHOLD, _M_ARENA_MAX = -3, -8


def middleware() -> list[Middleware]:
    """On one's own machine, refuse other host names, by which a web site could reach the app."""
    return [Middleware(TrustedHostMiddleware, allowed_hosts=LOCAL_HOSTS)] if is_local() else []


def start(state: AppState) -> None:
    """Tune the process, then warm up and sweep in the background."""
    # A kernel that returns must wait for a page to let go of the GIL, by default for 5 ms each time.
    sys.setswitchinterval(0.0005)
    pa.set_memory_pool(pa.system_memory_pool())  # its own pool keeps what each thread has used
    # So does the C library, which gives each new thread an arena, and every click runs on a new thread.
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1 if state.hosted else 2)
        if state.hosted:  # an array of its own pages goes back to the system at once, and leaves no hole
            ctypes.CDLL(None).mallopt(_M_MMAP_THRESHOLD, 128 * 1024)
    gc.freeze()  # the libraries' objects stay for good, and going through them would stall a click
    threading.Thread(target=_maintain, args=(state,), daemon=True).start()


def _maintain(state: AppState) -> None:
    _carry_on(_warm_up, state)
    while True:
        _carry_on(AppState.sweep, state)
        time.sleep(_SWEEP_SECONDS)


def _carry_on(chore: Callable[[AppState], object], state: AppState) -> None:
    """Whatever fails, expired uploads must go on being deleted."""
    try:
        chore(state)
    except Exception:
        logging.getLogger(__name__).exception("The server's upkeep failed")


def _warm_up(state: AppState) -> None:
    """Train the sample's default runs, and load what the pages need, before the first visitor asks."""
    store = RunStore(state, state.datasets.sample("sample"), Split())
    workspace = Workspace(store, PlanFile(store.dataset), "server")
    if workspace.plan.requests is None:
        workspace.start_missing()
    prepare_views(workspace)
