"""The history of someone who was not trained on, or who has taken more since."""

from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from recsys.compute.arrays import Array
from recsys.data.ids import as_ids, codes_of
from recsys.data.ratings import Ratings
from recsys.data.timeline import Timeline
from recsys.errors import InputError
from recsys.recommending.scorer import Newcomer, UserBatch

Tastes: TypeAlias = Mapping[Any, float | None] | Iterable[Any]


def read_tastes(
    ratings: Ratings, tastes: Tastes, skip_unknown: bool = False
) -> tuple[Array, Array, list[str]]:
    """The items' codes and values, oldest first, and the ids that were skipped."""
    has_ratings, (low, high) = ratings.kind == "ratings", ratings.scale
    if not isinstance(tastes, Mapping | pd.Series):
        given = tastes if isinstance(tastes, list) else as_ids(tastes).tolist()
        tastes = dict.fromkeys(reversed(dict.fromkeys(reversed(given))))
    ids, liked = list(tastes.keys()), high if has_ratings else 1.0
    codes, values = codes_of(ids, ratings.items, "item", skip_unknown), []
    for id, value in tastes.items():
        try:
            values.append(number := float(liked if value is None else value))
        except (TypeError, ValueError):
            number = -np.inf
        if not (np.isnan(number) or (low <= number <= high if has_ratings else 0 < number < 1e30)):
            wanted = f"a rating from {low:g} to {high:g}" if has_ratings else "a count above 0"
            raise InputError(f"The value for item “{id}” must be {wanted}.")
    known = codes >= 0
    return codes[known], np.array(values, np.float32)[known], [str(ids[at]) for at in np.flatnonzero(~known)]


def newcomer_batch(ratings: Ratings, codes: Array, values: Array, user: int | None = None) -> UserBatch:
    """Someone who took these items just now, in this order, after all that `user` has."""
    steps, count = np.arange(len(codes), dtype=np.int32)[::-1], len(ratings.items)
    ages = np.zeros_like(values) if ratings.has_times else steps.astype(np.float32)
    if user is not None:
        past = ratings.timeline.take(np.array([user]))
        if ratings.kind == "interactions":  # counts add up, where a new rating replaces the old
            totals = dict(zip(past.items.tolist(), past.values.tolist(), strict=True))
            values = values + np.array([totals.get(code, 0) for code in codes.tolist()], np.float32)
        ages = np.r_[past.ages + (0 if ratings.has_times else len(codes)), ages]
        steps, codes, values = (
            np.r_[past.steps + len(codes), steps],
            np.r_[past.items, codes],
            np.r_[past.values, values],
        )
    distinct, last, places = np.unique(codes[::-1], return_index=True, return_inverse=True)
    merged = values[::-1][last]
    matrix = csr_array((merged, distinct, np.array([0, len(distinct)], dtype=np.int32)), (1, count))
    timeline = Timeline(np.array([0, len(codes)]), codes, merged[places[::-1]], ages, steps, count)
    return UserBatch(Newcomer(matrix, timeline), np.zeros(1, np.int32))
