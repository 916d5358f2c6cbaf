"""A list for someone who is not in the data, from a few items that they rate or tick."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
import streamlit as st

from pages.common import address
from pages.common.panels.item_search import item_label, search_items
from pages.common.panels.lists import REASONS, predicted_ratings, show_list
from pages.common.panels.rules import rules_for
from pages.common.text import plain
from pages.common.widgets import showing
from recsys.data.ratings import Ratings
from recsys.data.summary import scale_steps
from recsys.recommending.recommender import Recommender
from recsys.service.workspace import Workspace

_MOST_STEPS = 11


def newcomer(
    workspace: Workspace, models: Mapping[str, Recommender], rater: Recommender | None, rules: dict[str, Any]
) -> None:
    ratings = workspace.store.ratings
    steps = _steps(ratings)
    tastes = _tastes(steps)
    picks, *columns = st.columns([2, 3] if len(models) == 1 else [1, 1, 1], gap="medium")
    with picks:
        _picker(workspace, steps, tastes)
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


def _steps(ratings: Ratings) -> list[float]:
    """The ratings that can be given. There are none where items are only ticked."""
    return list(scale_steps(ratings, _MOST_STEPS)) if ratings.kind == "ratings" else []


def _tastes(steps: list[float]) -> dict[str, float | None]:
    """The view's ticked items, or its `item:rating` pairs whose rating is on the scale."""
    if not steps:
        return dict.fromkeys(address.get_all("rated"))
    written = {f"{step:g}": step for step in steps}
    pairs = (each.rpartition(":") for each in address.get_all("rated"))
    return {item: written[value] for item, _, value in pairs if value in written}


def _picker(workspace: Workspace, steps: list[float], tastes: dict[str, float | None]) -> None:
    ratings = workspace.store.ratings
    label = "Rate a few items" if ratings.kind == "ratings" else "Tick a few items that you like"
    offered = search_items(workspace, ratings, label)
    with st.container(gap="xsmall"):
        for item in offered:
            _row(ratings, item, steps, tastes)
        if earlier := [item for item in tastes if item not in offered and item in ratings.items]:
            st.caption("Chosen before")
        for item in earlier:
            _row(ratings, item, steps, tastes)
    if tastes:
        st.button(
            "Start over",
            on_click=lambda: address.update(rated=None),
            type="tertiary",
            icon=":material/restart_alt:",
        )


def _row(ratings: Ratings, item: str, steps: list[float], tastes: dict[str, float | None]) -> None:
    key, name = f"taste {ratings.items.get_loc(item)}", item_label(ratings, item)

    def changed(value: float | bool | None) -> None:
        now = {other: rating for other, rating in _tastes(steps).items() if other != item}
        if value is not None and value is not False:
            now[item] = None if value is True else value
        rated = [id if rating is None else f"{id}:{rating:g}" for id, rating in now.items()]
        address.update(rated=rated[: address.MOST_VALUES])

    if not steps:
        st.checkbox(name, **showing(key, item in tastes, changed))
        return
    with st.container(
        horizontal=len(steps) <= 6, vertical_alignment="center", wrap=len(steps) > 6, gap="xxsmall"
    ):
        st.markdown(name, width="stretch")
        st.segmented_control(
            name,
            steps,
            format_func="{:g}".format,
            label_visibility="collapsed",
            size="small" if len(steps) > 6 else None,
            wrap=True,
            **showing(key, tastes.get(item), changed),
        )
