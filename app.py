"""Recsys Lab's dashboard. `streamlit run app.py` serves it as a hosted demo; `recsys app`, for yourself."""

import streamlit as st

from pages.common import server
from pages.common.navigation import navigate
from recsys.service.server import middleware

ICONS = {
    "Data": ":material/table:",
    "Train": ":material/model_training:",
    "Compare": ":material/leaderboard:",
    "Embeddings": ":material/scatter_plot:",
    "Recommend": ":material/recommend:",
}


def main() -> None:
    # The first page lives at the root, so /data needs a twin to be a link like the others.
    start = st.Page("pages/data.py", title="Data", url_path="start", default=True)
    twin, *others = (st.Page(f"pages/{title.lower()}.py", title=title) for title in ICONS)
    navigate([start, *others], twin, ICONS)


app = st.App(main, lifespan=server.lifespan, middleware=middleware(), on_script_error=server.show_error)
