"""Recsys Lab's dashboard. `streamlit run app.py` serves it as a hosted demo; `recsys app`, for yourself."""

import streamlit as st

from pages.common import server
from recsys.service.server import middleware

PAGES = {
    "data": ":material/table:",
    "train": ":material/model_training:",
    "compare": ":material/leaderboard:",
    "embeddings": ":material/scatter_plot:",
    "recommend": ":material/recommend:",
}


def main() -> None:
    pages = [st.Page(f"pages/{name}.py", title=name.title(), icon=icon) for name, icon in PAGES.items()]
    # The first page lives at the root, so /data needs a twin to be a link like the others.
    twin = st.Page("pages/data.py", title="Data", url_path="data", visibility="hidden")
    pages[0] = st.Page("pages/data.py", title="Data", icon=PAGES["data"], url_path="start", default=True)
    st.navigation([*pages, twin], position="top").run()


app = st.App(main, lifespan=server.lifespan, middleware=middleware(), on_script_error=server.show_error)
