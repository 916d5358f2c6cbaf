"""The list to beat where there are times."""

from dataclasses import dataclass

from recsys.data.ratings import Ratings
from recsys.data.storable import storable
from recsys.models.model import ClosedForm, Model
from recsys.models.settings import shared
from recsys.models.training import Trainer
from recsys.recommending.counts import TRENDING_DAYS, trending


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

    half_life: float = shared("half_life", TRENDING_DAYS, (0.5, 120))

    def is_relevant(self, ratings: Ratings) -> bool:
        return ratings.has_times

    def start(self, train: Ratings) -> Trainer:
        return ClosedForm(trending(train, self.half_life))
