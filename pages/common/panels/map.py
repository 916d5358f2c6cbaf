"""The map of items or users, with the neighbours of a chosen point."""

from functools import partial

import numpy as np
import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from pages.common import address, session
from pages.common.charts import factors as charts
from pages.common.frame import go_to, watch_job
from pages.common.text import marked_names, plain
from pages.common.widgets import chart, choice, segments
from recsys.compute.arrays import Array
from recsys.data.summary import find_items, find_users
from recsys.data.wording import counted
from recsys.embedding import maps
from recsys.recommending.recommender import Recommender
from recsys.recommending.similarity import Side
from recsys.service.status import RunStatus
from recsys.service.workspace import Workspace

_NEIGHBOURS = 10
_MOST_LIT = 500


def factor_map(
    workspace: Workspace, run: RunStatus, fitted: Recommender, side: Side, controls: DeltaGenerator
) -> None:
    ratings = fitted.ratings
    ids, names = (
        (ratings.items, marked_names(ratings, ratings.items))
        if side == "items"
        else (ratings.users, "User " + ratings.users)
    )
    with controls:
        views = ["2-D", "3-D", "t-SNE"]
        help = (
            "2-D and 3-D show the main directions (PCA). t-SNE keeps neighbours together, and takes a few "
            "seconds."
        )
        view = segments("View", views, help=help, key="map view")
        by_category = False
        if side == "items" and ratings.catalog.category_names:
            options = ["Cluster", "Category"]
            by_category = segments("Colour", options, key="map colour") == "Category"
    left, right = st.columns([5, 2])
    with right:
        lit = _neighbours(fitted, side, ids, names)
    with left:
        if side == "items":
            lit = _users_items(fitted) | lit
        placed = _tsne(workspace, run, side) if view == "t-SNE" else None
        placed = placed or workspace.store.cached(
            ("pca", run.model, side), partial(maps.pca_map, fitted.space, side)
        )
        if len(new := placed.shown[fitted.space.counts(side)[placed.shown] == 0]):
            lit = {"New": new} | lit
        if by_category:
            groups = workspace.store.cached(("categories", len(ids)), partial(maps.main_categories, ratings))
        else:
            groups = workspace.store.cached(
                ("clusters", run.model, side), partial(maps.clusters, fitted.space, side)
            )
        figure = charts.factor_map(
            placed, names, fitted.space.counts(side), groups, lit, 3 if view == "3-D" else 2
        )

        def clicked() -> None:
            for point in st.session_state["map"].selection.points[:1]:
                if isinstance(code := point.get("customdata"), int) and 0 <= code < len(ids):
                    address.update(**{side[:-1]: ids[code]})

        chart(figure, toolbar=True, key="map", on_select=clicked, selection_mode="points")
        notes = [
            f"Similar {side} lie close together, and larger points are more "
            f"{'popular' if side == 'items' else 'active'}. Click one for its neighbours."
        ]
        if len(placed.shown) < len(ids):
            notes.append(f"Showing the top {len(placed.shown):,} of {len(ids):,}; search finds them all.")
        if fitted.scorer.item_features() is not None:
            notes.append("Items are placed by their words.")
        elif not fitted.space.learned:
            notes.append(f"{run.label} has no factors, so the data's own main directions stand in.")
        st.caption(plain(" ".join(notes)))


def _tsne(workspace: Workspace, run: RunStatus, side: Side) -> maps.Map | None:
    """The t-SNE map if it is ready. If not, it is started."""
    if placed := workspace.store.tsne(run.model, side):
        return placed
    with session.reporting(lambda text: st.warning(plain(f"{text} Showing the 2-D view."))):
        workspace.start_tsne(run.model, side)
        watch_job(workspace, workspace.store.tsne_key(run.model, side), "t-SNE is on its way")
    return None


def _neighbours(fitted: Recommender, side: Side, ids: pd.Index, names: pd.Index) -> dict[str, Array]:
    noun, find = side[:-1], partial(find_items if side == "items" else find_users, fitted.ratings)

    def searched() -> None:
        if len(found := find(st.session_state[f"search {side}"], 1)):
            address.update(**{noun: found[0]})

    hint = "Search by name or ID" if side == "items" else "Search by ID"
    text = st.text_input(
        hint,
        key=f"search {side}",
        on_change=searched,
        placeholder=hint,
        icon=":material/search:",
        label_visibility="collapsed",
        max_chars=100,
    )
    matches, chosen = find(text), address.get(noun)
    if text and matches.empty:
        st.caption(f"No {noun} matches “{plain(text)}”.")
    if chosen not in ids:
        if chosen:
            st.warning(f"The data has no {noun} “{plain(chosen)}”.")
        chosen = find("", 1)[0]
    options = pd.Index([chosen]).append(matches).unique()
    labels = dict(zip(options, names[ids.get_indexer(options)], strict=True))
    choice("Neighbours of", labels, chosen, lambda id: address.update(**{noun: id}))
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
        go_to("recommend", user=chosen)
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
            go_to("recommend")
    if not lit:
        return {}
    return {
        "Already has": history[:_MOST_LIT],
        "Recommended": ratings.items.get_indexer(fitted.recommend([user])["item"]),
    }
