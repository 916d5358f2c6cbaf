"""Recommending by the words that describe items, which works for items that nobody has yet."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from recsys.compute.arrays import Array, entry_rows
from recsys.compute.products import dense_product, ridge_inverse
from recsys.compute.simd import as_rows, padded
from recsys.data.preference import Preference
from recsys.data.ratings import Ratings
from recsys.data.settings import setting
from recsys.data.storable import require_shapes, storable
from recsys.models.model import ClosedForm, Model
from recsys.models.settings import optional_half_life, shared
from recsys.models.training import Trainer
from recsys.recommending.scorer import Scorer, UserBatch


@storable("Content")
@dataclass(frozen=True, kw_only=True)
class Content(Model):
    """A ridge regression, for each user, from the items' TF-IDF vectors F to the user's row x.

    scores = x F (FᵀF + λI)⁻¹ Fᵀ, where FᵀF is over the items that somebody has.
    """

    title = "Content"
    summary = "Learns a taste for the words of names and categories, so it can list items that nobody has."
    equation = r"s_{ui} = \sum_{j \in N(u)} w_{uj} \, f_j^\top (F^\top F + \lambda I)^{-1} f_i"
    uses_words = True

    regularization: float = shared("regularization", 3.0, (0.5, 300), low=0.01)
    weighted: bool = shared("weighted", True, (True, False))
    half_life: float = optional_half_life()
    new_items: bool = setting(True, "Also list the items of the item file that nobody has yet.")

    def is_relevant(self, ratings: Ratings) -> bool:
        return len(ratings.catalog) > 0

    def view(self, train: Ratings) -> Ratings:
        return train.with_new_items if self.new_items else train

    def estimated_bytes(self, train: Ratings) -> float:
        return super().estimated_bytes(train) + 8 * min(3000, len(train.items)) ** 2 + 1000 * len(train.items)

    def estimated_seconds(self, train: Ratings) -> float:
        return 0.1 + 1.5e-11 * min(3000, len(train.items)) ** 3 + 1e-5 * len(train.items)

    def start(self, train: Ratings) -> Trainer:
        by_word = train.features[train.item_counts > 0].T.tocsr() * np.float32(self.regularization**-0.5)
        inverse = ridge_inverse(by_word)
        inverse /= self.regularization
        return ClosedForm(
            ContentScorer(Preference.of(train, self.weighted, self.half_life), train.features, inverse)
        )


@storable("ContentScorer")
@dataclass(frozen=True, eq=False)
class ContentScorer(Scorer):
    contribution_basis = "content"
    is_all_personal = True

    preference: Preference
    features: csr_array
    inverse: Array

    def check(self, shape: tuple[int, int]) -> None:
        words = self.features.shape[1]
        require_shapes((self.features, (shape[1], words)), (self.inverse, (words, padded(words))))

    def scores(self, batch: UserBatch) -> Array:
        profiles = self._whitened(batch.weights(self.preference) @ self.features)
        return np.ascontiguousarray(dense_product(self.features, as_rows(profiles.T))[:, : len(batch)].T)

    def contributions(self, batch: UserBatch, items: Array) -> Array:
        weights = batch.weights(self.preference)
        wanted, columns = np.unique(items[entry_rows(weights)], return_inverse=True)
        sources, rows = np.unique(weights.indices, return_inverse=True)
        links = dense_product(self.features[sources], as_rows(self._whitened(self.features[wanted]).T))
        return weights.data[:, None] * links[rows[:, None], columns]

    def item_features(self) -> csr_array:
        return self.features

    def _whitened(self, rows: csr_array) -> Array:
        return dense_product(rows, self.inverse)[:, : len(self.inverse)]
