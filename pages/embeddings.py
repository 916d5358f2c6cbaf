"""Embeddings: what a model has learned, as a map and factor by factor."""

import streamlit as st

from pages.common.frame import page, ready_entries
from pages.common.panels.axes import factor_view
from pages.common.panels.map import factor_map
from pages.common.widgets import model_picker, segments

with page("Embeddings", "The tastes that a model has found.") as desk:
    entries = ready_entries(desk)
    with_factors = [entry for entry in entries if entry.model.has_factors]
    controls = st.container(horizontal=True, vertical_alignment="bottom")
    with controls:
        entry = model_picker(desk, entries, desk.best(entries, among=with_factors))
        shown = segments("Show", ["Items", "Users", "Factors"], key="map of")
    fitted = desk.bench.fitted(entry.model)
    if shown == "Factors":
        factor_view(desk, entry, fitted, controls)
    else:
        factor_map(desk, entry, fitted, "items" if shown == "Items" else "users", controls)
