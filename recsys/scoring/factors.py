"""The scorer under every factor model: a dot product, plus biases for those that predict ratings."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from recsys.archive import storable
from recsys.arrays import Array
from recsys.compute.products import row_dots
from recsys.data.preference import Preference
from recsys.scoring.scorer import Biases, People, Scorer


@storable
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

    def terms(self, values: Array) -> tuple[Array, Array]:
        """For each cell: its confidence above that of an empty cell, and its pull towards 1."""
        weights = self.preference.weights(values)
        extra = self.confidence * weights
        return extra, extra + np.minimum(weights, 1)

    def ridges(self, counts: Array) -> Array:
        return (self.ridge * np.maximum(counts, 1) ** self.ridge_growth).astype(np.float32)


@storable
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


@storable
@dataclass(frozen=True, eq=False)
class FactorScorer(Scorer):
    """Rows are padded to whole vectors. A rating model has `biases`; a ranking model, `least_squares`."""

    user_factors: Array
    item_factors: Array
    biases: Biases | None = None
    least_squares: LeastSquares | None = None
    draws: Draws | None = None

    def scores(self, people: People) -> Array:
        rows, user_biases = self._rows(people)
        scores = rows @ self.item_factors.T
        if self.biases:
            scores += self.biases.items
            scores += self.biases.mean + user_biases[:, None]
        return scores

    def rating_biases(self) -> Biases | None:
        return self.biases

    def ranks_by_rating(self) -> bool:
        return self.biases is not None

    def predict(self, people: People, who: Array, items: Array) -> Array:
        assert self.biases
        rows, user_biases = self._rows(people)
        taste = row_dots(rows, who, self.item_factors, items)
        return self.biases.mean + user_biases[who] + self.biases.items[items] + taste

    def uncertainty(self, users: Array, items: Array) -> Array | None:
        return self.draws.uncertainty(users, items) if self.draws else None

    def contributions(self, people: People, items: Array) -> Array | None:
        if not (self.least_squares and self.least_squares.exact):
            return None
        shares = [
            pulls[:, None] * (had @ np.linalg.solve(system, self.item_factors[targets].T))
            for (system, had, pulls), targets in zip(self._regressions(people), items, strict=True)
        ]
        return np.vstack(shares)

    def factors(self) -> tuple[Array, Array] | None:
        return (self.user_factors, self.item_factors) if self.item_factors.shape[1] else None

    def _rows(self, people: People) -> tuple[Array, Array]:
        """Each person's factors and bias."""
        if people.known:
            user_biases = self.biases.users[people.rows] if self.biases else np.empty(0)
            return self.user_factors[people.rows], user_biases
        if self.biases:
            rows = np.array([self._fit_rater(row.indices, row.data, self.biases) for row in people.history])
            return np.ascontiguousarray(rows[:, :-1], dtype=np.float32), rows[:, -1].astype(np.float32)
        solved = [np.linalg.solve(system, pulls @ had) for system, had, pulls in self._regressions(people)]
        return np.array(solved, dtype=np.float32), np.empty(0)

    def _regressions(self, people: People) -> Iterator[tuple[Array, Array, Array]]:
        """For each person: the normal matrix, the rows of their items, and those items' pulls."""
        assert self.least_squares
        history = people.history
        extra, pulls = self.least_squares.terms(history.data)
        ridges = self.least_squares.ridges(np.diff(history.indptr))
        identity = np.eye(len(self._gram), dtype=np.float32)
        for ridge, (start, stop) in zip(ridges, pairwise(history.indptr), strict=True):
            had = self.item_factors[history.indices[start:stop]]
            yield self._gram + ridge * identity + (had.T * extra[start:stop]) @ had, had, pulls[start:stop]

    def _fit_rater(self, items: Array, values: Array, biases: Biases) -> Array:
        """A newcomer's most likely factors and bias, taking the trained users as the prior."""
        centre, covariance = self._population
        rated = ~np.isnan(values)
        design = np.column_stack([self.item_factors[items[rated]], np.ones(rated.sum())])
        surprise = values[rated] - biases.mean - biases.items[items[rated]] - design @ centre
        system = covariance @ design.T @ design + biases.noise**2 * np.eye(len(centre))
        return centre + np.linalg.solve(system, covariance @ design.T @ surprise)

    @cached_property
    def _gram(self) -> Array:
        return self.item_factors.T @ self.item_factors

    @cached_property
    def _population(self) -> tuple[Array, Array]:
        assert self.biases
        rows = np.column_stack([self.user_factors, self.biases.users])
        return rows.mean(axis=0), np.atleast_2d(np.cov(rows, rowvar=False, ddof=0))
