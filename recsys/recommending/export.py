"""Lists and factors as CSV or Parquet, written block by block."""

import codecs
import os
from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from typing import IO, Any, Literal, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from recsys.compute.parallel import spans
from recsys.compute.workers import OnShare
from recsys.data.ratings import Ratings
from recsys.errors import InputError
from recsys.recommending.recommender import Recommender, checked_length
from recsys.recommending.rules import Order, Rules
from recsys.recommending.similarity import Side
from recsys.storage.archive import PathLike, atomic_write

Format: TypeAlias = Literal["csv", "parquet"]
Target: TypeAlias = PathLike | IO[bytes]

_BLOCK_ROWS = 100_000
_FORMULA = r"^(?:\s*[=+\-@]|[\t\r])"
_NUMBER = r"^[+-]?\d+(\.\d+)?$"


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
    rules = Rules(categories=categories, allow=allow, block=block, repeats=repeats, niche=niche, order=order)
    users, short = fitted.ratings.users, 0
    rater = rater or (fitted if fitted.predicts_ratings else None)

    def blocks() -> Iterator[pd.DataFrame]:
        nonlocal short
        for block in spans(len(users), max(1, _BLOCK_ROWS // checked_length(n))):
            lists = fitted.lists(users[block], n, reasons, rules)
            short += len(users[block]) - int((lists["rank"] == n).sum())
            yield described(lists, fitted, rater)
            if on_progress:
                on_progress(block.stop / len(users))

    write_table(blocks(), target, format, fitted.ratings)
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

    write_table(map(block, spans(len(vectors), _BLOCK_ROWS // 5)), target, format, ratings)


def format_of(path: PathLike) -> Format:
    return "parquet" if Path(path).suffix.lower() in (".parquet", ".pq") else "csv"


def write_table(
    blocks: Iterable[pd.DataFrame], target: Target, format: Format | None, ratings: Ratings
) -> None:
    """Parquet holds text exactly. In a CSV, text that a spreadsheet would run gets a leading apostrophe."""
    import pyarrow.csv
    import pyarrow.parquet

    if format not in (None, "csv", "parquet"):
        raise InputError(f"format is {format!r}. Use 'csv' or 'parquet'.")
    tables: Iterator[pa.Table] = (
        pa.Table.from_pandas(block, preserve_index=False).replace_schema_metadata() for block in blocks
    )
    with ExitStack() as stack:
        if isinstance(target, str | os.PathLike):
            format, target = format or format_of(target), stack.enter_context(atomic_write(target))
        if format != "parquet":
            tables = map(_without_formulas, tables)
            # Excel needs the mark to show accents, and plain programs are better off without it.
            if not all(
                texts.str.isascii().all() for texts in (ratings.users, ratings.items, ratings.item_names)
            ):
                target.write(codecs.BOM_UTF8)
        first = next(tables)
        kind = pyarrow.parquet.ParquetWriter if format == "parquet" else pyarrow.csv.CSVWriter
        with kind(target, first.schema) as writer:
            for table in chain([first], tables):
                writer.write_table(table.cast(first.schema))


def as_text(texts: pd.Series) -> pd.Series:
    """With an apostrophe before whatever a spreadsheet would take for a formula."""
    return texts.mask(texts.str.contains(_FORMULA) & ~texts.str.match(_NUMBER), "'" + texts)


def _without_formulas(table: pa.Table) -> pa.Table:
    for place, column in enumerate(table.columns):
        if pa.types.is_large_string(column.type):
            table = table.set_column(
                place, table.field(place), pa.array(as_text(pd.Series(column, dtype="str")))
            )
    return table


def _names(ratings: Ratings, items: Any) -> Any:
    return ratings.item_names.take(ratings.items.get_indexer(items)).array
