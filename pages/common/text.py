"""Users' text stays text in Markdown."""

import re
from typing import Any

import pandas as pd

from recsys.data.ratings import Ratings

_PUNCTUATION = re.compile(r"([\\`*_\[\]<>#|~$:!&{}]|^[-+=]|(?<=\d)[.)](?= |$))")
# Streamlit turns these into links, icons and arrows even when they are escaped. A word joiner splits them.
_STILL_ACTIVE = re.compile(
    r"(:(?=//|[\w+/-]+:)|www(?=\.)|(?<=\w)@(?=\w)|-(?=>|-)|<(?=-|=)|[>~](?==))", re.IGNORECASE
)


def plain(text: object) -> str:
    """Text escaped for whatever Streamlit renders as Markdown: labels, messages and `st.table`."""
    inert = _STILL_ACTIVE.sub("\\1\u2060", " ".join(str(text).split()))
    return _PUNCTUATION.sub(r"\\\1", inert)


def marked_names(ratings: Ratings, items: Any) -> pd.Index:
    """The items' names, with a mark after those that nobody has yet."""
    names = ratings.item_names if items is ratings.items else ratings.catalog.names_of(items)
    if ratings.new_items is None:
        return names
    return names.where(~pd.Index(items).isin(ratings.new_items), names + " (new)")


def megabytes(size: float) -> str:
    return f"{size / 1e6:,.1f} MB"
