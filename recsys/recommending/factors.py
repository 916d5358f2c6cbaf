"""The scorer under every factor model: a dot product, plus biases for those that predict ratings."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array

from recsys.compute.arrays import Array
from recsys.compute.products import all_dots, row_dots
from recsys.compute.simd import as_rows, is_padded
from recsys.data.preference import Preference
from recsys.data.storable import require_shapes, storable
from recsys.errors import InputError
from recsys.recommending.pruning import TIER, LongestFirst
from recsys.recommending.scorer import LARGEST_SCALE, Biases, Exclusions, Scorer, UserBatch


@storable("LeastSquares")
@dataclass(frozen=True)
class LeastSquares:
    """The weighted regression that ties a row of factors to a history (Hu, Koren, Volinsky 2008).

    `exact` says that training solved this very problem, so that it also explains the scores.
    """

    preference: Preference
    confidence: float
    ridge: float
    ridge_growth: float = 0.0
    exact: bool = False

    def terms(self, weights: Array) -> tuple[Array, Array]:
        """For each cell: its confidence above that of an empty cell, and its pull towards 1."""
        extra = self.confidence * weights
        return extra, extra + np.minimum(weights, 1)

    def ridges(self, counts: Array) -> Array:
        return (self.ridge * np.maximum(counts, 1) ** self.ridge_growth).astype(np.float32)


@storable("Draws")
@dataclass(frozen=True, eq=False)
class Draws:
    """A few posterior draws, indexed [row, draw, factor] with the bias last, in multiples of `unit`."""

    users: Array
    items: Array
    user_noise: Array
    item_noise: Array
    unit: float

    def uncertainty(self, users: Array, items: Array) -> Array:
        left, right = self.users[users].astype(np.float32), self.items[items].astype(np.float32)
        ratings = np.einsum("pdf,pdf->pd", left[..., :-1], right[..., :-1]) + left[..., -1] + right[..., -1]
        doubt = ratings.var(axis=1, ddof=min(1, ratings.shape[1] - 1))
        return self.unit * np.sqrt(doubt + self.user_noise[users] * self.item_noise[items])


@storable("FactorScorer")
@dataclass(frozen=True, eq=False)
class FactorScorer(Scorer):
    """A row of any width for each user and item. Rating models have `biases`, rankers `least_squares`."""

    user_factors: Array
    item_factors: Array
    biases: Biases | None = None
    least_squares: LeastSquares | None = None
    draws: Draws | None = None

    def __post_init__(self) -> None:
        # Kernels read whole vectors and check no bounds.
        users, items = np.asarray(self.user_factors), np.asarray(self.item_factors)
        if users.ndim != 2 or items.ndim != 2 or users.shape[1] != items.shape[1]:
            raise InputError(
                f"The factors have the shapes {users.shape} and {items.shape}. Give a row for each user "
                "and for each item, all of one width."
            )
        if self.biases and (len(self.biases.users), len(self.biases.items)) != (len(users), len(items)):
            raise InputError("The biases and the factors differ in number. Give one bias for each row.")
        for name, rows in (("user_factors", users), ("item_factors", items)):
            object.__setattr__(self, name, rows if is_padded(rows) else as_rows(rows))

    def check(self, shape: tuple[int, int]) -> None:
        if (rows := (len(self.user_factors), len(self.item_factors))) != shape:
            raise InputError(
                f"The factors are for {rows[0]:,} users and {rows[1]:,} items, and the data has "
                f"{shape[0]:,} and {shape[1]:,}. Give a row for each."
            )
        if draws := self.draws:
            require_shapes((draws.user_noise, shape[:1]), (draws.item_noise, shape[1:]))
            require_shapes(
                (draws.users, (shape[0], *draws.items.shape[1:])),
                (draws.items, (shape[1], *draws.users.shape[1:])),
            )

    def scores(self, batch: UserBatch) -> Array:
        rows, user_biases = self._rows(batch)
        scores = all_dots(rows, self.item_factors)
        if self.biases:
            scores += self.biases.items
            scores += self.biases.mean + user_biases[:, None]
        return scores

    def best(self, batch: UserBatch, exclusions: Exclusions, n: int) -> tuple[Array, Array]:
        if self._longest_first and (len(batch) > 1 or len(self.item_factors) > 12 * TIER):
            return self._longest_first.best(self._rows(batch)[0], batch.rows, exclusions, n)
        return super().best(batch, exclusions, n)

    def block_size(self, items: int) -> int:
        return super().block_size(TIER if self._longest_first else items)

    def relative_scores(self, batch: UserBatch, items: Array | None = None) -> Array:
        """Without the biases, which are the same for anyone. The Gram matrix gives the scores' length."""
        rows = self._rows(batch)[0]
        lengths = np.sqrt(np.einsum("ij,ij->i", rows @ self._gram, rows).clip(min=LARGEST_SCALE**-2))
        if items is None:
            return rows @ self.item_factors.T / lengths[:, None]
        return np.einsum("if,ipf->ip", rows, self.item_factors[items]) / lengths[:, None]

    def rating_biases(self) -> Biases | None:
        return self.biases

    def ranks_by_rating(self) -> bool:
        return self.biases is not None

    def predict(self, batch: UserBatch, who: Array, items: Array) -> Array:
        assert self.biases
        rows, user_biases = self._rows(batch)
        taste = row_dots(rows, who, self.item_factors, items)
        return self.biases.mean + user_biases[who] + self.biases.items[items] + taste

    def uncertainty(self, users: Array, items: Array) -> Array | None:
        return self.draws.uncertainty(users, items) if self.draws else None

    def contributions(self, batch: UserBatch, items: Array) -> Array | None:
        if not (self.least_squares and self.least_squares.exact):
            return None
        history, (spectrum, turned) = batch.history, self._eigenbasis
        extra, pulls = self.least_squares.terms(batch.weights(self.least_squares.preference).data)
        lengths, shares = np.diff(history.indptr), np.zeros((history.nnz, items.shape[1]), dtype=np.float32)
        # A share is pull · q_j A⁻¹ q_i. Users with equally long histories are solved together.
        for length in np.unique(lengths[lengths > 0]):
            who = np.flatnonzero(lengths == length)
            cells = history.indptr[who, None] + np.arange(length)
            whitening = (spectrum + self.least_squares.ridges(lengths[who[:1]])) ** -0.5
            had, targets = turned[history.indices[cells]] * whitening, (turned[items[who]] * whitening).mT
            weighted = had.mT * extra[cells][:, None]
            if length < len(spectrum):  # the smaller system gives the same (Woodbury)
                links = np.linalg.solve(np.eye(length) + had @ weighted, had @ targets)
            else:
                links = had @ np.linalg.solve(np.eye(len(spectrum)) + weighted @ had, targets)
            shares[cells] = pulls[cells][..., None] * links
        return shares

    def factors(self) -> tuple[Array, Array] | None:
        return (self.user_factors, self.item_factors) if self.item_factors.shape[1] else None

    def _rows(self, batch: UserBatch) -> tuple[Array, Array]:
        """Each user's factors and bias."""
        if batch.known:
            user_biases = self.biases.users[batch.rows] if self.biases else np.empty(0)
            return self.user_factors[batch.rows], user_biases
        if self.biases:
            rows = np.array([self._fit_rater(*row, self.biases) for row in _each_row(batch.history)])
            return np.ascontiguousarray(rows[:, :-1], dtype=np.float32), rows[:, -1].astype(np.float32)
        # Where the model names no regression, a plain one stands in.
        problem = self.least_squares or LeastSquares(Preference(), 1.0, 1e-3 * self._gram.trace() + 1e-9)
        fitted = [self._fit_ranker(problem, *row) for row in _each_row(batch.weights(problem.preference))]
        return np.array(fitted, np.float32), np.empty(0)

    def _fit_ranker(self, problem: LeastSquares, items: Array, weights: Array) -> Array:
        """A newcomer's factors, by the regression that training would have made."""
        (extra, pulls), had = problem.terms(weights), self.item_factors[items].astype(float)
        system = self._gram + (had.T * extra) @ had
        system.flat[:: len(system) + 1] += problem.ridges(np.array([len(items)]))
        return np.linalg.solve(system, pulls @ had)

    def _fit_rater(self, items: Array, values: Array, biases: Biases) -> Array:
        """A newcomer's most likely factors and bias, taking the trained users as the prior."""
        centre, covariance = self._population
        rated = ~np.isnan(values)
        design = np.column_stack([self.item_factors[items[rated]], np.ones(rated.sum())])
        surprise = values[rated] - biases.mean - biases.items[items[rated]] - design @ centre
        system = covariance @ design.T @ design + biases.noise**2 * np.eye(len(centre))
        return centre + np.linalg.solve(system, covariance @ design.T @ surprise)

    @cached_property
    def _longest_first(self) -> LongestFirst | None:
        return (
            LongestFirst(self.item_factors) if not self.biases and len(self.item_factors) > 4 * TIER else None
        )

    @cached_property
    def _gram(self) -> Array:
        return self.item_factors.T @ self.item_factors

    @cached_property
    def _eigenbasis(self) -> tuple[Array, Array]:
        spectrum, turn = np.linalg.eigh(self._gram)
        return spectrum.clip(0), self.item_factors @ turn

    @cached_property
    def _population(self) -> tuple[Array, Array]:
        assert self.biases
        rows = np.column_stack([self.user_factors, self.biases.users])
        return rows.mean(axis=0), np.atleast_2d(np.cov(rows, rowvar=False, ddof=0))


def _each_row(matrix: csr_array) -> list[tuple[Array, Array]]:
    return [(matrix.indices[start:stop], matrix.data[start:stop]) for start, stop in pairwise(matrix.indptr)]
