"""Item-based collaborative filtering."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from recsys.compute.arrays import Array, entry_rows, with_values
from recsys.compute.products import sparse_product
from recsys.data.preference import Preference
from recsys.data.ratings import Ratings
from recsys.data.storable import require_shapes, storable
from recsys.models.model import ClosedForm
from recsys.models.neighbours import (
    NeighbourModel,
    NeighbourScorer,
    baseline_if_rated,
    nearest,
    neighbours_setting,
    weighted_means,
)
from recsys.models.settings import shared
from recsys.models.training import Trainer
from recsys.recommending.scorer import Biases, UserBatch


@storable("ItemCF")
@dataclass(frozen=True, kw_only=True)
class ItemCF(NeighbourModel):
    """score(u, i) = Σ w_uj · sim(j, i), over the user's items j that have i among their nearest.

    sim is the cosine, with shrinkage (Deshpande and Karypis 2004).
    """

    title = "ItemCF"
    summary = "Finds the items that the same people have, and offers those nearest to the user's own."
    equation = r"s_{ui} = \sum_{j \in N(u)} w_{uj} \, \mathrm{sim}(j, i)"

    neighbours: int = neighbours_setting(20)
    activity_damping: float = shared("activity_damping", 0.0, (0, 1))

    def compared(self, train: Ratings) -> tuple[int, Array]:
        return len(train.items), train.user_counts

    def start(self, train: Ratings) -> Trainer:
        preference, matrix = Preference.of(train, self.weighted, self.half_life), train.matrix
        activity = train.user_counts / train.user_counts.mean()
        user_weights = np.repeat(
            (activity ** (-self.activity_damping / 2)).astype(np.float32), train.user_counts
        )
        by_item = with_values(matrix, preference.training_weights(train).data * user_weights).T.tocsr()
        near = nearest(by_item, self.shrinkage, self.neighbours)
        return ClosedForm(ItemScorer(preference, near, self.damping(train), baseline_if_rated(train)))


@storable("ItemScorer")
@dataclass(frozen=True, eq=False)
class ItemScorer(NeighbourScorer):
    preference: Preference
    near: csr_array
    damping: Array
    biases: Biases | None

    def check(self, shape: tuple[int, int]) -> None:
        super().check(shape)
        require_shapes((self.near, (shape[1], shape[1])))

    def raw_scores(self, batch: UserBatch) -> Array:
        return sparse_product(batch.weights(self.preference), self.near)

    def taste(self, batch: UserBatch, own_residuals: csr_array, who: Array, items: Array) -> Array:
        return weighted_means(self.near, items, own_residuals, who)

    def contributions(self, batch: UserBatch, items: Array) -> Array:
        shares = link_contributions(batch.weights(self.preference), self.near, items)
        return shares * self.damping[items[entry_rows(batch.history)]]


def link_contributions(weights: csr_array, links: csr_array, items: Array) -> Array:
    """Each cell's share of `weights @ links` at its user's `items`."""
    targets = items[entry_rows(weights)]
    if not weights.nnz:
        return np.empty(targets.shape)
    found = links[np.repeat(weights.indices, items.shape[1]), targets.ravel()]
    return weights.data[:, None] * found.reshape(targets.shape)
