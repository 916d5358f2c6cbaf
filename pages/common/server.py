"""Hooks into the web server: start-up, host names and errors."""

import ctypes
import platform
import sys
import threading
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

import pyarrow as pa
import streamlit as st
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware

from recsys.errors import RecsysError
from recsys.service.launcher import LOCAL_HOSTS, is_local

_SWEEP_SECONDS = 60
_M_ARENA_MAX = -8


def middleware() -> list[Middleware]:
    """On one's own machine, refuse other host names, by which a web site could reach the app."""
    return [Middleware(TrustedHostMiddleware, allowed_hosts=LOCAL_HOSTS)] if is_local() else []


@asynccontextmanager
async def lifespan(_app: Any) -> AsyncIterator[None]:
    from pages.common.state import site

    # A kernel that returns must wait for a page to let go of the GIL, by default for 5 ms each time.
    sys.setswitchinterval(0.0005)
    pa.set_memory_pool(pa.system_memory_pool())  # its own pool keeps what each thread has used
    # So does the C library, which gives each new thread an arena, and every click runs on a new thread.
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 2)
    threading.Thread(target=_keep_house, daemon=True).start()
    yield
    site().queue.cancel_all()


def show_error(error: Exception) -> bool:
    from pages.common.text import plain

    if isinstance(error, RecsysError):
        st.error(plain(str(error)))
    else:
        st.error("Something went wrong on this page. Your data is safe: reload the page to go on.")
    return True


def _keep_house() -> None:
    from pages.common.state import site
    from recsys.service.workspace import warm_up

    warm_up(site())
    while True:
        site().sweep()
        time.sleep(_SWEEP_SECONDS)
