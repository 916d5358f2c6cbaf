"""Embeddings: what a model has learned, as a map and factor by factor."""

import streamlit as st

from pages.common import session
from pages.common.frame import page, wait_for_runs
from pages.common.panels.axes import factor_view
from pages.common.panels.map import factor_map
from pages.common.widgets import model_picker, segments

with page("Embeddings", "The tastes that a model has found.") as workspace:
    runs = wait_for_runs(workspace)
    with_factors = [run for run in runs if run.model.has_factors]
    controls = st.container(horizontal=True, vertical_alignment="bottom")
    with controls:
        run = model_picker(
            workspace, runs, session.compare_runs(workspace, runs).best_of(with_factors or runs)
        )
        shown = segments("Show", ["Items", "Users", "Factors"], key="map of")
    fitted = workspace.store.fitted(run.model)
    if shown == "Factors":
        factor_view(workspace, run, fitted, controls)
    else:
        factor_map(workspace, run, fitted, "items" if shown == "Items" else "users", controls)
