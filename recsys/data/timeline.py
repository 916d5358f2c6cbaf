"""Each user's events in the order in which they happened."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from recsys.compute.arrays import Array, run_starts, stable_order
from recsys.data.events import DAY, NO_TIME, Events


@dataclass(frozen=True, eq=False)
class Timeline:
    """What users took and kept, oldest first. User u's entries lie from `starts[u]` to `starts[u + 1]`.

    Codes and `values` are those of the merged ratings. `steps` count the user's later orders or, without
    orders, their later events. `ages` are days before the data's end or, without times, steps.
    """

    starts: Array
    items: Array
    values: Array
    ages: Array
    steps: Array
    item_count: int

    @classmethod
    def of(cls, log: Events) -> "Timeline":
        pairs, rows = log.pairs, _in_order(log)
        own = log.pair_rows[rows]
        counts = np.bincount(pairs.users.codes[own], minlength=len(pairs.users.labels))
        starts, baskets = (
            np.r_[0, np.cumsum(counts)],
            np.cumsum(run_starts(log.baskets[rows]), dtype=np.int32),
        )
        steps = np.repeat(baskets[starts[1:] - 1], counts) - baskets
        ages = steps.astype(np.float32) if log.end is None else ages_in_days(log.moments, log.end)[rows]
        values = pairs.values.astype(np.float32)[own]
        return cls(starts, pairs.items.codes[own], values, ages, steps, len(pairs.items.labels))

    @property
    def users(self) -> Array:
        """Each entry's row."""
        return np.repeat(np.arange(len(self.starts) - 1, dtype=np.int32), np.diff(self.starts))

    @property
    def own_ages(self) -> Array:
        """Each entry's age at its user's last event."""
        return self.ages - self.ages[self.starts[1:][self.users] - 1]

    @cached_property
    def latest(self) -> Array:
        """The latest entry of each user and item, in the order of the matrix's cells."""
        keys = self.users.astype(np.int64) * self.item_count + self.items
        order = stable_order(keys)
        return order[np.roll(run_starts(keys[order]), -1)]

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


def _in_order(log: Events) -> Array:
    """The events that count, by user and then by time. Two lines for one item at one moment are one."""
    pair_rows, moments = log.pair_rows, log.moments
    rows = stable_order(moments).astype(np.int32)
    rows = rows[(log.positive & (pair_rows >= 0))[rows]]
    if len(rows) > len(log.pairs):
        by_pair = rows[stable_order(pair_rows[rows])]
        counts = np.zeros(len(log), dtype=bool)
        counts[by_pair] = run_starts(pair_rows[by_pair], moments[by_pair])
        rows = rows[counts[rows]]
    return rows[stable_order(log.pairs.users.codes[pair_rows[rows]])]


def ages_in_days(times: Array, end: int) -> Array:
    """Days from each time to `end`. A row without a time is as old as the oldest."""
    oldest = times.min(where=times != NO_TIME, initial=end)
    ages = times.clip(oldest, end)
    return np.subtract(end, ages, out=ages).astype(np.float32) / np.float32(DAY)


def decay(ages: Array, half_life: float) -> Array:
    """A weight that halves with each `half_life` of age, but never underflows."""
    return np.exp2(-np.minimum(ages / np.float32(half_life), 40), dtype=np.float32)
