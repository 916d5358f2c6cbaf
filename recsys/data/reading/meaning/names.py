"""Item names and categories, from columns of the ratings table or from a table of items."""

import re
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from recsys.compute.arrays import Array, stable_order
from recsys.data.catalog import CATEGORY_SEPARATOR, Catalog
from recsys.data.ids import Ids, among
from recsys.data.reading.formats import words
from recsys.data.reading.formats.table import Column, Table, distinct, listing
from recsys.data.reading.meaning.ids import read_ids
from recsys.data.reading.meaning.roles import best
from recsys.data.wording import shorten
from recsys.errors import InputError

# MovieLens 100K's u.item ends in a flag for each of these, and has no header to say so.
_FLAGGED_GENRES = (
    "unknown Action Adventure Animation Children's Comedy Crime Documentary Drama Fantasy Film-Noir Horror "
    "Musical Mystery Romance Sci-Fi Thriller War Western"
)
_MOST_DETAILS, _LONGEST_DETAIL = 30, 500
_NO_CATEGORY = {"", "(no genres listed)", "unknown", "\\N", "N/A", "nan"}


def catalog_of(
    ids: Ids, items: pd.Index, name: Column | None, category: Column | None, times: Array | None
) -> Catalog:
    """For each id: its earliest name, and the categories of all its rows. Those in `items` come first."""
    every, places = _places(ids, items)
    names = _texts(places, name, times).groupby(level=0).first()
    return _catalog(every, len(items), places, names, _split(_texts(places, category), category))


def _places(ids: Ids, items: pd.Index) -> tuple[pd.Index, np.ndarray]:
    """`items` followed by the other ids, and each row's place among them."""
    every = items.append(ids.labels[(items.get_indexer(ids.labels) < 0) & (ids.labels != "")])
    return every, every.get_indexer(ids.labels).astype(np.int32)[ids.codes]


def read_items(table: Table, items: pd.Index) -> Catalog:
    """The catalog in a table that has a column of item ids."""
    key, ids = _id_column(table, items)
    others = [column for column in table.columns[table.saved_index :] if column is not key]
    others = [column for column in others if not _lists_ids(column, ids.labels)]
    texts = [column for column in others if _is_wording(column)]
    name = best(others, words.match_name) or best(texts, partial(words.match_id, words=words.ITEM))
    category = best([*texts, *others], words.match_category)
    if name is None and not words.match_name(key.heading):
        name = next((column for column in texts if column is not category), None)
    if category is None and table.headings is None:
        category = next((column for column in texts if column is not name and _is_grouping(column)), None)
    every, places = _places(ids, items)
    places[table.overfull] = -1
    categories = _split(_texts(places, category), category) if category else _flagged(places, others)
    if name is None and categories.empty:
        raise InputError(
            f"There are no names or categories among {listing(table.columns)}. "
            "Head their columns “title” and “genres”."
        )
    catalog = _catalog(every, len(items), places, _texts(places, name).groupby(level=0).first(), categories)
    details = _details(
        places, [column for column in others[:_MOST_DETAILS] if column not in (name, category)]
    )
    return replace(
        catalog, details=pd.Index(details.reindex(every.get_indexer(catalog.items), fill_value=""))
    )


def _details(places: np.ndarray, columns: list[Column]) -> pd.Series:
    """Each item's other text. A number that many items share, such as a brand's id, becomes a word."""
    details = pd.Series("", np.unique(places[places >= 0]), dtype="str")
    for number, column in enumerate(columns):
        is_code = column.is_numeric and column.is_whole and len(column.filled) > 2 and column.variety < 0.5
        if is_code or _is_wording(column):
            texts = _texts(places, column).str.slice(0, _LONGEST_DETAIL)
            texts = texts[~texts.index.duplicated()]
            details += " " + (f"column{number}_" + texts if is_code else texts).reindex(
                details.index, fill_value=""
            )
    return details.str.strip()


def _id_column(table: Table, items: pd.Index) -> tuple[Column, Ids]:
    """Row numbers and years match numeric ids by chance, so a column headed as an id goes first."""
    columns = table.columns[:40]
    ranks = {column: words.match_id(column.heading, words.ITEM) for column in columns}
    named = sorted((c for c, rank in ranks.items() if rank and not rank[0]), key=lambda c: ranks[c] or ())
    named += [column for column in columns if words.key(column.heading) in ("id", "code", "编号")]
    first = [] if named else columns[table.saved_index :][:1] + columns[: table.saved_index]
    rest = [c for c in columns if c not in named + first and not c.is_numeric]
    found = [(column, read_ids(column.cells)) for column in named + first + rest]
    matched = [int((items.get_indexer(ids.labels) >= 0).sum()) for _, ids in found]
    if not any(matched):
        column = found[0][0]
        raise InputError(
            f"None of the items is in this file: the ratings have ids like “{shorten(items[0])}”, and the "
            f"column “{shorten(column.name)}” has “{shorten(column.sample[0])}”. "
            "Use a file with the same item ids."
        )
    return next(pair for pair, count in zip(found, matched, strict=True) if count >= 0.8 * max(matched))


def _is_wording(column: Column) -> bool:
    is_link = column.mostly(lambda text: text.startswith("http"))
    return bool(column.filled) and not (column.is_numeric or column.is_dates or is_link)


def _lists_ids(column: Column, ids: pd.Index) -> bool:
    """Whether the cells list other items, as “also bought” does."""
    parts = [part for text in column.filled for part in re.findall(r"[^\s,;|\[\]'\"]+", text)]
    is_listing = len(parts) > 1.2 * len(column.filled) and not words.match_category(column.heading)
    are_codes = is_listing and all(any(map(str.isdigit, part)) for part in parts)
    return is_listing and (are_codes or among(parts, ids).mean() > 0.8)


def _is_grouping(column: Column) -> bool:
    repeats = len(column.filled) <= column.filled.total() / 2
    return repeats or any(CATEGORY_SEPARATOR in text for text in column.filled) or len(column.sample) < 20


def _texts(places: np.ndarray, column: Column | None, times: Array | None = None) -> pd.Series:
    """The different texts that each item has, the earliest first, indexed by the item's place."""
    if column is None:
        return pd.Series([], dtype="str")
    codes, distinct_texts = distinct(column.cells)
    order = slice(None) if times is None else stable_order(times.view(np.int64))
    pairs = pd.unique((places.astype(np.int64) * len(distinct_texts) + codes)[order][places[order] >= 0])
    at, code = np.divmod(pairs, len(distinct_texts))
    texts = pd.Series(distinct_texts.take(code), index=at, dtype="str").str.normalize("NFC")
    return texts[texts != ""]


def _split(texts: pd.Series, column: Column | None) -> pd.Series:
    """One category a row, from `A|B`, `A, B` or a list as Python or JSON writes it."""
    if column and column.heading.endswith(":token_seq"):
        separator = ", " if texts.str.contains(", ").any() else " "
    else:
        separator = next((mark for mark in "|;,、/" if texts.str.contains(mark, regex=False).any()), ",")

    def categories(text: str) -> list[str]:
        if not (text.startswith("[") and text.endswith("]")):
            return text.split(separator)
        label = r"""["']name["']: *""" if text.startswith("[{") else ""
        return [found[2] for found in re.finditer(label + r"""(["'])(.*?)\1""", text)]

    each = texts.astype(object).map(categories).explode().dropna().astype("str").str.strip(" '")
    return each[~each.isin(_NO_CATEGORY)]


def _flagged(places: np.ndarray, columns: list[Column]) -> pd.Series:
    """Categories from a column of 0 and 1 for each."""
    flags = [column for column in columns if column.filled and set(column.filled) <= {"0", "1"}]
    labels = [column.heading for column in flags]
    if not any(labels) and len(flags) == len(genres := _FLAGGED_GENRES.split()):
        labels = genres
    each = [
        pd.Series(label, index=(texts := _texts(places, column)).index[texts == "1"], dtype="str")
        for label, column in zip(labels, flags, strict=True)
        if len(flags) > 2 and label not in _NO_CATEGORY
    ]
    return pd.concat(each) if each else pd.Series([], dtype="str")


def _catalog(
    items: pd.Index, in_use: int, places: np.ndarray, names: pd.Series, categories: pd.Series
) -> Catalog:
    present = np.flatnonzero(np.bincount(places[places >= 0], minlength=len(items)))
    listed: dict[int, dict[str, None]] = {}
    for place, category in zip(categories.index.tolist(), categories.tolist(), strict=True):
        listed.setdefault(place, {})[category] = None
    joined = [CATEGORY_SEPARATOR.join(listed.get(place, ())) for place in present.tolist()]
    return Catalog(
        items[present],
        pd.Index(names.reindex(present, fill_value=""), dtype="str"),
        pd.Index(joined, dtype="str"),
        int(np.count_nonzero(present >= in_use)),
    )
