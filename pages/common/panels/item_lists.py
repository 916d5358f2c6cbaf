"""What is bought together with an item or a basket, and what is like it."""

from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from pages.common import address
from pages.common.delivery import download
from pages.common.panels.downloads import file_format, refusal_of
from pages.common.panels.item_search import item_label, search_items
from pages.common.text import marked_names, plain
from pages.common.widgets import showing
from recsys.data.wording import counted, shorten
from recsys.recommending.export import export_item_lists
from recsys.recommending.item_lists import Relation
from recsys.recommending.recommender import Recommender
from recsys.recommending.rules import Rules
from recsys.service.workspace import Workspace

_GROUPS = {
    "order": "in one order",
    "session": "in one session",
    "day": "by one user on one day",
    "user": "by the same user",
}


def item_lists(workspace: Workspace, label: str, fitted: Recommender, rules: dict[str, Any]) -> None:
    ratings, n = fitted.ratings, rules["n"]
    rules = {name: rule for name, rule in rules.items() if name not in ("n", "repeats", "order")}
    chosen = list(dict.fromkeys(item for item in address.get_all("item") if item in ratings.items))
    if unknown := [item for item in address.get_all("item") if item not in ratings.items]:
        st.warning(f"The data has no item “{plain(unknown[0])}”.")
    chosen = chosen or [ratings.items[ratings.item_counts.argmax()]]
    st.session_state.on_screen["item"] = chosen
    picks, *columns = st.columns([4, 5, 5], gap="medium")
    with picks:
        _picker(workspace, fitted, chosen)
    is_basket = len(chosen) > 1
    taken = "Bought together" if ratings.kind == "interactions" else "Liked together"
    titles: dict[Relation, tuple[str, str]] = {
        "together": (
            "Add-ons for the basket" if is_basket else taken,
            f"Taken {_GROUPS[fitted.baskets.unit]}. Recent and small ones count more.",
        ),
        "similar": ("Similar", f"The nearest items according to {label}."),
    }
    for column, (relation, (title, about)) in zip(columns, titles.items(), strict=True):
        found = fitted.item_lists(relation, chosen, n, is_basket, Rules(**rules))
        names = marked_names(ratings, ratings.items[found.items])
        with column:
            st.markdown(f"**{title}**", help=plain(about))
            if len(names):
                table = pd.DataFrame(
                    {"Item": [f"**{plain(shorten(name, 70))}**" for name in names]}, found.ranks
                )
                st.table(table, border="horizontal", hide_header=True)
            if note := found.attrs.get("note"):
                st.info(note)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"**For all {counted(len(ratings.items), 'item')}**", width="content")
        format = file_format()
        refused = refusal_of(format, len(ratings.items) * n)
        for relation, title in zip(titles, (taken, "Similar items"), strict=True):
            write = partial(export_item_lists, fitted, relation=relation, n=n, format=format, **rules)
            download(title, write, f"{relation}.{format}", disabled=bool(refused))
    if refused:
        st.warning(plain(refused))


def _picker(workspace: Workspace, fitted: Recommender, chosen: list[str]) -> None:
    ratings, items = fitted.ratings, fitted.ratings.items
    offered = search_items(workspace, ratings, "Item")

    def ticked(item: str, is_on: bool) -> None:
        # The item that the page opened on was not the visitor's choice, so it makes way.
        others = [each for each in address.get_all("item") if each != item and each in items]
        address.update(item=[*others, item][: address.MOST_VALUES] if is_on else others)

    with st.container(gap="xsmall"):
        for item in dict.fromkeys([*(each for each in chosen if each not in offered), *offered]):
            name = item_label(ratings, item)
            st.checkbox(name, **showing(f"item {items.get_loc(item)}", item in chosen, partial(ticked, item)))
    st.caption("Tick several for a basket.")
