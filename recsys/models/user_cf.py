"""User-based collaborative filtering."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from recsys.compute.arrays import Array, SparseParts, entry_rows, parts, with_values
from recsys.compute.jit import kernel
from recsys.compute.products import sparse_product
from recsys.data.preference import Preference
from recsys.data.ratings import Ratings
from recsys.data.storable import require_shapes, storable
from recsys.models.model import ClosedForm
from recsys.models.neighbours import (
    NeighbourModel,
    NeighbourScorer,
    baseline_if_rated,
    lengths_of,
    nearest,
    residuals,
    strongest,
    weighted_means,
)
from recsys.models.training import Trainer
from recsys.recommending.scorer import Biases, UserBatch


@storable("UserCF")
@dataclass(frozen=True, kw_only=True)
class UserCF(NeighbourModel):
    """score(u, i) = Σ sim(u, v) · w_vi, over the user's nearest neighbours v.

    sim is the cosine, with shrinkage (after Resnick et al. 1994).
    """

    title = "UserCF"
    summary = "Finds the users with the most similar history, and offers what they have."
    equation = r"s_{ui} = \sum_{v \in \mathrm{near}(u)} \mathrm{sim}(u, v) \, w_{vi}"

    def compared(self, train: Ratings) -> tuple[int, Array]:
        return len(train.users), train.item_counts

    def start(self, train: Ratings) -> Trainer:
        preference = Preference.of(train, self.weighted, self.half_life)
        weights, rule = preference.training_weights(train), (self.shrinkage, self.neighbours)
        # With a half-life, a user's row as an asker differs from their row as a neighbour.
        near, aged = (None, weights.data) if self.half_life else (nearest(weights, *rule), None)
        return ClosedForm(
            UserScorer(
                preference, train.matrix, near, *rule, self.damping(train), baseline_if_rated(train), aged
            )
        )


@storable("UserScorer")
@dataclass(frozen=True, eq=False)
class UserScorer(NeighbourScorer):
    preference: Preference
    values: csr_array
    near: csr_array | None
    shrinkage: float
    neighbours: int
    damping: Array
    biases: Biases | None
    aged_weights: Array | None = None

    def check(self, shape: tuple[int, int]) -> None:
        super().check(shape)
        require_shapes(
            (self.values, shape), (self.near, (shape[0], shape[0])), (self.aged_weights, (self.values.nnz,))
        )

    def raw_scores(self, batch: UserBatch) -> Array:
        return sparse_product(self._near(batch), self._weights)

    def taste(self, batch: UserBatch, own_residuals: csr_array, who: Array, items: Array) -> Array:
        return weighted_means(self._near(batch), who, self._residuals_by_item, items)

    def contributions(self, batch: UserBatch, items: Array) -> Array:
        """A similarity is itself a sum over the items in common, so the score splits among them."""
        own, near = batch.weights(self.preference), self._near(batch)
        divisors = lengths_of(own)[entry_rows(near)] * self._lengths[near.indices] + self.shrinkage
        shares = np.zeros((own.nnz, items.shape[1]), dtype=np.float32)
        through = parts(with_values(near, 1 / divisors))
        _share_out(parts(own), through, parts(self._weights), items.astype(np.int32), shares, own.shape[1])
        return shares * self.damping[items[entry_rows(own)]]

    def _near(self, batch: UserBatch) -> csr_array:
        if batch.known and self.near is not None:
            return self.near[batch.rows]
        own = batch.weights(self.preference)
        overlap = sparse_product(own, self._weights_by_item)
        if batch.known:
            overlap[np.arange(len(batch)), batch.rows] = 0
        return strongest(overlap, lengths_of(own), self._lengths, self.shrinkage, self.neighbours)

    @cached_property
    def _weights(self) -> csr_array:
        aged = self.aged_weights
        return with_values(self.values, self.preference.weights(self.values.data) if aged is None else aged)

    @cached_property
    def _weights_by_item(self) -> csr_array:
        return self._weights.T.tocsr()

    @cached_property
    def _lengths(self) -> Array:
        return lengths_of(self._weights)

    @cached_property
    def _residuals_by_item(self) -> csr_array:
        assert self.biases
        return residuals(self.values, self.biases, self.biases.users)[0].T.tocsr()


@kernel
def _share_out(
    own: SparseParts, near: SparseParts, everyone: SparseParts, items: Array, out: Array, size: int
) -> None:
    starts, had, weights = own
    near_starts, neighbours, scales = near
    their_starts, their_items, their_weights = everyone
    theirs = np.zeros(size, dtype=np.float32)
    for row in range(len(items)):
        for k in range(near_starts[row], near_starts[row + 1]):
            first, stop = their_starts[neighbours[k]], their_starts[neighbours[k] + 1]
            for m in range(first, stop):
                theirs[their_items[m]] = their_weights[m]
            for place in range(items.shape[1]):
                vote = scales[k] * theirs[items[row, place]]
                if vote:
                    for cell in range(starts[row], starts[row + 1]):
                        out[cell, place] += vote * weights[cell] * theirs[had[cell]]
            for m in range(first, stop):
                theirs[their_items[m]] = 0
