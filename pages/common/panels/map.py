"""The map of items or users, with the neighbours of a chosen point."""

from functools import partial

import numpy as np
import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from pages.common import address, scripts
from pages.common.charts.map import MapChart
from pages.common.frame import go_to
from pages.common.text import marked_names, plain
from pages.common.widgets import chart, choice, segments_in_address
from recsys.compute.arrays import Array
from recsys.data.wording import counted
from recsys.embedding import maps
from recsys.recommending.recommender import Recommender
from recsys.recommending.similarity import Side
from recsys.service.model_maps import ModelMaps
from recsys.service.status import RunStatus
from recsys.service.workspace import Workspace

_NEIGHBOURS = 10
_OFFERED = 50
_MOST_LIT = 500
_LAYOUTS = {"neighbours": "Neighbours", "3d": "3-D", "axes": "Axes"}


def factor_map(
    workspace: Workspace, run: RunStatus, fitted: Recommender, side: Side, controls: DeltaGenerator
) -> None:
    store, ratings, space = workspace.store, fitted.ratings, fitted.space
    ids, names = (
        (ratings.items, marked_names(ratings, ratings.items))
        if side == "items"
        else (ratings.users, "User " + ratings.users)
    )
    with controls:
        help = (
            "Neighbours and 3-D keep similar ones together (t-SNE). Axes shows the two main directions (PCA)."
        )
        layout = segments_in_address("Layout", "layout", _LAYOUTS, resets="zoom", help=help)
        categories = None
        if side == "items" and ratings.catalog.category_names:
            colour = segments_in_address("Colour", "colour", {"cluster": "Cluster", "category": "Category"})
            if colour == "category":
                categories = store.cached(("categories", len(ids)), partial(maps.main_categories, ratings))
    left, right = st.columns([5, 2])
    with right:
        lit = _neighbours(workspace, fitted, side, ids, names)
    with left:
        if side == "items":
            lit = _users_items(fitted) | lit
        made = ModelMaps(store, run.model, side)
        placed, clusters = made.placed(layout), made.clusters
        dimensions = 3 if layout == "3d" else 2
        if len(new := placed.shown[space.counts(side)[placed.shown] == 0]):
            lit = {"New": new} | lit
        placed = placed.including(space, side, np.concatenate(list(lit.values())))
        narrow = "Mobi" in st.context.headers.get("User-Agent", "")
        drawn = MapChart(
            placed, dimensions, names, space.counts(side), clusters, categories, lit, _zoom(), narrow
        )
        chart(drawn.figure(), toolbar=True, key="map")
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption(_caption(side, len(placed.shown), len(ids)), width="stretch")
            if address.get("zoom"):
                st.button("Show it all", on_click=lambda: address.update(zoom=None), type="tertiary")
        _listen(side, ids)


def _caption(side: Side, shown: int, total: int) -> str:
    part = f" Showing the top {shown:,} of {total:,}; search finds them all." if shown < total else ""
    larger = "popular" if side == "items" else "active"
    return (
        f"Similar {side} lie close together, and larger points are more {larger}. Click one for its "
        f"neighbours, and scroll to zoom.{part}"
    )


def _zoom() -> list[float]:
    numbers = pd.to_numeric(address.get("zoom").split(","), errors="coerce")
    is_flat = len(numbers) == 4 and (numbers[1::2] <= numbers[::2]).any()
    return numbers.tolist() if np.isfinite(numbers).all() and not is_flat else []


def _listen(side: Side, ids: pd.Index) -> None:
    """Put the browser's clicks and zooming into the view."""

    def clicked() -> None:
        if isinstance(code := st.session_state.map_events.point, int) and 0 <= code < len(ids):
            address.update(**{side[:-1]: ids[code]})

    def zoomed() -> None:
        address.update(zoom=",".join(f"{number:.5g}" for number in st.session_state.map_events.zoom or ()))

    scripts.mount("map", key="map_events", on_point_change=clicked, on_zoom_change=zoomed)


def _neighbours(
    workspace: Workspace, fitted: Recommender, side: Side, ids: pd.Index, names: pd.Index
) -> dict[str, Array]:
    noun = side[:-1]

    def choose(id: str) -> None:
        address.update(**{noun: id, "zoom": None})

    hint = "Search by name or ID" if side == "items" else "Search by ID"
    text = st.text_input(
        hint,
        key=f"search {side}",
        on_change=lambda: st.session_state.update(searched=True),
        placeholder=hint,
        icon=":material/search:",
        label_visibility="collapsed",
        max_chars=100,
    )
    matches = workspace.store.lookup(fitted.ratings, side).find(text) if text else ids[:0]
    if st.session_state.pop("searched", False) and len(matches):
        choose(matches[0])
    chosen = address.get(noun)
    if text and matches.empty:
        st.caption(f"No {noun} matches “{plain(text)}”.")
    popular = ids[maps.most_active(fitted.space, side, _OFFERED)]
    if chosen not in ids:
        if chosen:
            st.warning(f"The data has no {noun} “{plain(chosen)}”.")
        chosen = popular[0]
    options = pd.Index([chosen]).append(matches if text else popular).unique()
    labels = dict(zip(options, names[ids.get_indexer(options)], strict=True))
    choice("Neighbours of", labels, chosen, choose, filter_mode=None)
    code = ids.get_loc(chosen)
    near, similarities = fitted.space.nearest(side, code, _NEIGHBOURS)
    table = pd.DataFrame({noun.title(): names[near], "Alike": similarities})
    help = "The cosine between their factors, discounted where there are few ratings: 1 is the same taste."
    config = {
        noun.title(): st.column_config.TextColumn(width=220),
        "Alike": st.column_config.NumberColumn(format="%.2f", help=help, width=55),
    }
    st.dataframe(table, hide_index=True, column_config=config, row_height=30)
    if side == "users" and st.button("See this user's recommendations", icon=":material/recommend:"):
        go_to("recommend", **{"user": chosen, "for": None})
    return {"Neighbours": near, "Chosen": np.array([code])}


def _users_items(fitted: Recommender) -> dict[str, Array]:
    """The history and the list of the user who was chosen on any page."""
    ratings, user = fitted.ratings, address.get("user")
    if user not in ratings.users:
        return {}
    history = ratings.matrix[[ratings.users.get_loc(user)]].indices
    with st.container(horizontal=True, vertical_alignment="center"):
        part = f" ({_MOST_LIT} shown)" if len(history) > _MOST_LIT else ""
        lit = st.toggle(
            f"Light up user {plain(user)}: {counted(len(history), 'item')}{part} and their top 10", True
        )
        if st.button("Back to their list", type="tertiary", icon=":material/recommend:"):
            go_to("recommend", **{"for": None})
    if not lit:
        return {}
    return {
        "Already has": history[:_MOST_LIT],
        "Recommended": ratings.items.get_indexer(fitted.recommend([user])["item"]),
    }
