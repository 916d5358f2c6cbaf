"""The baselines' figures for a shop, in pandas alone."""

import numpy as np
import pandas as pd


def _kept(rows):
    """The purchases of the pairs that add up to more than nothing, once for each moment."""
    net = rows.groupby(["user", "item"])["value"].transform("sum")
    return rows[(net > 0) & (rows["value"] > 0)].drop_duplicates(["user", "item", "time"])


def figures(rows, date, repeats):
    """For Popularity, Trending and BuyAgain: NDCG@10 and the hit rate after the date."""
    before, after = _kept(rows[rows["time"] < date]), _kept(rows[rows["time"] >= date])
    age = (before["time"].max() - before["time"]) / pd.Timedelta(days=1)
    trend = (0.5 ** (age.groupby([before["item"], before["user"]]).min() / 7)).groupby("item").sum()
    own = (0.5 ** (age / 60)).groupby([before["user"], before["item"]]).sum()
    counts, had = before.groupby("item")["user"].nunique(), before.groupby("user")["item"].agg(set)
    discounts, results = 1 / np.log2(np.arange(2, 12)), []
    for user, took in after[after["user"].isin(had.index)].groupby("user")["item"].agg(set).items():
        if not (wanted := took if repeats else took - had[user]):
            continue
        again = (1e-4 * trend / trend.max()).add(own[user], fill_value=0)
        for name, scores in {"Popularity": counts, "Trending": trend, "BuyAgain": again}.items():
            hits = (scores if repeats else scores.drop(had[user])).nlargest(10).index.isin(wanted)
            results.append((name, hits @ discounts / discounts[: len(wanted)].sum(), hits.any()))
    return pd.DataFrame(results, columns=["model", "ndcg", "hit_rate"]).groupby("model").mean()
