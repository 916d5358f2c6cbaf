"""The one `AppState` of this server."""

import threading

import streamlit as st
from cachetools import cached

from recsys.service.app_state import Site


@cached({}, condition=threading.Condition())
def site() -> Site:
    return Site(upload_bytes=st.get_option("server.maxUploadSize") * 2**20)
