"""Embeddings: what a model has learned, as a map and factor by factor."""

import streamlit as st

from pages.common import session
from pages.common.frame import page, wait_for_runs
from pages.common.panels.axes import factor_view
from pages.common.panels.map import factor_map
from pages.common.text import plain
from pages.common.widgets import model_picker, segments_in_address

VIEWS = {"items": "Items", "users": "Users", "factors": "Factors"}

with page("Embeddings", "Which items, and which users, are alike.") as workspace:
    runs = wait_for_runs(workspace)
    controls = st.container(horizontal=True, vertical_alignment="bottom")
    with controls:
        run = model_picker(workspace, runs, session.compare_runs(workspace, runs).default_map())
        shown = segments_in_address("Show", "show", VIEWS, resets="zoom")
    fitted = workspace.store.fitted(run.model)
    if not fitted.space.learned:
        by_words = fitted.scorer.item_features() is not None
        stand_in = (
            "the words that describe the items"
            if by_words
            else "the data itself, the same for every such model"
        )
        st.info(plain(f"{run.label} learns no factors. Shown here are the main directions of {stand_in}."))
    if shown == "factors":
        factor_view(workspace, run, fitted, controls)
    else:
        factor_map(workspace, run, fitted, "items" if shown == "items" else "users", controls)
