"""A list of recommendations, the rules that shape it, and why an item is on it."""

from collections.abc import Callable

import pandas as pd
import streamlit as st

from pages.common.charts.factors import signed_bars
from pages.common.text import marked_names, plain
from pages.common.widgets import chart
from recsys.data.ids import among
from recsys.data.wording import shorten
from recsys.recommending.recommender import Recommender

REASONS = 2
_LEADS = {
    "contribution": "Because of",
    "similarity": "Similar to",
    "follows": "Often follows",
    "content": "Like",
    "new": "New, and like",
    "popular": "Popular",
    "trending": "Trending",
    "bought before": "Bought before",
}
_PLAIN_REASONS = {
    "popular": "It is popular. Nothing in this user's history lifts it above what anyone would get.",
    "trending": "It is trending. Nothing in this user's history lifts it above what anyone would get.",
    "bought before": "This user has taken it before. The more often and lately, the higher it stands.",
}


def predicted_ratings(
    rater: Recommender, items: pd.Series, predict: Callable[[pd.Series], pd.DataFrame]
) -> pd.DataFrame:
    """A row for each item, which is empty for one that nobody has rated yet."""
    rated = items[among(items, rater.ratings.items)]
    return (predict(rated).set_axis(rated.index) if len(rated) else pd.DataFrame({"predicted": []})).reindex(
        items.index
    )


def show_list(
    title: str, listed: pd.DataFrame, fitted: Recommender, predicted: pd.DataFrame | None, narrow: bool
) -> None:
    """A list as a table. `predicted` has a row for each item, with `predicted` and perhaps `plus_minus`."""
    st.markdown(f"**{plain(title)}**")
    catalog = fitted.ratings.catalog
    names = [f"**{plain(shorten(name, 90))}**" for name in marked_names(fitted.ratings, listed["item"])]
    table = pd.DataFrame({"Item": names}, listed["rank"].rename(None))
    if predicted is not None:
        table["Predicted"] = [f"{value:.1f}" if pd.notna(value) else "" for value in predicted["predicted"]]
        if "plus_minus" in predicted:
            table["Predicted"] += [
                f"&nbsp;:gray[±&nbsp;{value:.1f}]" * pd.notna(value) for value in predicted["plus_minus"]
            ]
    if names and not listed.attrs.get("popular"):
        reasons = [
            " · ".join(plain(shorten(name, 34)) for name in catalog.names_of(ids))
            for ids in listed["because"]
        ]
        leads = listed["basis"].map(_LEADS).tolist()
        # Where every row has the same lead, it is the column's heading.
        shared = leads[0] if len(set(leads)) == 1 and any(reasons) and not narrow else ""
        texts = (
            reasons
            if shared
            else [f"{lead} {text}".strip() for lead, text in zip(leads, reasons, strict=True)]
        )
        if narrow:
            table["Item"] += [f"  \n:small[:gray[{text}]]" for text in texts]
        else:
            table[shared or "Why"] = [f":gray[{text}]" for text in texts]
    if names:
        st.table(table, border="horizontal")
    if note := listed.attrs.get("note"):
        st.info(plain(note))


def why(user: str, listed: pd.DataFrame, fitted: Recommender, rater: Recommender | None) -> None:
    catalog = fitted.ratings.catalog
    names = dict(zip(listed["item"], catalog.names_of(listed["item"]), strict=True))
    item = st.selectbox("Item", names, format_func=names.__getitem__, label_visibility="collapsed", width=500)
    left, right = st.columns(2)
    with left:
        if (reasons := fitted.explain(user, item, 8).iloc[::-1]).empty:
            basis = listed["basis"][listed["item"] == item].iloc[0]
            st.caption(_PLAIN_REASONS.get(basis, _PLAIN_REASONS["popular"]))
        else:
            exact = reasons["basis"].iloc[0] != "similarity"
            title = "What their items add" if exact else "Their items that are most like it"
            chart(
                signed_bars(
                    catalog.names_of(reasons["item"]),
                    reasons["weight"].tolist(),
                    title,
                    "Contribution" if exact else "Similarity",
                )
            )
    if rater and item in rater.ratings.items:
        with right:
            parts = rater.breakdown([user], [item]).iloc[0]
            spread = f" ± {parts['plus_minus']:.2f}" if "plus_minus" in parts else ""
            title = f"Predicted {parts['predicted']:.2f}{spread} = the average, {parts['average']:.2f}, plus:"
            labels = {
                "taste": "Their taste for it",
                "item": "How the item is liked",
                "user": "How generous they are",
            }
            chart(signed_bars(list(labels.values()), parts[list(labels)].tolist(), title, "Rating points"))
