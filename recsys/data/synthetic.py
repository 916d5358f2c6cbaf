"""Seeded, long-tailed ratings with real structure, for tests and benchmarks."""

import numpy as np
import pandas as pd

from recsys.compute.arrays import Array
from recsys.data.events import Events
from recsys.data.ids import Ids
from recsys.data.ratings import Ratings

_TASTES = 12
_RANK = 4
_CHUNK = 1_000_000


def synthetic(rows: int, users: int, items: int, seed: int = 0) -> Ratings:
    """Up to `rows` ratings from 1 to 5. Users favour a group of items, and rate by hidden factors."""
    random = np.random.default_rng(seed)
    activity = random.lognormal(0, 1, users)
    popularity = random.permutation(1 / (np.arange(items) + max(2, items / 100)))
    pairs = np.empty(0, dtype=np.int64)
    for _ in range(40):
        if (short := rows - len(pairs)) <= 0:
            break
        draws = int(1.3 * short) + rows // 20 + 1
        user = np.repeat(np.arange(users), random.multinomial(draws, activity / activity.sum()))
        pairs = _distinct(np.concatenate([pairs, user * items + _choices(user, popularity, random)]))
    user, item = np.divmod(random.permutation(pairs)[:rows], items)
    user_rows, item_rows = (random.normal(0, 0.55, (count, _RANK + 1)) for count in (users, items))
    values = 3.5 + 0.7 * (user_rows[user, 0] + item_rows[item, 0]) + random.normal(0, 0.7, len(user))
    for start in range(0, len(user), _CHUNK):
        part = slice(start, start + _CHUNK)
        values[part] += np.einsum("ij,ij->i", user_rows[user[part], 1:], item_rows[item[part], 1:])
    times = (1_500_000_000 + random.integers(200_000_000, size=len(user))).astype("datetime64[s]")
    ids = [
        Ids(codes, pd.RangeIndex(1, n + 1).astype("str")).pruned()
        for codes, n in ((user, users), (item, items))
    ]
    return Ratings(Events(ids[0], ids[1], values.round().clip(1, 5), "ratings", times))


def _distinct(numbers: Array) -> Array:
    numbers.sort()
    return numbers[np.r_[True, numbers[1:] != numbers[:-1]]]


def _choices(user: Array, popularity: Array, random: np.random.Generator) -> Array:
    """An item for each entry: mostly from the user's own twelfth of the catalogue, by popularity."""
    own = random.random(len(user)) < 0.6
    place = random.random(len(user))
    place[own] = (user[own] % _TASTES + place[own]) / _TASTES
    return np.searchsorted(np.cumsum(popularity), place * popularity.sum()).clip(max=len(popularity) - 1)
