"""Alternating least squares for implicit feedback, by warm-started conjugate gradients."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from recsys.arrays import Array, parts
from recsys.compute.jit import inline, kernel
from recsys.compute.parallel import balanced_spans, parallel_map
from recsys.compute.rows import add_four, clear, dot, dot_four, mix
from recsys.compute.simd import as_rows, zero_rows
from recsys.data.preference import Preference
from recsys.data.ratings import Ratings
from recsys.models.model import Model, shared
from recsys.models.sgd import random_rows
from recsys.scoring.factors import FactorScorer, LeastSquares
from recsys.scoring.scorer import Scorer
from recsys.settings import setting
from recsys.training import Trainer

_STEPS = 3
_FINAL_STEPS = 24


@dataclass(frozen=True, kw_only=True)
class ALS(Model):
    """min Σ c_ui (t_ui − p_u · q_i)² + λ (|p|² + |q|²) over all cells (Hu, Koren, Volinsky 2008).

    c = 1 + confidence · weight. With `frequency_scaling`, λ grows with a row's count (Rendle et al. 2021).
    """

    title = "ALS"
    loss_name = "Training loss per rating"
    summary = (
        "Learns hidden tastes from all cells at once, trusting what a user has more than what they lack."
    )
    equation = (
        r"s_{ui} = p_u \cdot q_i, \qquad "
        r"\min \sum_{u,i} c_{ui} (t_{ui} - s_{ui})^2 + \lambda (\|p\|^2 + \|q\|^2)"
    )

    factors: int = shared("factors", 32, (16, 256))
    epochs: int = shared("epochs", 12)
    regularization: float = shared("regularization", 20.0, (3, 300), low=1e-3)
    confidence: float = setting(
        2.0, "How much more an item that a user has counts than one they lack.", 0, 1000, search=(0.5, 40)
    )
    frequency_scaling: float = shared("frequency_scaling", 0.0, (0, 0.6))
    weighted: bool = shared("weighted", True, (True, False))
    patience: int = shared("patience", 5)
    seed: int = shared("seed", 0)

    def start(self, train: Ratings) -> Trainer:
        return _Trainer(self, train)

    def work(self, train: Ratings) -> float:
        per_epoch = len(train) * (25 + 0.6 * self.factors) + sum(train.shape) * 0.2 * self.factors**2
        return 1e-9 * self.epochs * per_epoch


class _Side:
    """One side's rows, with the cells that they are regressed on."""

    def __init__(self, cells: csr_array, model: ALS, preference: Preference, rows: Array) -> None:
        counts = np.diff(cells.indptr)
        growth = model.frequency_scaling
        ridge = model.regularization / float(counts.mean()) ** growth
        self.problem = LeastSquares(preference, model.confidence, ridge, growth, exact=True)
        starts, columns, values = parts(cells)
        self.cells = starts, columns, *self.problem.terms(values)
        self.rows, self.ridges = rows, self.problem.ridges(counts)
        self.pieces = balanced_spans(starts, row_cost=model.factors // 2, piece_cost=40_000)
        self.gram = rows.T @ rows

    def solve(self, other: "_Side", steps: int) -> float:
        """Improve every row. Returns the loss, less the terms that do not depend on these rows."""
        background = as_rows(other.gram)

        def piece(span: slice) -> tuple[float, Array]:
            scratch = zero_rows(3, self.rows.shape[1])
            state = self.rows, other.rows, background, self.ridges, scratch
            return _solve(span.start, span.stop, self.cells, state, steps), self.rows[span].T @ self.rows[
                span
            ]

        losses, grams = zip(*parallel_map(piece, self.pieces), strict=True)
        self.gram = sum(grams)
        return sum(losses)


class _Trainer(Trainer):
    def __init__(self, model: ALS, train: Ratings) -> None:
        random, preference = np.random.default_rng(model.seed), Preference.of(train, model.weighted)
        starts = [random_rows(n, model.factors, 0.1 / model.factors**0.5, random) for n in train.shape]
        self.users, self.items = parallel_map(
            lambda side: _Side(side[0].tocsr(), model, preference, side[1]),
            list(zip((train.matrix, train.matrix.T), starts, strict=True)),
        )
        _, _, extra, pulls = self.users.cells
        self.loss_at_zero = float((pulls * pulls / (1 + extra)).sum(dtype=np.float64))
        self.count = len(train)

    def epoch(self) -> float:
        self.items.solve(self.users, _STEPS)
        loss = self.users.solve(self.items, _STEPS)
        penalty = np.einsum("ij,ij->i", self.items.rows, self.items.rows) @ self.items.ridges
        return (self.loss_at_zero + loss + float(penalty)) / self.count

    def scorer(self) -> FactorScorer:
        return FactorScorer(as_rows(self.users.rows), as_rows(self.items.rows), None, self.users.problem)

    def finish(self, kept: Scorer) -> FactorScorer:
        """Solve the users' rows fully, so that explanations add up to the scores."""
        assert isinstance(kept, FactorScorer)
        self.users.rows, self.items.rows = kept.user_factors, kept.item_factors
        self.items.gram = self.items.rows.T @ self.items.rows
        self.users.solve(self.items, _FINAL_STEPS)
        return kept


@inline
def _residual(row: int, cells: Any, state: Any, vector: int, out: int, pulled: Any) -> Any:
    """scratch[out] = pulled · b − A · scratch[vector], for the row's system A x = b. Returns b · vector."""
    starts, columns, extra, pulls = cells
    _, others, background, ridges, scratch = state
    clear(scratch, out)
    mix(scratch, out, 1, scratch, vector, -ridges[row])
    for f in range(0, len(background), 4):
        weights = (
            -scratch[vector, f],
            -scratch[vector, f + 1],
            -scratch[vector, f + 2],
            -scratch[vector, f + 3],
        )
        add_four(scratch, out, background, (f, f + 1, f + 2, f + 3), weights)
    start, stop = starts[row], starts[row + 1]
    rest = stop - (stop - start) % 4
    along = np.float32(0)
    for k in range(start, rest, 4):
        four = columns[k], columns[k + 1], columns[k + 2], columns[k + 3]
        a, b, c, d = dot_four(scratch, vector, others, four)
        along += pulls[k] * a + pulls[k + 1] * b + pulls[k + 2] * c + pulls[k + 3] * d
        a, b = pulled * pulls[k] - extra[k] * a, pulled * pulls[k + 1] - extra[k + 1] * b
        c, d = pulled * pulls[k + 2] - extra[k + 2] * c, pulled * pulls[k + 3] - extra[k + 3] * d
        add_four(scratch, out, others, four, (a, b, c, d))
    for k in range(rest, stop):
        a = dot(scratch, vector, others, columns[k])
        along += pulls[k] * a
        mix(scratch, out, 1, others, columns[k], pulled * pulls[k] - extra[k] * a)
    return along


@kernel
def _solve(first: int, stop: int, cells: Any, state: Any, steps: int) -> float:
    rows, scratch = state[0], state[4]
    direction, residual, product = 0, 1, 2
    loss = 0.0
    for row in range(first, stop):
        mix(scratch, direction, 0, rows, row, 1)
        loss -= _residual(row, cells, state, direction, residual, np.float32(1))
        loss -= dot(rows, row, scratch, residual)
        mix(scratch, direction, 0, scratch, residual, 1)
        size = dot(scratch, residual, scratch, residual)
        good_enough = 1e-30 + 1e-7 * state[3][row] ** 2 * dot(rows, row, rows, row)
        for _ in range(steps):
            if size <= good_enough:
                break
            _residual(row, cells, state, direction, product, np.float32(0))
            stride = -size / dot(scratch, direction, scratch, product)
            mix(rows, row, 1, scratch, direction, stride)
            mix(scratch, residual, 1, scratch, product, stride)
            loss -= stride * size
            before, size = size, dot(scratch, residual, scratch, residual)
            mix(scratch, direction, size / before, scratch, residual, 1)
    return loss
