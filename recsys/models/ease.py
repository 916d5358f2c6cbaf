"""EASE: a linear item-to-item model with a closed form."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from recsys.compute.arrays import Array, entry_rows, with_values
from recsys.compute.parallel import parallel_map, spans
from recsys.compute.products import block_size, dense_product, ridge_inverse, sparse_product
from recsys.compute.simd import as_rows, padded
from recsys.data.preference import Preference
from recsys.data.ratings import Ratings
from recsys.data.storable import require_shapes, storable
from recsys.errors import TrainingError
from recsys.models.model import ClosedForm, Model
from recsys.models.settings import optional_half_life, shared
from recsys.models.training import Trainer
from recsys.recommending.scorer import Scorer, UserBatch


@storable("EASE")
@dataclass(frozen=True, kw_only=True)
class EASE(Model):
    """scores = X B, where B minimises |X − X B|² + λ|B|² with a zero diagonal (Steck 2019).

    With Z = X / √λ and M = I − (ZᵀZ + I)⁻¹, B is M with its columns rescaled. With fewer users than items,
    M = Zᵀ (ZZᵀ + I)⁻¹ Z (Woodbury), and only the users × users inverse is kept.
    """

    title = "EASE"
    summary = "Learns how much each item speaks for each other item, in one step. Often the best ranker."
    equation = (
        r"s_{ui} = \sum_{j \in N(u)} w_{uj} B_{ji}, \qquad \min \|X - XB\|^2 + \lambda \|B\|^2,\; B_{ii} = 0"
    )
    starting_points = tuple(
        {
            "regularization": ridge,
            "frequency_scaling": 0.3,
            "activity_damping": 0.6,
            "popularity_damping": 0.2,
        }
        for ridge in (300, 80)
    )

    regularization: float = shared("regularization", 300.0, (10, 3000), low=1)
    frequency_scaling: float = shared("frequency_scaling", 0.0, (0, 0.8))
    activity_damping: float = shared("activity_damping", 0.0, (0, 0.9))
    popularity_damping: float = shared("popularity_damping", 0.0, (0, 0.3))
    weighted: bool = shared("weighted", True, (True, False))
    half_life: float = optional_half_life()

    def estimated_bytes(self, train: Ratings) -> float:
        return super().estimated_bytes(train) + 4.2 * min(train.shape) * (min(train.shape) + 1000)

    def estimated_seconds(self, train: Ratings) -> float:
        side = min(train.shape)
        return 1.2e-11 * side**3 + 1e-8 * side**2 + 1e-10 * side * len(train)

    def start(self, train: Ratings) -> Trainer:
        preference, matrix = Preference.of(train, self.weighted, self.half_life), train.matrix
        popularity = train.item_counts / train.item_counts.mean()
        activity = train.user_counts / train.user_counts.mean()
        inward = ((self.regularization * popularity**self.frequency_scaling) ** -0.5).astype(np.float32)
        user_scales = (activity ** (-self.activity_damping / 2)).astype(np.float32)
        scales = np.repeat(user_scales, train.user_counts) * inward[matrix.indices]
        by_user = with_values(matrix, preference.training_weights(train).data * scales)
        by_item = by_user.T.tocsr()
        if len(train.users) < len(train.items):
            inverse = _inverse(by_user)
            own = np.concatenate(
                parallel_map(lambda items: _quadratic(by_item[items], inverse), _blocks(by_item))
            )
            form = Woodbury(by_item, user_scales, own)
        else:
            inverse, form = _inverse(by_item), None
            own = 1 - inverse.diagonal()
            inverse *= -1
            np.fill_diagonal(inverse, 0)
        outward = popularity**-self.popularity_damping / (inward * np.maximum(1 - own, 1e-6))
        return ClosedForm(EASEScorer(preference, inverse, inward, outward.astype(np.float32), form))


def _blocks(matrix: csr_array) -> list[slice]:
    return spans(matrix.shape[0], block_size(min(matrix.shape)))


def _inverse(matrix: csr_array) -> Array:
    try:
        return ridge_inverse(matrix)
    except np.linalg.LinAlgError:
        raise TrainingError("EASE has no stable solution with so little regularization. Raise it.") from None


def _quadratic(rows: csr_array, square: Array) -> Array:
    """x · square · x for each row x."""
    at_cells = dense_product(rows, square)[entry_rows(rows), rows.indices]
    return with_values(rows, rows.data * at_cells).sum(axis=1)


@storable("Woodbury")
@dataclass(frozen=True, eq=False)
class Woodbury:
    """Zᵀ, what each user's row was scaled by, and the diagonal of M."""

    by_item: csr_array
    user_scales: Array
    diagonal: Array


@storable("EASEScorer")
@dataclass(frozen=True, eq=False)
class EASEScorer(Scorer):
    """B[j, i] = inward[j] · M[j, i] · outward[i]. `square` is M, or the users' inverse with `woodbury`."""

    preference: Preference
    square: Array
    inward: Array
    outward: Array
    woodbury: Woodbury | None

    def check(self, shape: tuple[int, int]) -> None:
        users, items = shape
        side = users if self.woodbury else items
        require_shapes((self.square, (side, padded(side))), (self.inward, (items,)), (self.outward, (items,)))
        if form := self.woodbury:
            require_shapes(
                (form.by_item, (items, users)), (form.user_scales, (users,)), (form.diagonal, (items,))
            )

    def scores(self, batch: UserBatch) -> Array:
        inputs = self._inputs(batch)
        if not (form := self.woodbury):
            return dense_product(inputs, self.square)[:, : len(self.outward)] * self.outward
        users = len(self.square)
        # A row that was trained on needs no product: it is one of Z Zᵀ (Z Zᵀ + I)⁻¹.
        if batch.known and not self.preference.half_life:
            through_users = -self.square[batch.rows, :users]
            through_users[np.arange(len(batch)), batch.rows] += 1
            through_users /= form.user_scales[batch.rows, None]
        else:
            through_users = sparse_product(inputs, form.by_item) @ self.square[:, :users]
        by_item = dense_product(form.by_item, as_rows(through_users.T))[:, : len(batch)]
        by_item[inputs.indices, entry_rows(inputs)] -= inputs.data * form.diagonal[inputs.indices]
        return np.multiply(by_item.T, self.outward, order="C")

    def contributions(self, batch: UserBatch, items: Array) -> Array:
        inputs = self._inputs(batch)
        had, targets = inputs.indices[:, None], items[entry_rows(inputs)]
        if form := self.woodbury:
            wanted, columns = np.unique(targets, return_inverse=True)
            sources, rows = np.unique(had, return_inverse=True)
            through_users = dense_product(form.by_item[wanted], self.square)[:, : len(self.square)]
            links = dense_product(form.by_item[sources], as_rows(through_users.T))[rows, columns]
            links[had == targets] = 0
        else:
            links = self.square[had, targets]
        return inputs.data[:, None] * links * self.outward[targets]

    def _inputs(self, batch: UserBatch) -> csr_array:
        weights = batch.weights(self.preference)
        return with_values(weights, weights.data * self.inward[weights.indices])
