"""Each user's events in the order in which they happened."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from recsys.compute.arrays import Array, run_starts, stable_order
from recsys.data.events import DAY, NO_TIME, Events


@dataclass(frozen=True, eq=False)
class Timeline:
    """What users took and kept, oldest first. User u's entries lie from `starts[u]` to `starts[u + 1]`.

    Codes and `values` are those of the merged ratings. `ages` are days before the data's end, and 0 without
    times. `steps` count the user's later orders or, without orders, their later events.
    """

    starts: Array
    items: Array
    values: Array
    ages: Array
    steps: Array
    item_count: int

    @classmethod
    def of(cls, log: Events) -> "Timeline":
        pairs, pair_rows, moments = log.pairs, log.pair_rows, log.moments
        rows = np.flatnonzero(log.positive & (pair_rows >= 0))
        rows = rows[stable_order(moments[rows])]
        rows = rows[stable_order(pairs.users.codes[pair_rows[rows]])]
        if len(rows) > len(pairs):  # two lines for one item at one moment are one purchase
            visits = np.cumsum(run_starts(log.users.codes[rows], moments[rows]))
            rows = rows[~pd.Index(visits * len(log.items.labels) + log.items.codes[rows]).duplicated()]
        own = pair_rows[rows]
        counts = np.bincount(users := pairs.users.codes[own], minlength=len(pairs.users.labels))
        starts, baskets = (
            np.r_[0, np.cumsum(counts)],
            np.cumsum(run_starts(log.baskets[rows]), dtype=np.int32),
        )
        steps = baskets[starts[1:] - 1][users] - baskets
        values, ages = pairs.values[own].astype(np.float32), ages_in_days(moments[rows], log.end)
        return cls(starts, pairs.items.codes[own], values, ages, steps, len(pairs.items.labels))

    def take(self, users: Array) -> "Timeline":
        sizes = self.starts[users + 1] - self.starts[users]
        starts = np.r_[0, np.cumsum(sizes)]
        rows = np.arange(starts[-1]) + np.repeat(self.starts[users] - starts[:-1], sizes)
        return Timeline(
            starts, self.items[rows], self.values[rows], self.ages[rows], self.steps[rows], self.item_count
        )

    def matrix(self, weights: Array) -> csr_array:
        """Users × items, with a weight for each entry. An item's entries for one user count as their sum."""
        return csr_array((weights, self.items, self.starts), (len(self.starts) - 1, self.item_count))


def ages_in_days(times: Array, end: int | None) -> Array:
    """Days from each time to `end`. A row without a time is as old as the oldest."""
    if end is None:
        return np.zeros(len(times), dtype=np.float32)
    oldest = times.min(where=times != NO_TIME, initial=end)
    return ((end - times.clip(oldest, end)) / DAY).astype(np.float32)


def decay(ages: Array, half_life: float) -> Array:
    """A weight that halves with each `half_life` of age, but never underflows."""
    return np.exp2(-np.minimum(ages / np.float32(half_life), 40), dtype=np.float32)
