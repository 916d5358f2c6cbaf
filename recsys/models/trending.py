"""The list to beat where there are times."""

from dataclasses import dataclass

import numpy as np

from recsys.compute.arrays import Array
from recsys.data.ratings import Ratings
from recsys.data.storable import storable
from recsys.data.timeline import ages_in_days, decay
from recsys.models.model import ClosedForm, Model
from recsys.models.settings import shared
from recsys.models.training import Trainer
from recsys.recommending.counts import CountScorer


@storable("Trending")
@dataclass(frozen=True, kw_only=True)
class Trending(Model):
    """score(u, i) = item i's users, each weighted by how recently they last took it.

    A guest's order counts as a user. Without times all are equally recent, which is `Popularity`.
    """

    title = "Trending"
    summary = "Offers everyone the items that most people have taken lately."
    equation = r"s_{ui} = \sum_{v \in U(i)} 2^{-\mathrm{age}_{vi} / h}"
    version = 2
    starting_points = ({"half_life": 2.0}, {"half_life": 21.0})

    half_life: float = shared("half_life", 7.0, (0.5, 120))

    def is_relevant(self, ratings: Ratings) -> bool:
        return ratings.has_times

    def start(self, train: Ratings) -> Trainer:
        return ClosedForm(CountScorer(self.counts(train), "trending" if train.has_times else "popular"))

    def counts(self, train: Ratings) -> Array:
        log, (guests, their_items) = train.log, train.guest_rows
        if train.times is None or log.times is None or log.end is None:
            return train.item_counts
        weights = decay(
            ages_in_days(np.r_[train.times, log.times[guests]].view(np.int64), log.end), self.half_life
        )
        return np.bincount(np.r_[train.item_codes, their_items], weights, len(train.items))
