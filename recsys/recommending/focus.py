"""Keeping a newcomer's list to their taste.

Most people's next item is a bestseller whatever they liked before, so a model that predicts well offers
bestsellers to someone who has named three horror films.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from recsys.compute.arrays import Array, with_values
from recsys.compute.products import sparse_product
from recsys.compute.top_n import best_columns, mask_seen
from recsys.data.preference import Preference
from recsys.recommending.reasons import Explainer
from recsys.recommending.scorer import Exclusions, Scorer, UserBatch

_CHOICE = 2  # the model chooses among this many close items for each place
_OWN_LIFT = 10
# Either kind of closeness can stand without the other, at this small weight.
_FLOOR = 0.1


@dataclass(frozen=True, eq=False)
class FocusedScorer(Scorer):
    """A model's scores for one user, but only for the items closest to the history.

    An item is close if the same people have it, more than its popularity explains, and it has the same words.
    The model's own best stay too, where this history lifts them far above what anyone gets.
    """

    contribution_basis = "content"
    is_all_personal = True

    model: Explainer

    def scores(self, batch: UserBatch) -> Array:
        return self.model.space.scorer.scores(batch)

    def ranks_by_rating(self) -> bool:
        return self.model.space.scorer.ranks_by_rating()

    def scores_for_lists(self, batch: UserBatch, exclusions: Exclusions, n: int) -> Array:
        scorer, weights = self.model.space.scorer, batch.weights(self._preference)
        weights = with_values(weights, weights.data / weights.data.sum())
        closeness = self._closeness(weights)
        for seen in exclusions.seen:
            mask_seen(closeness, batch.rows, seen)
        ruled_out = np.where(np.isfinite(exclusions.offsets), np.float32(0), np.float32(-np.inf))
        closest = best_columns(closeness, ruled_out, min(_CHOICE * n, len(ruled_out)))[0]
        best = scorer.best(batch, exclusions, min(n, len(ruled_out)))[0]
        chosen = np.append(closest, best[self.model.is_lifted(batch, best.clip(min=0), _OWN_LIFT)])
        allowed = np.isin(np.arange(len(ruled_out)), chosen)
        offsets = np.where(allowed, exclusions.offsets, np.float32(-np.inf))
        scores = scorer.scores_for_lists(batch, Exclusions(offsets, exclusions.seen), n)
        scores[:, ~allowed] = -np.inf
        return scores

    def contributions(self, batch: UserBatch, items: Array) -> Array:
        weights = batch.weights(self._preference)
        each = csr_array(
            (np.ones_like(weights.data), weights.indices, np.arange(weights.nnz + 1)),
            (weights.nnz, weights.shape[1]),
        )
        return weights.data[:, None] * (self._closeness(each)[:, items[0]] - np.float32(1.01 * _FLOOR**3))

    def _closeness(self, histories: csr_array) -> Array:
        """Histories × items, for rows whose weights add up to 1."""
        to_users, by_user, usual = self._walk
        features = self.model.space.ratings.features
        lift = sparse_product(histories @ to_users, by_user) / usual
        alike = (features @ (histories @ features).toarray().T).T
        return np.ascontiguousarray((lift + _FLOOR) * np.square(alike + _FLOOR), dtype=np.float32)

    @cached_property
    def _preference(self) -> Preference:
        return Preference.of(self.model.space.ratings)

    @cached_property
    def _walk(self) -> tuple[csr_array, csr_array, Array]:
        """The two steps from an item through its users to their items, and where any item's walk ends."""
        ratings = self.model.space.ratings
        by_user = self._preference.training_weights(ratings)
        # Someone who has everything says less about what goes together.
        damped = with_values(
            by_user, by_user.data * np.repeat(ratings.user_counts**-0.5, ratings.user_counts)
        )
        sizes = by_user.sum(axis=1)
        to_users = with_values(damped, damped.data / (sizes @ damped + 1e-9)[damped.indices]).T.tocsr()
        usual = sizes @ damped
        return to_users, by_user, (usual / usual.sum() + 1 / len(usual)).astype(np.float32)
