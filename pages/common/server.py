"""Streamlit's hooks for start-up and errors."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

import streamlit as st

from pages.common.state import app_state
from pages.common.text import plain
from recsys.errors import RecsysError
from recsys.service.server import start


@asynccontextmanager
async def lifespan(_app: Any) -> AsyncIterator[None]:
    start(app_state())
    yield
    app_state().queue.cancel_all()


def show_error(error: Exception) -> bool:
    if isinstance(error, RecsysError):
        st.error(plain(str(error)))
    else:
        st.error("Something went wrong on this page. Your data is safe: reload the page to go on.")
    return True
