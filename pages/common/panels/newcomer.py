"""A list for someone who is not in the data, from a few items that they rate or tick."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
import streamlit as st

from pages.common.panels.lists import REASONS, predicted_ratings, rules_for, show_list
from pages.common.text import plain
from recsys.data.ratings import Ratings
from recsys.data.summary import find_items, scale_steps
from recsys.data.wording import shorten
from recsys.recommending.recommender import Recommender
from recsys.service.workspace import Workspace

_OFFERED = 6
_MOST_CHOSEN = 100


def newcomer(
    workspace: Workspace, models: Mapping[str, Recommender], rater: Recommender | None, rules: dict[str, Any]
) -> None:
    ratings = workspace.store.ratings
    tastes: dict[str, float | None] = st.session_state.setdefault(
        f"tastes {workspace.store.dataset.id} {ratings.kind}", {}
    )
    picks, *columns = st.columns([2, 3] if len(models) == 1 else [1, 1, 1], gap="medium")
    with picks:
        _picker(ratings, tastes)
        if skipped := [item for item in tastes if item not in ratings.items]:
            st.warning(plain(f"Skipped, because the models have not met them: {', '.join(skipped)}."))
    known = {item: value for item, value in tastes.items() if item in ratings.items}
    for column, (label, model) in zip(columns, models.items(), strict=True):
        listed = model.recommend_for(known, focus=True, reasons=REASONS, **rules_for(model, rules))
        predicted = (
            predicted_ratings(
                rater,
                listed["item"],
                lambda items: pd.DataFrame({"predicted": rater.predict_for(known, items)}),
            )
            if rater and known
            else None
        )
        popular = "Popular items, until you name something that you like"
        with column:
            show_list(
                popular if listed.attrs["popular"] else f"Your top {rules['n']} from {label}",
                listed,
                model,
                predicted,
                narrow=len(models) > 1,
            )


def _picker(ratings: Ratings, tastes: dict[str, float | None]) -> None:
    label = "Rate a few items" if ratings.kind == "ratings" else "Tick a few items that you like"
    text = st.text_input(
        label, placeholder="Search by name or ID", icon=":material/search:", live=True, max_chars=100
    )
    offered = find_items(ratings, text, _OFFERED)
    if offered.empty:
        unmet = text.strip() in ratings.catalog.items
        st.caption(f"Nobody has item “{plain(text)}” yet." if unmet else f"No item matches “{plain(text)}”.")
    with st.container(gap="xsmall"):
        for item in offered:
            _row(ratings, item, tastes)
        if earlier := [item for item in tastes if item not in offered and item in ratings.items]:
            st.caption("Chosen before")
        for item in earlier:
            _row(ratings, item, tastes)
    if tastes:
        st.button("Start over", on_click=tastes.clear, type="tertiary", icon=":material/restart_alt:")


def _row(ratings: Ratings, item: str, tastes: dict[str, float | None]) -> None:
    key, name = (
        f"taste {ratings.items.get_loc(item)}",
        plain(shorten(ratings.catalog.names_of([item])[0], 70)),
    )
    has_ratings = ratings.kind == "ratings"

    def changed() -> None:
        if (value := st.session_state[key]) is None or value is False:
            tastes.pop(item, None)
        elif item in tastes or len(tastes) < _MOST_CHOSEN:
            tastes[item] = value if has_ratings else None

    st.session_state[key] = tastes.get(item) if has_ratings else item in tastes
    if not has_ratings:
        st.checkbox(name, key=key, on_change=changed)
        return
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        st.markdown(name, width="stretch")
        st.segmented_control(
            name,
            scale_steps(ratings, 5),
            format_func="{:g}".format,
            key=key,
            on_change=changed,
            label_visibility="collapsed",
        )
