"""Lists and factors as files."""

from collections.abc import Collection, Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from recsys.compute.parallel import spans
from recsys.compute.workers import OnShare
from recsys.data.ids import as_ids
from recsys.data.ratings import Ratings
from recsys.errors import InputError, names_its_keywords
from recsys.recommending.item_lists import Relation
from recsys.recommending.recommender import Recommender, checked_length
from recsys.recommending.rules import Order, Rules
from recsys.recommending.similarity import Side
from recsys.recommending.tables import Format, Target, format_for, write_table

_BLOCK_ROWS = 100_000


def described(lists: pd.DataFrame, fitted: Recommender, rater: Recommender | None = None) -> pd.DataFrame:
    """Lists with each item's name, its rating as `rater` predicts it, and the reasons by name and by id."""
    ratings = fitted.ratings
    frame = lists[["user", "rank", "item"]].assign(name=_names(ratings, lists["item"]), score=lists["score"])
    if rater:
        frame["predicted_rating"] = rater.predict(lists["user"], lists["item"], unknown="baseline").round(3)
    if "because" in lists:
        because = pa.chunked_array(pa.array(lists["because"])).combine_chunks()
        names = pa.array(_names(ratings, pd.Index(because.flatten(), dtype="str")), pa.large_string())
        for column, texts, separator in (("because", names, "; "), ("because_items", because.flatten(), "|")):
            nested = pa.ListArray.from_arrays(pc.subtract(because.offsets, because.offsets[0]), texts)
            frame[column] = pd.array(pc.binary_join(nested, pa.scalar(separator, texts.type)), dtype="str")
        frame["basis"] = lists["basis"]
    return frame


@names_its_keywords
def export_lists(
    fitted: Recommender,
    target: Target,
    n: int = 10,
    *,
    format: Format | None = None,
    reasons: int = 3,
    rater: Recommender | None = None,
    on_progress: OnShare | None = None,
    categories: Collection[str] | None = None,
    allow: Collection[Any] | None = None,
    block: Collection[Any] | None = None,
    repeats: bool | None = None,
    niche: float = 0.0,
    order: Order = "default",
) -> int:
    """Write everyone's top n, and return how many users got fewer."""
    rules = Rules.among(locals())
    users, short = fitted.ratings.users, 0
    rater = rater or (fitted if fitted.predicts_ratings else None)

    def blocks() -> Iterator[pd.DataFrame]:
        nonlocal short
        for block in spans(len(users), max(1, _BLOCK_ROWS // checked_length(n))):
            lists = fitted.lists(users[block], n, reasons, rules).to_frame("user")
            short += len(users[block]) - int((lists["rank"] == n).sum())
            yield described(lists, fitted, rater)
            if on_progress:
                on_progress(block.stop / len(users))

    _write(blocks(), target, format_for(target, format, len(users) * _longest(n, fitted)), fitted.ratings)
    return short


@names_its_keywords
def export_item_lists(
    fitted: Recommender,
    target: Target,
    relation: Relation = "together",
    n: int = 10,
    *,
    items: Any = None,
    basket: bool = False,
    format: Format | None = None,
    on_progress: OnShare | None = None,
    categories: Collection[str] | None = None,
    allow: Collection[Any] | None = None,
    block: Collection[Any] | None = None,
    niche: float = 0.0,
) -> int:
    """Write the `together` or the `similar` lists of some items or of all, and return how many are short."""
    rules, ratings, short = Rules.among(locals()), fitted.ratings, 0
    sources = ratings.items if items is None else as_ids(items)
    size = len(sources) if basket else _BLOCK_ROWS // checked_length(n)

    def blocks() -> Iterator[pd.DataFrame]:
        nonlocal short
        for span in spans(len(sources), max(1, size)) or [slice(0, 0)]:
            found = fitted.item_lists(
                relation, None if basket and items is None else sources[span], n, basket, rules
            )
            short += int((found.lengths() < n).sum())
            frame = found.to_frame("source")
            frame.insert(1, "source_name", frame["source"] if basket else _names(ratings, frame["source"]))
            frame.insert(4, "name", _names(ratings, frame["item"]))
            yield frame
            if on_progress:
                on_progress(span.stop / max(1, len(sources)))

    _write(
        blocks(),
        target,
        format_for(target, format, (1 if basket else len(sources)) * _longest(n, fitted)),
        ratings,
    )
    return short


def export_factors(
    fitted: Recommender, target: Target, side: Side = "items", *, format: Format | None = None
) -> None:
    """A row for each user or item: its id, name and bias where it has them, and its factors."""
    if not fitted.space.learned:
        raise InputError(f"{fitted.model.title} learns no factors. Use a model such as ALS or SVDpp.")
    ratings, vectors, biases = fitted.ratings, fitted.space.vectors(side), fitted.scorer.rating_biases()
    labels = (
        {"user": ratings.users} if side == "users" else {"item": ratings.items, "name": ratings.item_names}
    )
    if biases:
        labels["bias"] = getattr(biases, side)
    # Rows are padded with zeros.
    width = np.flatnonzero(fitted.space.vectors("items").any(axis=0)).max(initial=0) + 1

    def block(rows: slice) -> pd.DataFrame:
        factors = {f"factor_{k + 1}": vectors[rows, k] for k in range(width)}
        return pd.DataFrame({name: column[rows] for name, column in labels.items()} | factors)

    blocks = map(block, spans(len(vectors), _BLOCK_ROWS // 5))
    _write(blocks, target, format_for(target, format, len(vectors)), ratings)


def _longest(n: int, fitted: Recommender) -> int:
    return min(checked_length(n), len(fitted.ratings.items))


def _write(blocks: Iterable[pd.DataFrame], target: Target, format: Format, ratings: Ratings) -> None:
    is_ascii = all(texts.str.isascii().all() for texts in (ratings.users, ratings.items, ratings.item_names))
    write_table(blocks, target, format, is_ascii)


def _names(ratings: Ratings, items: Any) -> Any:
    return ratings.item_names.take(ratings.items.get_indexer(items)).array
