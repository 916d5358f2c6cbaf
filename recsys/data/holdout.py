"""Which events each kind of split holds out. None of them cuts an order in two."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.sparse import coo_array

from recsys.compute.arrays import Array, group_maxima, run_starts, stable_order
from recsys.data.events import NO_TIME, Events


def whole_pairs(log: Events, draws: Array) -> Array:
    """Each event's draw, from one for each pair. Pairs that orders tie together share their first one's."""
    rows = log.pair_rows
    if log.orders is None:
        return np.append(draws, 0)[rows]
    from scipy.sparse.csgraph import connected_components

    # A pair that was returned has no row, but it ties its orders together like any other.
    pairs, keys = pd.factorize(log.users.codes.astype(np.int64) * len(log.items.labels) + log.items.codes)
    links = (np.ones(len(log), dtype=bool), (pairs, len(keys) + log.baskets))
    count, groups = connected_components(coo_array(links, (len(keys) + len(log),) * 2), directed=False)
    first = -group_maxima(groups[pairs], -np.where(rows < 0, len(draws), rows).astype(np.int64), count)
    return np.append(draws, 0)[first[groups[pairs]]]


def latest(log: Events, share: float, random: np.random.Generator) -> Array:
    """A mask of each user's latest share of their orders or events, with ties broken at random."""
    return _by_user(log, lambda users, times: _latest(users, times, share, random))


def last(log: Events) -> Array:
    """A mask of each user's last order or event, with ties broken by the file's order."""
    return _by_user(log, _last)


def _by_user(log: Events, choose: Callable[[Array, Array], Array]) -> Array:
    """`choose` picks among the positive orders. A return follows the first of them that is held out."""
    positive, users, moments = log.positive, log.users.codes, log.moments
    if log.orders is None and positive.all():
        return choose(users, moments)
    baskets = log.baskets
    heads = np.flatnonzero(run_starts(np.maximum.accumulate(baskets)) & positive)
    chosen = heads[choose(users[heads], moments[heads])]
    held_out = np.zeros(len(log), dtype=bool)
    held_out[baskets[chosen]] = True
    border = ~group_maxima(users[chosen], ~moments[chosen], len(log.users.labels))
    return np.where(positive, held_out[baskets], moments >= border[users])


def _last(users: Array, times: Array) -> Array:
    order = stable_order(times)
    order = order[stable_order(users[order])]
    is_first = run_starts(users[order])
    held_out = np.zeros(len(users), dtype=bool)
    held_out[order] = np.append(is_first[1:], True) & ~is_first  # everyone keeps one to train on
    return held_out


def _latest(users: Array, times: Array, share: float, random: np.random.Generator) -> Array:
    counts = np.bincount(users)
    # Rounding at random keeps the share right when most users have few rows. Everyone keeps one to train on.
    kept = np.maximum(counts - (counts * share + random.random(len(counts))).astype(np.int64), 1)
    known = np.maximum(times, times.min(where=times > NO_TIME, initial=times.max()) - 1)
    # One sort of one key: the user, then the time, then chance, so that the file's order breaks no tie.
    spare_bits = 62 - len(counts).bit_length()
    if int(np.ptp(known)).bit_length() > spare_bits - 4:
        known = np.unique(known, return_inverse=True)[1]
    chance_bits = spare_bits - int(np.ptp(known)).bit_length()
    key = (known - known.min()) << chance_bits
    key |= random.integers(1 << chance_bits, size=len(key))
    key |= users.astype(np.int64) << spare_bits
    last_kept = np.sort(key)[np.cumsum(counts) - counts + kept - 1]
    return key > last_kept[users]
