"""The conditional draws of Bayesian SVD++. Users and items are two sides that mirror each other."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array

from recsys.compute.arrays import Array, SparseParts, entry_rows, parts, with_values
from recsys.compute.jit import inline, kernel
from recsys.compute.parallel import balanced_spans, parallel_map
from recsys.compute.rows import add_rows, clear, dot, mix
from recsys.compute.simd import LANES, as_rows, load, splat, store, zero_rows
from recsys.models.sgd import random_rows

_GATHERED = 128
# The shape of the Gamma prior on a row's own noise precision: about twice this many ratings outweigh it.
_NOISE_SHAPE = 8.0
_PRIOR_RATE = 0.5
# Where ratings can be fitted exactly, a precision would grow until single precision gives out.
_MOST_PRECISION = 30.0


class Side:
    """A row is its factors, then its bias. Its prior mean is a trend in its count plus the implicit term."""

    def __init__(
        self, cells: csr_array, mirrored: csr_array, factors: int, random: np.random.Generator
    ) -> None:
        self.cells, self.size, self.random = parts(cells), factors + 1, random
        counts = np.diff(cells.indptr)
        self.rated = np.bincount(entry_rows(cells)[~np.isnan(cells.data)], minlength=len(counts))
        self.pieces = balanced_spans(cells.indptr, row_cost=60, piece_cost=60_000)
        self.novelty = (counts**-2.0 / (counts**-2.0).sum()).astype(np.float32)
        # One spare column holds the right-hand side while a row is drawn.
        self.rows = random_rows(len(counts), self.size + 1, 0.1, random)
        self.rows[:, factors:] = 0
        width = self.rows.shape[1]
        self.prior_means = zero_rows(len(counts), width)
        self.prior_precision = np.full(width, 10, dtype=np.float32)
        self.precisions, self.typical_precision = np.ones(len(counts), dtype=np.float32), 1.0
        popularity = np.log(counts) - np.log(counts).mean()
        self.features = np.column_stack([np.ones(len(counts)), popularity]).astype(np.float32)
        self.trend = np.zeros((2, width), dtype=np.float32)
        shares = with_values(mirrored, (counts**-0.5)[mirrored.indices])
        self.shares, self.reach = parts(shares), shares.power(2).sum(axis=1)
        self.implicit = zero_rows(mirrored.shape[0], width)
        self.implicit_precision = np.full(width, 100, dtype=np.float32)

    def draw_rows(self, other: "Side") -> None:
        """Each row as a block from its Gaussian conditional, then its noise precision."""
        bias = self.size - 1
        design = as_rows(other.rows)
        design[:, bias + 1], design[:, bias] = -other.rows[:, bias], 1
        design *= np.sqrt(other.precisions)[:, None]
        seeds = self.random.spawn(len(self.pieces))

        def piece(number: int) -> None:
            span, random, width = self.pieces[number], seeds[number], design.shape[1]
            normals = random.standard_normal((span.stop - span.start, self.size), dtype=np.float32)
            scratch = zero_rows(_GATHERED, width), zero_rows(width, width), zero_rows(width, width)
            state = self.rows, self.prior_means, self.prior_precision, self.precisions
            errors = _draw_rows(span.start, self.cells, design, state, normals, scratch)
            rate = _NOISE_SHAPE / self.typical_precision + errors / 2
            drawn = random.standard_gamma(_NOISE_SHAPE + self.rated[span] / 2) / rate
            self.precisions[span] = drawn.clip(1 / _MOST_PRECISION, _MOST_PRECISION)

        parallel_map(piece, range(len(self.pieces)))

    def draw_priors(self) -> None:
        """The trend, the implicit rows and the precisions, given the rows."""
        random, count = self.random, len(self.rows)
        residuals = self.rows - self.prior_means
        weights = np.square(self.features).sum(axis=0)[:, None]  # the two features are orthogonal
        certainty = self.prior_precision * weights + 1
        mean = self.prior_precision * (self.features.T @ residuals + weights * self.trend) / certainty
        trend = (mean + random.standard_normal(mean.shape) / np.sqrt(certainty)).astype(np.float32)
        trend[:, self.size :] = 0
        residuals -= self.features @ (trend - self.trend)
        self.trend = trend
        normals = random.standard_normal((len(self.implicit), self.size), dtype=np.float32)
        precisions = self.prior_precision, self.implicit_precision
        scratch = zero_rows(1, residuals.shape[1])
        _draw_implicit(self.shares, self.reach, self.implicit, residuals, precisions, normals, scratch)
        np.subtract(self.rows, residuals, out=self.prior_means)
        self.prior_precision = self._precision_of(residuals)
        self.implicit_precision = self._precision_of(self.implicit)
        self.typical_precision = (1 + _NOISE_SHAPE * float(self.precisions.sum())) / random.standard_gamma(
            1 + _NOISE_SHAPE * count
        )

    def _precision_of(self, deviations: Array) -> Array:
        squares = np.einsum("ij,ij->j", deviations, deviations)
        return self.random.gamma(1 + len(deviations) / 2, 1 / (_PRIOR_RATE + squares / 2)).astype(np.float32)


@inline
def _add_gram(gram: Array, gathered: Array, count: int, size: int) -> None:
    """gram += gatheredᵀ gathered, on and above the diagonal, in tiles of four rows by one vector."""
    width = gram.shape[1]
    for row in range(0, size, 4):
        for column in range(row - row % LANES, width, LANES):
            at = row * width + column
            a, b = load(gram, at), load(gram, at + width)
            c, d = load(gram, at + 2 * width), load(gram, at + 3 * width)
            for m in range(count):
                vector = load(gathered, m * width + column)
                a, b = a + splat(gathered[m, row]) * vector, b + splat(gathered[m, row + 1]) * vector
                c, d = c + splat(gathered[m, row + 2]) * vector, d + splat(gathered[m, row + 3]) * vector
            store(gram, at, a)
            store(gram, at + width, b)
            store(gram, at + 2 * width, c)
            store(gram, at + 3 * width, d)


@kernel
def _draw_rows(
    first: int, cells: SparseParts, design: Array, state: Any, normals: Array, scratch: Any
) -> Array:
    """Returns each row's weighted squared error under its new draw."""
    starts, columns, values = cells
    rows, prior_means, prior_precision, precisions = state
    gathered, gram, system = scratch
    size = normals.shape[1]
    errors = np.empty(len(normals))
    for row in range(first, first + len(normals)):
        for f in range(size + 1):
            clear(gram, f)
        for start in range(starts[row], starts[row + 1], _GATHERED):
            count = 0
            for k in range(start, min(start + _GATHERED, starts[row + 1])):
                if not np.isnan(values[k]):
                    mix(gathered, count, 0, design, columns[k], 1)
                    gathered[count, size] = (
                        design[columns[k], size] + values[k] * design[columns[k], size - 1]
                    )
                    count += 1
            _add_gram(gram, gathered, count, size + 1)
        for f in range(size):
            mix(system, f, 0, gram, f, precisions[row])
            system[f, f] += prior_precision[f]
            system[f, size] += prior_precision[f] * prior_means[row, f]
        # Elimination leaves D Lᵀ, so √D · z on the right gives the draw the conditional's covariance.
        for pivot in range(size):
            system[pivot, pivot] = max(system[pivot, pivot], prior_precision[pivot])
            scale = np.float32(-1) / system[pivot, pivot]
            for f in range(pivot + 1, size):
                mix(system, f, 1, system, pivot, scale * system[pivot, f])
        clear(rows, row)
        rows[row, size] = -1
        error = gram[size, size]
        for f in range(size - 1, -1, -1):
            noise = np.sqrt(system[f, f]) * normals[row - first, f]
            value = (noise - dot(system, f, rows, row)) / system[f, f]
            error += value * (value * gram[f, f] + 2 * dot(gram, f, rows, row))
            rows[row, f] = value
        rows[row, size] = 0
        errors[row - first] = max(error, 0)
    return errors


@kernel
def _draw_implicit(
    shares: SparseParts,
    reach: Array,
    implicit: Array,
    residuals: Array,
    precisions: Any,
    normals: Array,
    step: Array,
) -> None:
    """One implicit row at a time, keeping the residuals of the rows that it feeds up to date."""
    starts, fed, weights = shares
    prior_precision, implicit_precision = precisions
    for row in range(len(implicit)):
        mix(step, 0, 0, implicit, row, reach[row])
        add_rows(step, 0, residuals, fed, weights, starts[row], starts[row + 1])
        for f in range(normals.shape[1]):
            certainty = prior_precision[f] * reach[row] + implicit_precision[f]
            value = prior_precision[f] * step[0, f] / certainty + normals[row, f] / np.sqrt(certainty)
            step[0, f] = implicit[row, f] - value
            implicit[row, f] = value
        for k in range(starts[row], starts[row + 1]):
            mix(residuals, fed[k], 1, step, 0, weights[k])
