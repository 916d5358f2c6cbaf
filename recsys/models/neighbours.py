"""What UserCF and ItemCF share: their settings, the nearest neighbours, and predicting from them."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import csr_array, vstack

from recsys.compute.arrays import Array, SparseParts, entry_rows, parts, with_values
from recsys.compute.jit import kernel
from recsys.compute.parallel import parallel_map, spans, thread_count
from recsys.compute.products import block_size, overlaps
from recsys.compute.top_n import NOTHING, best_columns
from recsys.data.ratings import Ratings
from recsys.data.settings import setting
from recsys.data.storable import require_shapes
from recsys.models.baseline import Baseline
from recsys.models.model import Model
from recsys.models.settings import optional_half_life, shared
from recsys.recommending.scorer import Biases, Scorer, UserBatch

# The similarity that the baseline itself carries in the weighted mean, so one weak neighbour decides little.
_BASELINE_WEIGHT = 0.3


def neighbours_setting(default: int) -> Any:
    return setting(
        default, "How many of the most similar users or items are kept.", 1, 2000, search=(10, 400)
    )


@dataclass(frozen=True, kw_only=True)
class NeighbourModel(Model):
    neighbours: int = neighbours_setting(40)
    shrinkage: float = setting(
        2.0, "Discounts similarities that rest on few items or users in common.", 0, 10_000, search=(0.1, 100)
    )
    popularity_damping: float = shared("popularity_damping", 0.0, (0, 0.4))
    weighted: bool = shared("weighted", True, (True, False))
    half_life: float = optional_half_life()

    def damping(self, train: Ratings) -> Array:
        return ((train.item_counts / train.item_counts.mean()) ** -self.popularity_damping).astype(np.float32)

    @abstractmethod
    def compared(self, train: Ratings) -> tuple[int, Array]:
        """How many rows are compared with each other, and how many of them each column is in."""

    def estimated_bytes(self, train: Ratings) -> float:
        rows, _ = self.compared(train)
        blocks = 4 * rows * min(rows, block_size(rows) * thread_count())
        return super().estimated_bytes(train) + 16 * rows * min(self.neighbours, rows) + blocks

    def estimated_seconds(self, train: Ratings) -> float:
        rows, column_counts = self.compared(train)
        pairs = min(np.square(column_counts, dtype=float).sum(), rows * rows * len(column_counts) / 20)
        return super().estimated_seconds(train) + 1e-9 * (pairs + rows * (0.6 * rows + self.neighbours**2))


class NeighbourScorer(Scorer):
    """A rating is the baseline plus a weighted mean of the neighbours' residuals."""

    damping: Array
    biases: Biases | None

    def check(self, shape: tuple[int, int]) -> None:
        require_shapes((self.damping, shape[1:]))
        if self.biases:
            require_shapes((self.biases.users, shape[:1]), (self.biases.items, shape[1:]))

    @abstractmethod
    def raw_scores(self, batch: UserBatch) -> Array:
        """Users × items, before damping."""

    @abstractmethod
    def taste(self, batch: UserBatch, own_residuals: csr_array, who: Array, items: Array) -> Array: ...

    def scores(self, batch: UserBatch) -> Array:
        scores = self.raw_scores(batch)
        scores *= self.damping
        return scores

    def rating_biases(self) -> Biases | None:
        return self.biases

    def predict(self, batch: UserBatch, who: Array, items: Array) -> Array:
        assert self.biases
        known = self.biases.users[batch.rows] if batch.known else None
        own, user_biases = residuals(batch.history, self.biases, known)
        return (
            self.biases.mean
            + user_biases[who]
            + self.biases.items[items]
            + self.taste(batch, own, who, items)
        )


@kernel
def _to_cosines(overlap: Array, own_lengths: Array, lengths: Array, shrinkage: Any) -> None:
    for row in range(len(overlap)):
        own, cells = own_lengths[row], overlap[row]
        for column in range(len(lengths)):
            cells[column] /= own * lengths[column] + shrinkage


def lengths_of(rows: csr_array) -> Array:
    return np.sqrt(with_values(rows, np.square(rows.data)).sum(axis=1) + np.float32(1e-12))


def strongest(overlap: Array, own_lengths: Array, lengths: Array, shrinkage: float, k: int) -> csr_array:
    """The k largest positive cosines of each row. `overlap` is used up."""
    _to_cosines(overlap, own_lengths, lengths, np.float32(shrinkage))
    columns, cosines = best_columns(overlap, np.zeros_like(lengths), min(k, len(lengths)), floor=0)
    found = columns != NOTHING
    starts = np.r_[0, np.cumsum(found.sum(axis=1))].astype(np.int32)
    return csr_array((cosines[found], columns[found], starts), overlap.shape)


def nearest(rows: csr_array, shrinkage: float, k: int) -> csr_array:
    """Each row's k nearest other rows, found a block at a time."""
    overlap, lengths = overlaps(rows), lengths_of(rows)

    def block(span: slice) -> csr_array:
        cells = overlap(span)
        np.fill_diagonal(cells[:, span], 0)
        return strongest(cells, lengths[span], lengths, shrinkage, k)

    return vstack(parallel_map(block, spans(len(lengths), block_size(len(lengths)))), format="csr")


def baseline_if_rated(train: Ratings) -> Biases | None:
    return Baseline().biases(train) if train.kind == "ratings" and len(train.rated_values) else None


def residuals(history: csr_array, biases: Biases, user_biases: Array | None) -> tuple[csr_array, Array]:
    """How far each rating lies from the baseline, and the users' biases, which a newcomer lacks."""
    surprise, rows = history.data - biases.mean - biases.items[history.indices], entry_rows(history)
    if user_biases is None:
        rated, count = ~np.isnan(surprise), history.shape[0]
        sums = np.bincount(rows[rated], surprise[rated], count)
        user_biases = sums / (np.bincount(rows[rated], minlength=count) + Baseline().damping)
    return with_values(history, surprise - user_biases[rows]), user_biases


@kernel
def _weighted_means(
    near: SparseParts, rows: Array, known: SparseParts, groups: Array, out: Array, size: int
) -> None:
    starts, neighbours, similarities = near
    known_starts, columns, values = known
    lookup = np.full(size, np.nan, dtype=np.float32)
    loaded = -1
    for k in range(len(out)):
        if groups[k] != loaded:
            if loaded >= 0:
                for m in range(known_starts[loaded], known_starts[loaded + 1]):
                    lookup[columns[m]] = np.nan
            loaded = groups[k]
            for m in range(known_starts[loaded], known_starts[loaded + 1]):
                lookup[columns[m]] = values[m]
        total, weight = 0.0, _BASELINE_WEIGHT
        for m in range(starts[rows[k]], starts[rows[k] + 1]):
            residual = lookup[neighbours[m]]
            if not np.isnan(residual):
                total += similarities[m] * residual
                weight += similarities[m]
        out[k] = total / weight


def weighted_means(near: csr_array, rows: Array, known: csr_array, groups: Array) -> Array:
    """For each k: the mean of `known[groups[k]]` over the neighbours `near[rows[k]]`, by similarity."""
    order = np.argsort(groups, kind="stable")
    in_order, means = np.empty(len(order)), np.empty(len(order))
    pairs = (each[order].astype(np.int32) for each in (rows, groups))
    _weighted_means(parts(near), next(pairs), parts(known), next(pairs), in_order, known.shape[1])
    means[order] = in_order
    return means
