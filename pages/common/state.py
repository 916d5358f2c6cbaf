"""The one `AppState` of this server."""

import threading

import streamlit as st
from cachetools import cached

from recsys.service.app_state import AppState


@cached({}, condition=threading.Condition())
def app_state() -> AppState:
    return AppState(upload_bytes=st.get_option("server.maxUploadSize") * 2**20)
