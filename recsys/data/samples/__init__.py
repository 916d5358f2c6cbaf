"""The bundled data sets. NOTICE.md has their terms."""

from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from recsys.data.catalog import Catalog
from recsys.data.events import Events
from recsys.data.ids import Ids
from recsys.data.ratings import Ratings

MOVIELENS_TERMS = (
    "MovieLens latest-small, by GroupLens (Harper and Konstan 2015, doi:10.1145/2827872). For research: "
    "commercial use needs their permission, publications must acknowledge them, and no endorsement or "
    "warranty is implied."
)
SHOP_TERMS = (
    "A year of groceries for a random part of the households in the Complete Journey, by 84.51°, from "
    "Boehmke's R package completejourney (CC0). The product names are made from each product's type and size."
)
_WORKED_EXAMPLE = ((0, 3, 4, 5, 2), (3, 5, 2, 2, 5), (5, 3, 0, 4, 3), (5, 5, 5, 0, 5), (2, 3, 0, 2, 2))


@cache
def sample() -> tuple[Ratings, Catalog]:
    """MovieLens latest-small: 100,004 ratings of 9,066 films by 671 users, with titles and genres."""
    rows, catalog = _table("movielens-ratings"), _catalog("movielens-films")
    times = rows["time"].to_numpy().astype("datetime64[s]")
    log = Events(Ids.of(rows["user"]), Ids.of(rows["item"]), rows["value"], "ratings", times)
    return Ratings(log, catalog=catalog), catalog


@cache
def shop_sample() -> Ratings:
    """A year of grocery orders from the Complete Journey, with product names and categories."""
    rows = _table("shop-orders")
    users, items, orders = (Ids.of(rows[name]) for name in ("user", "item", "order_id"))
    log = Events(users, items, rows["value"], "interactions", rows["time"].to_numpy(), orders)
    return Ratings(log, catalog=_catalog("shop-products"))


@cache
def worked_example() -> Ratings:
    """Five users and five items with four ratings missing: small enough to follow by hand."""
    matrix = np.array(_WORKED_EXAMPLE)
    users, items = np.nonzero(matrix)
    ids = pd.RangeIndex(5).astype("str")
    log = Events(Ids(users, ids), Ids(items, ids), matrix[users, items], "ratings")
    return Ratings(log, catalog=Catalog(ids, "Item " + ids, pd.Index([""] * 5)))


def _table(name: str) -> pd.DataFrame:
    from pyarrow.parquet import ParquetFile

    return ParquetFile(Path(__file__).with_name(f"{name}.parquet")).read(use_threads=False).to_pandas()


def _catalog(name: str) -> Catalog:
    items, names, categories = (pd.Index(column.astype("str").array) for _, column in _table(name).items())
    return Catalog(items, names, categories)
