"""Which items, or users, are alike according to a model."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, TypeAlias

import numpy as np
from scipy.sparse import csr_array

from recsys.compute.arrays import Array, rows_of, with_values
from recsys.compute.parallel import serial_blas
from recsys.compute.products import all_dots, leading_svd, sparse_product
from recsys.compute.simd import as_rows
from recsys.compute.top_n import NOTHING, best_columns
from recsys.data.preference import Preference
from recsys.data.ratings import Ratings
from recsys.recommending.scorer import Scorer

Side: TypeAlias = Literal["users", "items"]

_SIDES: tuple[Side, Side] = "users", "items"
_STAND_IN_FACTORS = 32
# A row learned from a couple of ratings can point anywhere, so its similarity is discounted.
_SHRINKAGE = 3


@dataclass(frozen=True, eq=False)
class EmbeddingSpace:
    """The model's factors. Without any, the leading singular vectors of its words or the data stand in."""

    scorer: Scorer
    ratings: Ratings

    @property
    def learned(self) -> bool:
        return self._learned is not None

    def vectors(self, side: Side) -> Array:
        users, items = self._learned or self._singular_vectors
        return items if side == "items" else users

    def counts(self, side: Side) -> Array:
        return self.ratings.item_counts if side == "items" else self.ratings.user_counts

    def directions(self, side: Side, rows: Array | slice = slice(None)) -> Array:
        return self._item_directions[rows] if side == "items" else _unit_rows(self.vectors(side)[rows])

    def similarities(self, side: Side, codes: Array) -> Array:
        """`codes` × all: the cosine of the words, the factors or, without either, the data itself."""
        if side == "items" and (words := self.scorer.item_features()) is not None:
            return np.ascontiguousarray((words @ words[codes].toarray().T).T, dtype=np.float32)
        if self.learned:
            cosines = all_dots(self.directions(side, codes), self.vectors(side))
            cosines *= self._factor_scales[side]
            return cosines
        rows, columns = self._weights if side == "users" else self._weights[::-1]
        norms = self._weight_norms[side]
        cosines = sparse_product(rows_of(rows, codes), columns) / (norms * norms[codes, None])
        cosines *= self._discounts[side]
        return cosines

    def nearest(self, side: Side, code: int, n: int) -> tuple[Array, Array]:
        """The codes of the n most similar, and their similarities."""
        scores = self.similarities(side, np.array([code]))
        scores[0, code] = -np.inf
        codes, similarities = best_columns(scores, np.zeros(scores.size, np.float32), min(n, scores.size))
        return codes[codes != NOTHING], similarities[codes != NOTHING]

    @cached_property
    def _discounts(self) -> dict[Side, Array]:
        return {
            side: (self.counts(side) / (self.counts(side) + _SHRINKAGE)).astype(np.float32) for side in _SIDES
        }

    @cached_property
    def _factor_scales(self) -> dict[Side, Array]:
        return {side: self._discounts[side] / _norms(self.vectors(side)) for side in _SIDES}

    @cached_property
    def _weight_norms(self) -> dict[Side, Array]:
        squares = (rows.power(2).sum(axis=1) for rows in self._weights)
        return {side: np.sqrt(each) + np.float32(1e-12) for side, each in zip(_SIDES, squares, strict=True)}

    @cached_property
    def _learned(self) -> tuple[Array, Array] | None:
        return self.scorer.factors()

    @cached_property
    def _item_directions(self) -> Array:
        return _unit_rows(self.vectors("items"))

    @cached_property
    def _weights(self) -> tuple[csr_array, csr_array]:
        matrix = self.ratings.matrix
        by_user = with_values(matrix, Preference.of(self.ratings).weights(matrix.data))
        return by_user, by_user.T.tocsr()

    @cached_property
    def _singular_vectors(self) -> tuple[Array, Array]:
        words, by_user = self.scorer.item_features(), self._weights[0]
        table = by_user if words is None else words.T
        with serial_blas():
            users, strengths, items = leading_svd(table, min(_STAND_IN_FACTORS, *table.shape))
        items = items.T * np.sqrt(strengths)
        return as_rows(users * np.sqrt(strengths) if words is None else by_user @ items), as_rows(items)


def _unit_rows(rows: Array) -> Array:
    return rows / _norms(rows)[:, None]


def _norms(rows: Array) -> Array:
    return np.maximum(np.sqrt(np.einsum("ij,ij->i", rows, rows)), np.float32(1e-20))
