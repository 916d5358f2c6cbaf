"""The list to beat where people take the same items again."""

from dataclasses import dataclass

import numpy as np

from recsys.compute.arrays import Array
from recsys.data.ratings import Ratings
from recsys.data.storable import require_shapes, storable
from recsys.data.timeline import decay
from recsys.models.model import ClosedForm, Model
from recsys.models.settings import shared
from recsys.models.training import Trainer
from recsys.recommending.counts import trending
from recsys.recommending.scorer import Scorer, UserBatch, bases_of

_TREND_WEIGHT = 1e-4


@storable("BuyAgain")
@dataclass(frozen=True, kw_only=True)
class BuyAgain(Model):
    """score(u, i) = the user's own orders of item i, each weighted by how recent it is.

    Trending items break ties, and fill the rest of the list.
    """

    title = "BuyAgain"
    summary = "Offers each user what they have taken most often and most lately, then what is trending."
    equation = r"s_{ui} = \sum_{o \in \mathrm{orders}(u, i)} 2^{-\mathrm{age}_o / h}"
    needs_repeats = True

    half_life: float = shared("half_life", 60.0, (7, 365))

    def is_relevant(self, ratings: Ratings) -> bool:
        return (ratings.has_times or ratings.log.orders is not None) and ratings.repeat_share > 0

    def start(self, train: Ratings) -> Trainer:
        trend = trending(train).counts
        return ClosedForm(
            RepeatScorer(self.half_life, (_TREND_WEIGHT * trend / trend.max()).astype(np.float32))
        )


@storable("RepeatScorer")
@dataclass(frozen=True, eq=False)
class RepeatScorer(Scorer):
    half_life: float
    trend: Array

    def check(self, shape: tuple[int, int]) -> None:
        require_shapes((self.trend, shape[1:]))

    def scores(self, batch: UserBatch) -> Array:
        scores = batch.timeline.matrix(decay(batch.timeline.ages, self.half_life)).toarray()
        scores += self.trend
        return scores

    def plain_bases(self, batch: UserBatch, items: Array) -> Array:
        return np.where(batch.has(items), bases_of("bought before", items), bases_of("trending", items))

    def favours_own(self) -> bool:
        return True
