"""What the second stage knows of an item, of a user, and of the user's own past with the item."""

from typing import NamedTuple

import numpy as np

from recsys.compute.arrays import Array, entry_rows
from recsys.data.preference import Preference
from recsys.data.ratings import Ratings
from recsys.data.timeline import decay
from recsys.recommending.scorer import UserBatch

_HALF_LIVES = (1, 4, 16, 64)
NEVER = 1e5
_POPULARITY, _AGE, _ABSENCE = 6, 7, 3  # columns of the item's table, and of the user's


class Signal(NamedTuple):
    """Some columns of the table. More of its first `rising` columns never lowers a score."""

    title: str
    width: int
    rising: int = 0


ITEM_SIGNALS = (
    Signal("The item's trend", len(_HALF_LIVES)),
    Signal("Whether it is rising", 2),
    Signal("The item's popularity", 1),
    Signal("The item's age", 2),
    Signal("Who takes it, and when", 3),
    Signal("How much it is liked or repeated", 2),
)
USER_SIGNALS = (Signal("The user's activity", 7), Signal("What is new since their last visit", 1))
OWN_SIGNALS = (Signal("How often the user took it", 7, rising=7), Signal("When the user took it", 3))


def item_signals(train: Ratings) -> Array:
    """A row for each item. Counts are shares of the largest, so that they mean the same in every window."""
    events, count = train.timeline, len(train.items)
    items, users, ages = events.items, events.users, events.ages

    def total(weights: Array | None) -> Array:
        return np.bincount(items, weights, count)

    def mean(values: Array) -> Array:
        return (total(values) + 3 * values.mean()) / (entries + 3)

    entries, trends = total(None), [total(decay(ages, half_life)) for half_life in _HALF_LIVES]
    trends = [each / each.max() for each in trends]
    first, last = np.zeros(count, dtype=np.float32), np.full(count, NEVER, dtype=np.float32)
    np.maximum.at(first, items, ages)
    np.minimum.at(last, items, ages)
    earlier = np.arange(len(items)) - events.starts[users]
    columns = [
        *trends,
        *(short / (long + 1e-3) for short, long in zip(trends[:2], trends[2:], strict=True)),
        train.item_counts / train.item_counts.max(),
        *(first, last),
        *(mean(np.log1p(each)) for each in (earlier, events.steps, train.user_counts[users])),
        mean(Preference.of(train).weights(events.values)),
        (entries + 3) / (train.item_counts + 3),
    ]
    return np.column_stack(columns).astype(np.float32)


def pair_signals(batch: UserBatch, item_table: Array, users: Array, items: Array) -> Array:
    """The item's and the user's signals, for pairs of a position in the batch and an item."""
    of_items, of_users = item_table[items], _user_signals(batch, item_table[:, _POPULARITY])[users]
    return np.column_stack([of_items, of_users, of_users[:, _ABSENCE] / (of_items[:, _AGE] + 1)])


def _user_signals(batch: UserBatch, popularity: Array) -> Array:
    """A row for each user, all of whom have a history."""
    events, lengths = batch.timeline, np.diff(batch.history.indptr)
    firsts, lasts, entries = events.starts[:-1], events.starts[1:] - 1, np.diff(events.starts)
    recency = decay(events.steps, 5)
    columns = [
        lengths,
        events.steps[firsts],
        entries / lengths,
        events.ages[lasts],
        events.ages[firsts],
        np.add.reduceat(decay(events.own_ages, 7), firsts),
        np.add.reduceat(recency * np.log(popularity[events.items]), firsts)
        / np.add.reduceat(recency, firsts),
    ]
    return np.column_stack(columns).astype(np.float32)


def own_signals(batch: UserBatch, users: Array, items: Array) -> Array:
    """A row for each pair of a position in the batch and an item."""
    events, history = batch.timeline, batch.history
    keys = entry_rows(history).astype(np.int64) * history.shape[1] + history.indices
    cells = np.searchsorted(keys, events.users.astype(np.int64) * history.shape[1] + events.items)
    counts, ages = np.bincount(cells), events.ages[events.latest]
    first = np.zeros_like(ages)
    np.maximum.at(first, cells, events.ages)
    orders = events.steps[events.starts[:-1]] + 1
    columns = [
        counts,
        counts / orders[entry_rows(history)],
        *(np.bincount(cells, decay(events.own_ages, days)) for days in (15, 60, 180)),
        *(np.bincount(cells, decay(events.steps, steps)) for steps in (4, 16)),
        ages,
        events.steps[events.latest],
        np.where(counts > 1, ages * (counts - 1) / (first - ages + 1), -1),  # in units of the usual gap
    ]
    table = np.vstack([np.column_stack(columns), [*[0] * 7, NEVER, NEVER, -1]]).astype(np.float32)
    places = np.searchsorted(keys, wanted := users.astype(np.int64) * history.shape[1] + items)
    return table[np.where(np.append(keys, -1)[places] == wanted, places, -1)]
