"""The one data type: who had what, how much they liked it, and when."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from recsys.compute.arrays import Array
from recsys.data.catalog import Catalog
from recsys.data.events import Events, Kind
from recsys.data.features import item_features
from recsys.data.storable import storable
from recsys.data.timeline import Timeline
from recsys.errors import InputError

_USUAL_TOPS = (1, 5, 10, 20, 100)


@storable("Note")
@dataclass(frozen=True)
class Note:
    """One thing that reading guessed, merged or left out."""

    action: Literal["guessed", "merged", "left out"]
    text: str
    count: int = 0
    lines: tuple[int, ...] = ()
    examples: tuple[str, ...] = ()

    def __str__(self) -> str:
        where = [f"line {line}: {example}" for line, example in zip(self.lines, self.examples, strict=False)]
        shown = where or list(self.examples)
        return f"{self.text} ({'; '.join(shown)})" if shown else self.text


@storable("Ratings")
@dataclass(frozen=True, eq=False, repr=False)
class Ratings:
    """An immutable log of events, and its merged view with one row for each user and item.

    `events` gives the log. The length, `to_frame` and the arrays are of the merged view, whose ids are
    `users` and `items`. A value of NaN means seen but not rated. Build one with `read_ratings`.

    `new_items` is set only in the view that `with_new_items` gives, where they end `items`.
    """

    log: Events
    notes: tuple[Note, ...] = ()
    catalog: Catalog = field(default_factory=Catalog.empty)
    has_item_file: bool = False
    new_items: pd.Index | None = None

    def __len__(self) -> int:
        return len(self.log.pairs)

    def __repr__(self) -> str:
        return f"<{len(self):,} {self.kind}: {len(self.users):,} users, {len(self.items):,} items>"

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.users), len(self.items)

    @property
    def density(self) -> float:
        return len(self) / (len(self.users) * len(self.items))

    @property
    def kind(self) -> Kind:
        return self.log.kind

    @property
    def users(self) -> pd.Index:
        return self.log.pairs.users.labels

    @cached_property
    def items(self) -> pd.Index:
        used = self.log.pairs.items.labels
        return used if self.new_items is None else used.append(self.new_items)

    @property
    def user_codes(self) -> Array:
        return self.log.pairs.users.codes

    @property
    def item_codes(self) -> Array:
        return self.log.pairs.items.codes

    @property
    def values(self) -> Array:
        return self.log.pairs.values

    @property
    def times(self) -> Array | None:
        """When each pair was last rated or taken."""
        return self.log.pairs.times

    @property
    def has_times(self) -> bool:
        return self.log.end is not None

    @property
    def digest(self) -> str:
        return self.log.digest

    @property
    def events(self) -> pd.DataFrame:
        """The rows before merging: user, item, value and, where the file has them, their other roles."""
        return self.log.to_frame()

    @cached_property
    def timeline(self) -> Timeline:
        return replace(Timeline.of(self.log), item_count=len(self.items))

    @cached_property
    def repeat_share(self) -> float:
        """The share of the interactions in which a user took an item again."""
        if self.kind == "ratings" or len(self.log) == len(self):
            return 0.0
        return 1 - len(self) / len(self.timeline.items)

    @cached_property
    def matrix(self) -> csr_array:
        """Users × items with sorted columns. Zeros and NaNs are stored cells."""
        cells = (self.values.astype(np.float32), (self.user_codes, self.item_codes))
        return csr_array(cells, shape=self.shape)

    @cached_property
    def refused(self) -> tuple[csr_array, ...]:
        """The cells that users disliked or sent back, if there are any. No list may hold them."""
        if not (pairs := self.log.refused):
            return ()
        users, items = pairs.users.codes_in(self.users), pairs.items.codes_in(self.items)
        known = (users >= 0) & (items >= 0)
        return (csr_array((np.ones(known.sum(), dtype=bool), (users[known], items[known])), self.shape),)

    @cached_property
    def guest_rows(self) -> tuple[Array, Array]:
        """The events in which a guest took one of `items`, once for each order, and those items' codes."""
        log = self.log
        rows = np.flatnonzero(log.users.absent & log.positive)
        items = log.items.take(rows).codes_in(self.items)
        if len(rows):
            counts = (items >= 0) & ~pd.DataFrame(
                {"order": log.baskets[rows], "item": items}
            ).duplicated().to_numpy()
            rows, items = rows[counts], items[counts]
        return rows, items

    @cached_property
    def user_counts(self) -> Array:
        return np.bincount(self.user_codes, minlength=len(self.users))

    @cached_property
    def item_counts(self) -> Array:
        return np.bincount(self.item_codes, minlength=len(self.items))

    @cached_property
    def item_names(self) -> pd.Index:
        """What to call each of `items`."""
        return self.catalog.names_of(self.items)

    @cached_property
    def rated_values(self) -> Array:
        unrated = np.isnan(self.values)
        return self.values[~unrated] if unrated.any() else self.values

    @cached_property
    def mean(self) -> float:
        return float(rated.mean()) if len(rated := self.rated_values) else 0.0

    @cached_property
    def spread(self) -> float:
        """The standard deviation of the values, or 1 where they are all equal: a unit to divide by."""
        rated = self.rated_values
        return float(rated.std()) if len(rated) and np.ptp(rated) > 0 else 1.0

    @cached_property
    def scale(self) -> tuple[float, float]:
        """The lowest and highest value, widened to the usual scale that they suggest, such as 1 to 5."""
        if not len(rated := self.rated_values):
            return 0.0, 1.0
        low, high = float(rated.min()), float(rated.max())
        reach = max(high, -low)
        top = float(next((usual for usual in _USUAL_TOPS if 0.8 * usual <= reach <= usual), reach))
        if low < 0:
            return (-top, top) if min(high, -low) >= 0.8 * top else (low, high)
        starts_at_zero = top <= 1 or top in (20, 100)
        return 0.0 if starts_at_zero else min(low, 1.0), top

    def take(self, rows: Array | slice) -> "Ratings":
        """The chosen rows of the merged view, with all their events, in the file's order."""
        chosen = np.zeros(len(self) + 1, dtype=bool)
        chosen[:-1][rows] = True
        return self.take_events(chosen[self.log.pair_rows])

    def take_events(self, rows: Array, recode: bool = False) -> "Ratings":
        """The chosen events, merged afresh."""
        return Ratings(self.log.take(rows, recode), (), self.catalog, self.has_item_file)

    def with_catalog(self, catalog: Catalog) -> "Ratings":
        """With the names and categories of an item file added to those that it has."""
        own = self.catalog
        if not (self.has_item_file or own is catalog):
            own = replace(own, unlisted=own.items)
        return replace(self, catalog=catalog.added_to(own), has_item_file=True)

    @property
    def with_new_items(self) -> "Ratings":
        """A view whose items include those of the item file that nobody has.

        Names that came with the events do not count: in a training part, they would tell what sells later.
        """
        return self._wider_view or self

    @cached_property
    def _wider_view(self) -> "Ratings | None":
        # Caching `self` would make a cycle, which holds the data until the next collection.
        if not self.has_item_file or self.new_items is not None:
            return None
        new = (listed := self.catalog.listed)[self.items.get_indexer(listed) < 0]
        return replace(self, new_items=new.sort_values()) if len(new) else None

    @cached_property
    def features(self) -> csr_array:
        """Items × the words that describe them."""
        return item_features(self.catalog, self.items)

    def codes_in(self, other: "Ratings") -> tuple[Array, Array]:
        """Each row's user and item as `other` codes them, or -1 where it does not have them."""
        return self.log.pairs.users.codes_in(other.users), self.log.pairs.items.codes_in(other.items)

    def to_frame(self) -> pd.DataFrame:
        """One row for each pair: user, item, value and, where there is one, the latest time."""
        return replace(self.log.pairs, orders=None, types=None, sessions=None).to_frame()


def require_ratings(*given: object) -> None:
    for each in given:
        if not isinstance(each, Ratings):
            raise InputError(
                f"This takes Ratings, and got a {type(each).__name__}. Pass your file or DataFrame to "
                "recsys.read_ratings first."
            )
