"""The same scores for everyone."""

from dataclasses import dataclass

import numpy as np

from recsys.compute.arrays import Array
from recsys.data.ratings import Ratings
from recsys.data.storable import require_shapes, storable
from recsys.data.timeline import ages_in_days, decay
from recsys.recommending.scorer import Basis, Scorer, UserBatch, bases_of

TRENDING_DAYS = 7.0


@storable("CountScorer")
@dataclass(frozen=True, eq=False)
class CountScorer(Scorer):
    counts: Array
    basis: Basis = "popular"

    def check(self, shape: tuple[int, int]) -> None:
        require_shapes((self.counts, shape[1:]))

    def scores(self, batch: UserBatch) -> Array:
        return np.tile(self.counts.astype(np.float32), (len(batch), 1))

    def plain_bases(self, batch: UserBatch, items: Array) -> Array:
        return bases_of(self.basis, items)

    def common_basis(self) -> Basis:
        return self.basis


def trending(ratings: Ratings, half_life: float = TRENDING_DAYS) -> CountScorer:
    """Each item's users and guests' orders, weighted by how recent they are. Without times, its users."""
    log, (guests, their_items) = ratings.log, ratings.guest_rows
    if ratings.times is None or log.times is None or log.end is None:
        return CountScorer(ratings.item_counts)
    weights = decay(ages_in_days(np.r_[ratings.times, log.times[guests]].view(np.int64), log.end), half_life)
    return CountScorer(
        np.bincount(np.r_[ratings.item_codes, their_items], weights, len(ratings.items)), "trending"
    )
