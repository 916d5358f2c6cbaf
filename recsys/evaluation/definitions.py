"""The name and plain meaning of each metric, for every place that shows one."""

from typing import NamedTuple

import pandas as pd


class Metric(NamedTuple):
    title: str
    meaning: str
    format: str = "{:.3f}"


METRICS = {
    "ndcg": Metric("NDCG@10", "List quality from 0 to 1: more hits, nearer the top, is higher."),
    "hit_rate": Metric("Hit rate", "The share of users whose top 10 has at least one hit.", "{:.1%}"),
    "precision": Metric("Precision@10", "The share of a user's top 10 that are hits."),
    "recall": Metric("Recall@10", "The share of a user's possible hits that reach their top 10."),
    "rmse": Metric(
        "RMSE", "The typical error of a predicted rating, with large errors counting more. Lower is better."
    ),
    "mae": Metric("MAE", "The average distance between a predicted and a real rating. Lower is better."),
    "coverage": Metric("Coverage", "The share of all items that appear in someone's top 10.", "{:.1%}"),
    "popularity": Metric(
        "Popularity bias",
        "The mean of log(1 + users) over listed items: higher means more bestsellers.",
        "{:.2f}",
    ),
    "personalization": Metric(
        "Lists differ", "The share of two users' lists that is not the same.", "{:.0%}"
    ),
    "seconds": Metric("Training time", "How long one fit on the training part took.", "{:.2f} s"),
}


def formatted(table: pd.DataFrame) -> pd.DataFrame:
    """A table of metrics as text, under their titles."""
    return pd.DataFrame(
        {
            METRICS[name].title: column.map(METRICS[name].format.format).where(column.notna(), "")
            for name, column in table.items()
        }
    )
