"""The one data type: who had what, how much they liked it, and when."""

import hashlib
import json
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, TypeAlias

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from recsys.compute.arrays import Array
from recsys.data.catalog import Catalog
from recsys.data.storable import storable

Kind: TypeAlias = Literal["ratings", "interactions"]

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
    """Immutable rows of (user, item, value, time), in the file's order, one row for each pair.

    `users` and `items` hold the text ids that occur in the rows, and the codes index them. A value of
    NaN means seen but not rated. Build one with `read_ratings`.
    """

    user_codes: Array
    item_codes: Array
    values: Array
    times: Array | None
    users: pd.Index
    items: pd.Index
    kind: Kind
    notes: tuple[Note, ...] = ()
    catalog: Catalog = field(default_factory=Catalog.empty)

    def __post_init__(self) -> None:
        types = {"user_codes": "int32", "item_codes": "int32", "values": "float64", "times": "datetime64[ms]"}
        for name, dtype in types.items():
            if (given := getattr(self, name)) is not None:
                column = np.ascontiguousarray(given, dtype=dtype).view()
                column.flags.writeable = False
                object.__setattr__(self, name, column)

    def __len__(self) -> int:
        return len(self.values)

    def __repr__(self) -> str:
        return f"<{len(self):,} {self.kind}: {len(self.users):,} users, {len(self.items):,} items>"

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.users), len(self.items)

    @property
    def density(self) -> float:
        return len(self) / (len(self.users) * len(self.items))

    @cached_property
    def digest(self) -> str:
        """A hash of everything that training can see."""
        content = hashlib.sha256(json.dumps([self.kind, self.users.tolist(), self.items.tolist()]).encode())
        for column in (self.user_codes, self.item_codes, self.values, self.times):
            if column is not None:
                content.update(column.view(np.uint8).data)
        return content.hexdigest()

    @cached_property
    def matrix(self) -> csr_array:
        """Users × items with sorted columns. Zeros and NaNs are stored cells."""
        cells = (self.values.astype(np.float32), (self.user_codes, self.item_codes))
        return csr_array(cells, shape=self.shape)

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

    @property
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
        """The chosen rows (a mask or positions), with only the ids that occur in them."""
        user_codes, users = _compact(self.user_codes[rows], self.users)
        item_codes, items = _compact(self.item_codes[rows], self.items)
        times = None if self.times is None else self.times[rows]
        return Ratings(
            user_codes, item_codes, self.values[rows], times, users, items, self.kind, (), self.catalog
        )

    def with_catalog(self, catalog: Catalog) -> "Ratings":
        return replace(self, catalog=catalog)

    def bare(self) -> "Ratings":
        """Only what training needs, to send to another process."""
        return replace(self, notes=(), catalog=Catalog.empty())

    def codes_in(self, other: "Ratings") -> tuple[Array, Array]:
        """Each row's user and item as `other` codes them, or -1 where it does not have them."""
        users = other.users.get_indexer(self.users).astype(np.int32)
        items = other.items.get_indexer(self.items).astype(np.int32)
        return users[self.user_codes], items[self.item_codes]

    def to_frame(self) -> pd.DataFrame:
        frame = pd.DataFrame(
            {
                "user": self.users.take(self.user_codes),
                "item": self.items.take(self.item_codes),
                "value": self.values,
            }
        )
        frame.attrs["kind"] = self.kind  # so that small counts do not read back as ratings
        return frame if self.times is None else frame.assign(time=self.times)


def _compact(codes: Array, ids: pd.Index) -> tuple[Array, pd.Index]:
    used = np.zeros(len(ids), dtype=bool)
    used[codes] = True
    if used.all():
        return codes, ids
    return (np.cumsum(used, dtype=np.int32) - 1)[codes], ids[used]
