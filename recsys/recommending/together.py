"""Which items are taken together."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from recsys.compute.arrays import Array, group_maxima, rows_of, with_values
from recsys.compute.jit import kernel
from recsys.compute.products import sparse_product
from recsys.data.events import DAY, Events
from recsys.data.preference import disliked
from recsys.data.ratings import Ratings
from recsys.data.timeline import ages_in_days, decay

_HALF_LIFE = 180
# Each item is taken to have been in this many more groups, with whatever is usual.
_PRIOR_GROUPS = 80
_TREND_DAYS, _TREND_POWER = 7, 0.35


class Baskets:
    """Items in groups: orders, or else sessions, a user's day, or all that a user has. `unit` says which.

    Two items count once for each group that has both: less in a large group, and less as it ages. Among
    rare pairs the usual item wins, and an item that is rising is lifted.
    """

    def __init__(self, ratings: Ratings) -> None:
        log, items = ratings.log, ratings.log.items.codes_in(ratings.items)
        # What was sent back, or rated badly, is no add-on.
        counts = (
            log.positive
            & (items >= 0)
            & ((log.pair_rows >= 0) | log.users.absent)
            & ~disliked(log.values, ratings)
        )
        for self.unit, keys in _groupings(log):
            rows = np.flatnonzero(counts & (keys >= 0))
            groups, distinct = pd.factorize(keys[rows])
            cells = np.ones(len(rows), dtype=bool), (groups, items[rows])
            self._items = csr_array(cells, (len(distinct), len(ratings.items))).astype(np.float32)
            if self._items.nnz > len(distinct):
                break
        sizes = np.diff(self._items.indptr)
        ages = np.zeros(len(sizes), dtype=np.float32)
        if log.times is not None and log.end is not None:
            ages = ages_in_days(group_maxima(groups, log.times.view(np.int64)[rows], len(sizes)), log.end)
        weights, recent = (decay(ages, days) / np.sqrt(sizes) for days in (_HALF_LIFE, _TREND_DAYS))
        usual, lately = (
            totals / (totals.sum() or 1) for totals in (weights @ self._items, recent @ self._items)
        )
        self._groups = with_values(self._items, np.repeat(weights, sizes)).T.tocsr()
        self._prior = (_PRIOR_GROUPS * weights.sum() / max(len(weights), 1) * usual).astype(np.float32)
        self._lifts = (((lately + 1 / len(usual)) / (usual + 1 / len(usual))) ** _TREND_POWER).astype(
            np.float32
        )

    def scores(self, sources: Array) -> Array:
        """Sources × items, with -inf where the two were never together."""
        counts = sparse_product(rows_of(self._groups, sources), self._items)
        _counts_to_scores(counts, self._prior, self._lifts)
        return counts


@kernel
def _counts_to_scores(counts: Array, prior: Array, lifts: Array) -> None:
    for row in range(len(counts)):
        for item in range(len(prior)):
            count = counts[row, item]
            counts[row, item] = (count + prior[item]) * lifts[item] if count > 0 else np.float32(-np.inf)


def _groupings(log: Events) -> Iterator[tuple[str, Array]]:
    """A key for each event under each way of grouping, or -1 where it has none."""
    if log.orders:
        yield "order", np.where(log.orders.absent, -1, log.baskets)
    if log.sessions:
        yield "session", np.where(log.sessions.absent, -1, log.sessions.codes)
    if log.times is not None:
        days = pd.factorize(log.times.view(np.int64) // DAY)[0]
        yield (
            "day",
            np.where(
                log.users.absent | np.isnat(log.times), -1, days * len(log.users.labels) + log.users.codes
            ),
        )
    yield "user", np.where(log.users.absent, -1, log.users.codes)
