"""The highest dot products among many items, without computing most of them.

No product exceeds that of the two rows' lengths, and most items have short rows. So the longest are scored
first, and a user is done once nothing shorter could enter their list.
"""

import numpy as np

from recsys.compute.arrays import Array
from recsys.compute.parallel import spans
from recsys.compute.products import all_dots
from recsys.compute.simd import as_rows
from recsys.compute.top_n import NOTHING, best_columns, empty_places, mask_seen
from recsys.recommending.scorer import Exclusions

TIER = 2048
_ROUNDING = 1.0001


class LongestFirst:
    """Items' rows in tiers of falling length. Within a tier they keep their order, which settles ties."""

    def __init__(self, item_factors: Array) -> None:
        lengths = np.linalg.norm(item_factors, axis=1)
        order, self._tiers = np.argsort(-lengths, kind="stable"), spans(len(lengths), TIER)
        self._longest = lengths[order[::TIER]] * _ROUNDING
        self._items = np.concatenate([np.sort(order[tier]) for tier in self._tiers]).astype(np.int32)
        self._places, self._rows = (
            np.argsort(self._items).astype(np.int32),
            as_rows(item_factors[self._items]),
        )

    def best(self, factors: Array, rows: Array, exclusions: Exclusions, n: int) -> tuple[Array, Array]:
        """As `Scorer.best`, for users with these factors and these rows in the excluded cells."""
        items, scores = empty_places(len(rows), n)
        lengths, most_offset = np.linalg.norm(factors, axis=1), exclusions.offsets.max()
        for tier, longest in zip(self._tiers, self._longest, strict=True):
            if not len(users := np.flatnonzero(lengths * longest + most_offset >= scores[:, -1])):
                break
            products = all_dots(factors[users], self._rows[tier])
            for seen in exclusions.seen:
                mask_seen(products, rows[users], seen, self._places, tier.start)
            places, found = best_columns(products, exclusions.offsets[self._items[tier]], n)
            both = np.hstack([items[users], np.where(places == NOTHING, NOTHING, self._items[tier][places])])
            found = np.hstack([scores[users], found])
            order = np.lexsort((both, -found))[:, :n]
            items[users], scores[users] = (np.take_along_axis(each, order, axis=1) for each in (both, found))
        return items, scores
