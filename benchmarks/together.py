"""Bought together against plain pair counts: python -m benchmarks.together DATA

One item of each later order is given, drawn at random, and the order's other items are the hits.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

import recsys
from benchmarks.forward_tests import TESTS

DISCOUNTS = 1 / np.log2(np.arange(10) + 2)


def pair_counts(train: pd.DataFrame, sources: pd.Series) -> pd.DataFrame:
    lines = train[["order_id", "item"]].drop_duplicates()
    pairs = lines[lines["item"].isin(sources.unique())].rename(columns={"item": "source"}).merge(lines)
    counts = (
        pairs[pairs["source"] != pairs["item"]].value_counts(["source", "item"]).reset_index(name="orders")
    )
    # Popular items win ties.
    counts["popularity"] = counts["item"].map(lines["item"].value_counts())
    top = counts.sort_values(["orders", "popularity"], ascending=False).groupby("source").head(10)
    return top.assign(rank=top.groupby("source").cumcount() + 1)


def ndcg(lists: pd.DataFrame, given: pd.DataFrame, later: pd.DataFrame) -> float:
    hits = given.merge(lists[["source", "rank", "item"]]).merge(later)
    gains = pd.Series(DISCOUNTS[hits["rank"] - 1]).groupby(hits["order_id"]).sum()
    ideal = later["order_id"].value_counts()[given["order_id"]].map(lambda size: DISCOUNTS[: size - 1].sum())
    return float((gains / ideal).sum() / len(given))


def main() -> None:
    for name in ("retail-new", "journey-new"):
        train, test = TESTS[name].split.apply(TESTS[name].load(Path(sys.argv[1])))
        later = test.events[["order_id", "item"]].drop_duplicates()
        later = later[later.duplicated("order_id", keep=False)]
        known = later[train.items.get_indexer(later["item"]) >= 0]
        given = known.groupby("order_id").sample(random_state=0).rename(columns={"item": "source"})
        sources, fitted = given["source"].unique(), recsys.ALS().fit(train)
        lists = {
            "pair counts": pair_counts(train.events, given["source"]),
            "together": fitted.together(sources),
            "similar (ALS)": fitted.similar(sources),
        }
        print(
            name,
            f"{len(given):,} orders",
            {kind: round(ndcg(each, given, later), 4) for kind, each in lists.items()},
        )


if __name__ == "__main__":
    main()
