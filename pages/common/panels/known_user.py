"""One user's history beside their recommendations."""

import random
from collections.abc import Mapping
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from pages.common import address
from pages.common.charts.data import completed_matrix
from pages.common.frame import go_to
from pages.common.panels.lists import REASONS, predicted_ratings, show_list, why
from pages.common.panels.rules import rules_for
from pages.common.text import plain
from pages.common.widgets import chart, choice, lazy_expander, showing
from recsys.data.ratings import Ratings
from recsys.data.summary import history_of, typical_user
from recsys.data.wording import counted
from recsys.recommending.recommender import Recommender
from recsys.service.workspace import Workspace

# A browser is slow with a longer list.
_MOST_OPTIONS = 2000
_MOST_SUGGESTED = 20
_MOST_HISTORY = 2000
_SMALL_MATRIX = 40


def user_picker(workspace: Workspace) -> str:
    ratings = workspace.store.ratings
    users, user = ratings.users, address.get("user") or typical_user(ratings)

    def choose(id: str) -> None:
        address.update(user=id.strip() if id not in users else id)

    # A select box can't ignore accents, as the search does.
    if len(users) <= _MOST_OPTIONS and users.str.isascii().all():
        # Short ids first, so that typing one in full puts it on top.
        names = {id: id for id in sorted(users.tolist(), key=lambda id: (len(id), id))}
        choice("User ID", names, user, choose, filter_mode="contains", width=150)
    else:
        help = f"Type any of the {len(users):,} IDs, or part of one."
        st.text_input("User ID", help=help, width=150, max_chars=200, **showing("user", user, choose))
    st.button("Random", icon=":material/shuffle:", on_click=lambda: address.update(user=random.choice(users)))
    st.session_state.on_screen["user"] = user
    return user


def known_user(
    workspace: Workspace,
    user: str,
    models: Mapping[str, Recommender],
    rater: Recommender | None,
    rules: dict[str, Any],
) -> None:
    fitted = next(iter(models.values()))
    ratings = fitted.ratings
    if user not in ratings.users:
        _unknown(workspace, user)
        return
    *columns, history = st.columns([5, 2] if len(models) == 1 else [4, 4, 3], gap="medium")
    lists = []
    for column, (label, model) in zip(columns, models.items(), strict=True):
        lists.append(listed := model.recommend([user], reasons=REASONS, **rules_for(model, rules)))
        with column:
            show_list(
                f"Top {rules['n']} from {label}",
                listed,
                model,
                predicted_ratings(rater, listed["item"], partial(rater.breakdown, [user])) if rater else None,
                narrow=len(models) > 1,
            )
    with history:
        _history(user, ratings)
        if st.button("Show on the map", icon=":material/scatter_plot:"):
            go_to("embeddings", show=None, zoom=None, user=user, model=st.session_state.on_screen["model"])
    if len(lists) > 1:
        st.caption(
            f"The two lists have {counted(int(lists[0]['item'].isin(lists[1]['item']).sum()), 'item')} "
            "in common."
        )
    if len(lists[0]) and (details := lazy_expander("Why this item?", "why")).open:
        with details:
            why(user, lists[0], fitted, rater)


def small_matrix(rater: Recommender | None) -> None:
    if rater and max(rater.ratings.shape) <= _SMALL_MATRIX:
        chart(completed_matrix(rater.completed(), rater.ratings))


def _history(user: str, ratings: Ratings) -> None:
    rows = history_of(ratings, ratings.users.get_loc(user))
    part = f" (the top {_MOST_HISTORY:,} are shown)" if len(rows) > _MOST_HISTORY else ""
    st.markdown(f"**User {plain(user)} has {counted(len(rows), 'item')}**{part}")
    rows, value = rows.head(_MOST_HISTORY), "Rating" if ratings.kind == "ratings" else "Count"
    table = pd.DataFrame({"Item": ratings.catalog.names_of(rows["item"]), value: rows["value"]})
    config = {"Item": st.column_config.TextColumn(width=200), value: st.column_config.NumberColumn(width=60)}
    st.dataframe(table, hide_index=True, column_config=config, placeholder="seen")


def _unknown(workspace: Workspace, user: str) -> None:
    near = workspace.store.lookup(workspace.store.ratings, "users").find(user, _MOST_SUGGESTED)
    st.warning(f"The data has no user “{plain(user)}”.{' Is it one of these?' if len(near) else ''}")
    with st.container(horizontal=True):
        for id in near:
            st.button(plain(id), f"suggested {id}", on_click=address.update, kwargs={"user": id})
