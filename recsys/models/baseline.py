"""The rating predictor to beat."""

from dataclasses import dataclass

import numpy as np

from recsys.compute.arrays import with_values
from recsys.compute.simd import zero_rows
from recsys.data.ratings import Ratings
from recsys.data.settings import setting
from recsys.data.storable import storable
from recsys.models.model import ClosedForm, Model
from recsys.models.training import Trainer
from recsys.recommending.factors import FactorScorer
from recsys.recommending.scorer import Biases

_ROUNDS = 8


@storable("Baseline")
@dataclass(frozen=True, kw_only=True)
class Baseline(Model):
    """r̂ = μ + b_u + b_i, by alternating ridge regression (Koren 2010, Factor in the Neighbors)."""

    title = "Baseline"
    task = "rating"
    summary = "The average rating, plus how generous the user is, plus how well liked the item is. No taste."
    equation = r"\hat r_{ui} = \mu + b_u + b_i"

    damping: float = setting(
        4.0, "How many average ratings each user and item is assumed to start with.", 0, 1000
    )

    def start(self, train: Ratings) -> Trainer:
        users, items = train.shape
        return ClosedForm(FactorScorer(zero_rows(users, 0), zero_rows(items, 0), self.biases(train)))

    def biases(self, train: Ratings) -> Biases:
        matrix = train.matrix
        rated = ~np.isnan(matrix.data)
        present = with_values(matrix, rated)
        surprise = with_values(matrix, np.where(rated, matrix.data - np.float32(train.mean), 0))
        user_sums, item_sums = surprise.sum(axis=1), surprise.sum(axis=0)
        user_counts, item_counts = (np.maximum(present.sum(axis) + self.damping, 1) for axis in (1, 0))
        users = np.zeros(len(train.users), dtype=np.float32)
        for _ in range(_ROUNDS):
            items = (item_sums - users @ present) / item_counts
            users = (user_sums - present @ items) / user_counts
        return Biases(train.mean, users, items, noise=train.spread)
