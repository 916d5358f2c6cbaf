"""The list to beat."""

from dataclasses import dataclass

from recsys.data.ratings import Ratings
from recsys.data.storable import storable
from recsys.models.model import ClosedForm, Model
from recsys.models.training import Trainer
from recsys.recommending.counts import CountScorer


@storable("Popularity")
@dataclass(frozen=True, kw_only=True)
class Popularity(Model):
    """score(u, i) = the number of users who have item i."""

    title = "Popularity"
    summary = (
        "Offers everyone the items that most people have. A model that can't beat it has learned nothing."
    )
    equation = r"s_{ui} = |U(i)|"

    def start(self, train: Ratings) -> Trainer:
        return ClosedForm(CountScorer(train.item_counts))
