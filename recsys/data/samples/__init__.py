"""The bundled data sets. NOTICE.md has the terms of the MovieLens sample."""

from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from recsys.data.catalog import Catalog
from recsys.data.ratings import Ratings

SAMPLE_TERMS = (
    "MovieLens latest-small, by GroupLens (Harper and Konstan 2015, doi:10.1145/2827872). For research: "
    "commercial use needs their permission, publications must acknowledge them, and no endorsement or "
    "warranty is implied."
)
_WORKED_EXAMPLE = ((0, 3, 4, 5, 2), (3, 5, 2, 2, 5), (5, 3, 0, 4, 3), (5, 5, 5, 0, 5), (2, 3, 0, 2, 2))


@cache
def sample() -> tuple[Ratings, Catalog]:
    """MovieLens latest-small: 100,004 ratings of 9,066 films by 671 users, with titles and genres."""
    rows = pd.read_parquet(Path(__file__).with_name("movielens-ratings.parquet"))
    films = pd.read_parquet(Path(__file__).with_name("movielens-films.parquet"))
    catalog = Catalog(*(pd.Index(column.astype("str").array) for _, column in films.items()))
    user_codes, users = pd.factorize(rows["user"])
    item_codes, items = pd.factorize(rows["item"])
    times = rows["time"].to_numpy().astype("datetime64[s]")
    ids = users.astype("str"), items.astype("str")
    return Ratings(user_codes, item_codes, rows["value"], times, *ids, "ratings", catalog=catalog), catalog


@cache
def worked_example() -> Ratings:
    """Five users and five items with four ratings missing: small enough to follow by hand."""
    matrix = np.array(_WORKED_EXAMPLE)
    users, items = np.nonzero(matrix)
    ids = pd.RangeIndex(5).astype("str")
    catalog = Catalog(ids, "Item " + ids, pd.Index([""] * 5))
    return Ratings(users, items, matrix[users, items], None, ids, ids, "ratings", catalog=catalog)
