"""The search box from which items are ticked or rated."""

import pandas as pd
import streamlit as st

from pages.common.text import plain
from recsys.data.ratings import Ratings
from recsys.data.wording import shorten
from recsys.service.workspace import Workspace

_OFFERED = 6


def search_items(workspace: Workspace, ratings: Ratings, label: str) -> pd.Index:
    """The best matches for what is typed, or a line that says why there are none."""
    text = st.text_input(
        label, placeholder="Search by name or ID", icon=":material/search:", live=True, max_chars=100
    )
    offered = workspace.store.lookup(ratings, "items").find(text, _OFFERED)
    if offered.empty:
        unmet = text.strip() in ratings.catalog.items
        st.caption(f"Nobody has item “{plain(text)}” yet." if unmet else f"No item matches “{plain(text)}”.")
    return offered


def item_label(ratings: Ratings, item: str) -> str:
    return plain(shorten(ratings.catalog.names_of([item])[0], 70))
