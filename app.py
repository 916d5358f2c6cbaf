"""Recsys Lab's dashboard. `streamlit run app.py` serves it as a hosted demo; `recsys app`, for yourself."""

import streamlit as st

from pages.common import server
from pages.common.navigation import navigate
from recsys.service.server import middleware

PAGES = {
    "data": ":material/table:",
    "train": ":material/model_training:",
    "compare": ":material/leaderboard:",
    "embeddings": ":material/scatter_plot:",
    "recommend": ":material/recommend:",
}


def main() -> None:
    # The first page lives at the root, so /data needs a twin to be a link like the others.
    start = st.Page("pages/data.py", title="Data", icon=PAGES["data"], url_path="start", default=True)
    twin, *others = (
        st.Page(f"pages/{name}.py", title=name.title(), icon=icon) for name, icon in PAGES.items()
    )
    navigate([start, *others], twin)


app = st.App(main, lifespan=server.lifespan, middleware=middleware(), on_script_error=server.show_error)
