"""Events as they were read, and their merging into one row for each user and item."""

import hashlib
import json
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, TypeAlias

import numpy as np
import pandas as pd

from recsys.compute.arrays import Array, group_maxima, read_only, run_starts, stable_order
from recsys.compute.parallel import parallel_map, spans
from recsys.data.ids import Ids
from recsys.data.storable import require_shapes, storable

Kind: TypeAlias = Literal["ratings", "interactions"]

DAY = 86_400_000  # times are in milliseconds
NO_TIME = np.iinfo(np.int64).min
# A few rows that come this long after all the rest are strays, such as a mistyped year.
_STRAY_SHARE, _STRAY_GAP = 0.001, 28 * DAY
_PAIRS_AT_ONCE = 100_000


@storable("Events")
@dataclass(frozen=True, eq=False, repr=False)
class Events:
    """Rows in the file's order. A guest's row has "" as its user, and is in no pair.

    A negative interaction takes back, and one of NaN is a dislike. A NaN rating is seen but not rated.
    """

    users: Ids
    items: Ids
    values: Array
    kind: Kind
    times: Array | None = None
    orders: Ids | None = None
    types: Ids | None = None
    sessions: Ids | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "values", read_only(self.values, "float64"))
        if self.times is not None:
            object.__setattr__(self, "times", read_only(self.times, "datetime64[ms]"))

    def check_stored(self) -> None:
        codes = (
            ids and ids.codes for ids in (self.users, self.items, self.orders, self.types, self.sessions)
        )
        require_shapes(*((column, (len(self),)) for column in (self.values, self.times, *codes)))

    def __len__(self) -> int:
        return len(self.values)

    def take(self, rows: Array | slice, recode: bool = False) -> "Events":
        """The chosen rows. With `recode`, not even the order of their ids depends on the other rows."""

        def column(ids: Ids) -> Ids:
            return ids.take(rows).recoded() if recode else ids.take(rows).pruned()

        optional = (ids and column(ids) for ids in (self.orders, self.types, self.sessions))
        times = None if self.times is None else self.times[rows]
        return Events(column(self.users), column(self.items), self.values[rows], self.kind, times, *optional)

    def to_frame(self) -> pd.DataFrame:
        columns = {
            "user": self.users.texts,
            "item": self.items.texts,
            "value": self.values,
            "time": self.times,
            "order_id": self.orders and self.orders.texts,
            "event": self.types and self.types.texts,
            "session": self.sessions and self.sessions.texts,
        }
        frame = pd.DataFrame({name: column for name, column in columns.items() if column is not None})
        frame.attrs["kind"] = self.kind  # so that small counts do not read back as ratings
        return frame

    @cached_property
    def digest(self) -> str:
        """A hash of all that a split or a model can see of the events."""
        labels = [ids and ids.labels.tolist() for ids in (self.users, self.items, self.types)]
        columns = [self.users.codes, self.items.codes, self.values, self.times]
        columns += [self.baskets if self.orders else None, self.types.codes if self.types else None]
        columns += [self.sessions.codes] if self.sessions else []
        content = hashlib.sha256(json.dumps([self.kind, labels, [each is None for each in columns]]).encode())
        for column in columns:
            if column is not None:
                content.update(column.view(np.uint8).data)
        return content.hexdigest()

    @property
    def positive(self) -> Array:
        """A mask of the events in which a user took or rated something: not returns, dislikes or zeros."""
        return self.values > 0 if self.kind == "interactions" else np.ones(len(self), dtype=bool)

    @cached_property
    def end(self) -> int | None:
        """The time of the last positive event that is no stray, or None where there are no times."""
        if self.times is None:
            return None
        if not len(times := self.times.view(np.int64)[self.positive & ~np.isnat(self.times)]):
            return None
        usual = np.quantile(times, 1 - _STRAY_SHARE, method="nearest")
        return int(times.max(where=times <= usual + _STRAY_GAP, initial=usual))

    @cached_property
    def baskets(self) -> Array:
        """A number for each event, shared by one user's lines of one order.

        A return, or a line that comes over a day after the order's first, is not part of the checkout.
        """
        if self.orders is None:
            return np.arange(len(self), dtype=np.int32)
        keys = self.orders.codes.astype(np.int64) * len(self.users.labels) + self.users.codes
        alone = np.flatnonzero(self.orders.absent | ~self.positive)
        keys[alone] = -1 - alone
        baskets, distinct = pd.factorize(keys)
        if self.times is not None:
            known = ~np.isnat(self.times)
            groups, times = baskets[known], self.times.view(np.int64)[known]
            if (days := (times + group_maxima(groups, -times, len(distinct))[groups]) // DAY).any():
                baskets[known] += days * len(distinct)
                baskets = pd.factorize(baskets)[0]
        return baskets.astype(np.int32)

    @property
    def moments(self) -> Array:
        """When each event counts as happening: at its order's last line. Without times, its row's number."""
        clock = np.arange(len(self)) if self.times is None else self.times.view(np.int64)
        if self.orders is None:
            return clock
        return group_maxima(self.baskets, clock, self.baskets.max(initial=0) + 1)[self.baskets]

    @property
    def pairs(self) -> "Events":
        """One row for each user and item, in the place of their first event."""
        return self._merged[0] if self._merged else self

    @property
    def pair_rows(self) -> Array:
        """Each event's row in `pairs`, or -1 for a guest and where its pair adds up to nothing."""
        return self._merged[1] if self._merged else np.arange(len(self), dtype=np.int32)

    @property
    def refused(self) -> "Events | None":
        """The pairs with a dislike, or with less than nothing in all."""
        return self._merged[2] if self._merged else None

    @cached_property
    def _merged(self) -> tuple["Events", Array, "Events | None"] | None:
        """The latest rating wins, and interactions add up. None where that changes nothing."""
        rows, starts = self._repeats()
        if not len(rows) and self.positive.all() and not self.users.absent.any():
            return None
        is_first = np.ones(len(self), dtype=bool)
        is_first[rows] = False
        is_first[rows[starts[:-1]]] = True
        pair_rows = np.cumsum(is_first, dtype=np.int32) - 1
        values, times = self.values[is_first], None if self.times is None else self.times[is_first]

        def merge(pairs: slice) -> None:
            borders = starts[pairs.start : pairs.stop + 1]
            own, heads = rows[borders[0] : borders[-1]], borders[:-1] - borders[0]
            places, latest = pair_rows[own[heads]], self._deciding(own, heads)
            pair_rows[own] = np.repeat(places, np.diff(borders))
            values[places] = (
                _totals(self.values[own], heads) if self.kind == "interactions" else self.values[latest]
            )
            if times is not None and self.times is not None:
                times[places] = self.times[latest]

        parallel_map(merge, spans(len(starts) - 1, _PAIRS_AT_ONCE))
        merged = Events(self.users.take(is_first), self.items.take(is_first), values, self.kind, times)
        if (kept := merged.positive & ~merged.users.absent).all():
            return merged, pair_rows, None
        places = np.where(kept, np.cumsum(kept, dtype=np.int32) - 1, -1)
        refused = ~merged.positive & (values != 0)
        return (
            merged.take(kept, recode=True),
            places[pair_rows],
            merged.take(refused) if refused.any() else None,
        )

    def _repeats(self) -> tuple[Array, Array]:
        """The events that share their pair with another, pair by pair, and the borders between pairs."""
        keys = self.users.codes.astype(np.int64)
        keys *= len(self.items.labels)
        keys += self.items.codes
        if (is_first := run_starts(np.sort(keys))).all():
            return np.empty(0, dtype=int), np.zeros(1, dtype=int)
        shared = ~(is_first & np.append(is_first[1:], True))
        return stable_order(keys).astype(np.int32)[shared], np.flatnonzero(np.append(is_first[shared], True))

    def _deciding(self, rows: Array, starts: Array) -> Array:
        """Each pair's latest purchase or rating. Among equals, it is the last in the file."""
        values = self.values[rows]
        ranks = (values > 0 if self.kind == "interactions" else ~np.isnan(values)).astype(np.int64) << 60
        if self.times is not None:
            ranks += self.times.view(np.int64)[rows].clip(min=-(1 << 58))
        is_top = ranks == np.repeat(np.maximum.reduceat(ranks, starts), np.diff(starts, append=len(rows)))
        return np.maximum.reduceat(np.where(is_top, rows, -1), starts)


def _totals(values: Array, starts: Array) -> Array:
    totals = np.add.reduceat(values, starts)
    # Fractions that cancel leave a rounding error.
    totals[abs(totals) < 1e-9 * np.add.reduceat(abs(values), starts)] = 0
    return totals
