"""The forward tests, on public data sets in one folder. docs/performance.md lists its files."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import pandas as pd

import recsys
from recsys import Ratings, Split


class ForwardTest(NamedTuple):
    load: Callable[[Path], Ratings]
    split: Split
    repeats: bool = False


def online_retail(folder: Path) -> Ratings:
    rows = pd.read_parquet(folder / "online-retail.parquet").dropna(subset="CustomerID")
    return recsys.read_ratings(rows[rows["Quantity"] > 0], value=False)


def complete_journey(folder: Path) -> Ratings:
    columns = ["household_id", "product_id", "transaction_timestamp", "basket_id"]
    rows = pd.read_parquet(folder / "transactions.parquet", columns=columns, filters=[("quantity", ">", 0)])
    return recsys.read_ratings(rows)


def movietweetings(folder: Path) -> Ratings:
    return recsys.read_ratings(folder / "ratings.dat", value=False)


def movielens(folder: Path) -> Ratings:
    return recsys.read_ratings(folder / "ml-100k.inter", value=False)


def beauty(folder: Path) -> Ratings:
    lines = map(str.split, (folder / "sequences.txt").read_text().splitlines())
    rows = [(user, item) for user, *items in lines for item in items]
    ratings = recsys.read_ratings(pd.DataFrame(rows, columns=["user", "item"]))
    return ratings.with_catalog(recsys.read_catalog(folder / "items.csv", ratings))


TESTS = {
    "retail-new": ForwardTest(online_retail, Split(date="2011-11-12")),
    "retail-any": ForwardTest(online_retail, Split(date="2011-11-12"), repeats=True),
    "journey-new": ForwardTest(complete_journey, Split(date="2017-12-19")),
    "journey-any": ForwardTest(complete_journey, Split(date="2017-12-19"), repeats=True),
    **{
        f"tweets-{day}": ForwardTest(movietweetings, Split(date=f"2013-{day}", days=14))
        for day in ("07-22", "08-05", "08-19")
    },
    "movielens": ForwardTest(movielens, Split(method="latest")),
    "beauty": ForwardTest(beauty, Split(method="last")),
}
