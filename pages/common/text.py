"""Text for the pages. Users' text stays text in Markdown."""

import math
import re
from collections.abc import Sequence
from datetime import datetime, timedelta, timezone
from typing import Any

import pandas as pd
import streamlit as st

from recsys.data.ids import among
from recsys.data.ratings import Ratings
from recsys.data.wording import distinct
from recsys.storage.dataset import Dataset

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
    return names.where(~among(items, ratings.new_items), names + " (new)")


def file_size(size: float) -> str:
    return f"{size / 1e6:,.1f} MB" if size >= 1e6 else f"{math.ceil(size / 1e3)} kB"


def dataset_labels(datasets: Sequence[Dataset]) -> dict[str, str]:
    """By id: the name, when it was uploaded by the visitor's clock, and the file's size."""
    labels, zone = {}, timezone(-timedelta(minutes=st.context.timezone_offset or 0))
    for dataset, name in zip(datasets, distinct(each.metadata.name for each in datasets), strict=True):
        added = datetime.fromtimestamp(dataset.metadata.added, zone)
        when = [f"{added.day} {added:%b %H:%M}"] if dataset.metadata.added else []
        labels[dataset.id] = " · ".join([name, *when, file_size(dataset.size)])
    return labels
