"""Business rules for a list."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any, Literal, TypeAlias

import numpy as np
from scipy.sparse import csr_array

from recsys.compute.arrays import Array
from recsys.data.ids import as_ids, codes_of
from recsys.data.ratings import Ratings
from recsys.data.wording import counted
from recsys.errors import InputError
from recsys.recommending.ranking import TopNRanker
from recsys.recommending.scorer import Scorer

Order: TypeAlias = Literal["default", "rating"]

_NICHE_STRENGTH = 4
_PROVEN_USERS = 10


@dataclass(frozen=True, kw_only=True)
class Rules:
    """Which items may be listed, and in what order. Ids that the data does not have can't be listed."""

    categories: Collection[str] | None = None
    allow: Collection[Any] | None = None
    block: Collection[Any] | None = None
    repeats: bool | None = None  # None leaves it to the model
    niche: float = 0.0
    order: Order = "default"

    def __post_init__(self) -> None:
        if self.repeats not in (None, True, False):
            raise InputError(f"repeats is {self.repeats!r}. Use True or False.")
        if not (isinstance(self.niche, Real) and -1 <= self.niche <= 1):
            raise InputError(f"niche is {self.niche!r}. Use a number from -1 (familiar) to 1 (niche).")
        if self.order not in ("default", "rating"):
            raise InputError(f"order is {self.order!r}. Use 'default' or 'rating'.")

    @classmethod
    def among(cls, arguments: Mapping[str, Any]) -> "Rules":
        """The rules among a function's arguments."""
        return cls(**{name: arguments[name] for name in cls.__dataclass_fields__ if name in arguments})

    def ranker(
        self, scorer: Scorer, ratings: Ratings, offsets: Array, excluded: tuple[csr_array, ...]
    ) -> TopNRanker:
        if not (self.categories is self.allow is self.block is None):
            offsets = np.where(self.qualifying(ratings), offsets, np.float32(-np.inf))
        return TopNRanker(
            scorer, offsets, excluded, self._rarity(ratings.item_counts) if self.niche else None
        )

    def _rarity(self, counts: Array) -> Array:
        popularity = np.log1p(counts)
        # Weighted by use, so that a long tail of single ratings does not sharpen the tilt.
        spread = np.sqrt(np.cov(popularity, aweights=counts, ddof=0)) or 1
        if self.niche > 0:  # an item that hardly anyone has is unproven, not niche
            popularity[counts < min(_PROVEN_USERS, np.sqrt(counts.max()))] = popularity.max()
        return (-_NICHE_STRENGTH * self.niche * popularity / spread).astype(np.float32)

    def qualifying(self, ratings: Ratings) -> Array:
        items, catalog = ratings.items, ratings.catalog
        qualifies = np.ones(len(items), dtype=bool)
        if self.categories is not None and len(wanted := as_ids(self.categories)):
            if unknown := [name for name in wanted if name not in catalog.category_names]:
                known = ", ".join(catalog.category_names[:8]) or "none, so add a file of item names"
                raise InputError(f"There is no category “{unknown[0]}”. The largest categories: {known}.")
            qualifies &= catalog.in_categories(items, wanted)
        for ids, is_wanted in ((self.allow, True), (self.block, False)):
            if ids is not None:
                named = np.zeros(len(items) + 1, dtype=bool)  # the last stands for all unknown ids
                named[codes_of(ids, items, "item", allow_unknown=True)] = True
                qualifies &= named[:-1] == is_wanted
        return qualifies

    def shortfall(self, ratings: Ratings, n: int, lengths: Array) -> str:
        """Why some of the lists with these lengths have fewer than n items, or "" if none has."""
        if not (short := int((lengths < n).sum())):
            return ""
        count, total = int(self.qualifying(ratings).sum()), len(ratings.items)
        lists = (
            "The list has"
            if len(lengths) == 1
            else f"{counted(short, 'list')} {'has' if short == 1 else 'have'}"
        )
        empty = int((lengths == 0).sum()) if len(lengths) > 1 else 0
        missing = f" ({empty:,} of them none, and so no rows)" if empty else ""
        supply = f"the data has {total:,} items"
        if count < total:
            supply = f"{count:,} of the {total:,} items pass the rules"
        owned = "" if self.repeats or not count else ", and those that a user already has are left out"
        return f"{lists} fewer than {n} items{missing}: {supply}{owned}."

    def supply(self, ratings: Ratings) -> Array:
        """How many items each user's list can choose from."""
        qualifies = self.qualifying(ratings)
        had = ratings.user_codes[qualifies[ratings.item_codes] & (not self.repeats)]
        refused = sum(cells @ qualifies.astype(int) for cells in ratings.refused)
        return qualifies.sum() - np.bincount(had, minlength=len(ratings.users)) - refused
