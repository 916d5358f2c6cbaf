"""Alternating least squares for implicit feedback, by warm-started conjugate gradients."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from recsys.compute.arrays import Array, parts
from recsys.compute.jit import inline, kernel
from recsys.compute.parallel import balanced_spans, parallel_map, spans
from recsys.compute.rows import add_four, dot, dot_four, mix
from recsys.compute.simd import LANES, as_rows, load, splat, store, zero_rows
from recsys.data.preference import Preference
from recsys.data.ratings import Ratings
from recsys.data.settings import setting
from recsys.data.storable import storable
from recsys.models.model import Model
from recsys.models.settings import optional_half_life, shared
from recsys.models.sgd import random_rows
from recsys.models.training import Trainer
from recsys.recommending.factors import FactorScorer, LeastSquares
from recsys.recommending.scorer import Scorer

# At most this many steps a row, and none once the squared residual is this share of the row's fit.
_ROUGHLY = 3, 1e-4
_FULLY = 40, 1e-9
_DIRECTION, _RESIDUAL, _PRODUCT, _DIAGONAL, _SCALED = range(5)


@storable("ALS")
@dataclass(frozen=True, kw_only=True)
class ALS(Model):
    """min Σ c_ui (t_ui − p_u · q_i)² + λ (|p|² + |q|²) over all cells (Hu, Koren, Volinsky 2008).

    c = 1 + confidence · weight. With `frequency_scaling`, λ grows with a row's count (Rendle et al. 2021).
    """

    title = "ALS"
    summary = (
        "Learns hidden tastes from all cells at once, trusting what a user has more than what they lack."
    )
    equation = (
        r"s_{ui} = p_u \cdot q_i, \qquad "
        r"\min \sum_{u,i} c_{ui} (t_{ui} - s_{ui})^2 + \lambda (\|p\|^2 + \|q\|^2)"
    )
    starting_points = tuple(
        {"factors": factors, "regularization": ridge, "confidence": confidence, "frequency_scaling": scaling}
        for factors, ridge, confidence, scaling in (
            (128, 18, 8, 0.65),
            (96, 10, 0.5, 0.6),
            (160, 120, 30, 0.35),
        )
    )

    factors: int = shared("factors", 64, (16, 256))
    epochs: int = shared("epochs", 10)
    regularization: float = shared("regularization", 20.0, (2, 300), low=1e-3)
    confidence: float = setting(
        2.0, "How much more an item that a user has counts than one they lack.", 0, 1000, search=(0.2, 40)
    )
    frequency_scaling: float = shared("frequency_scaling", 0.35, (0, 0.9))
    weighted: bool = shared("weighted", True, (True, False))
    half_life: float = optional_half_life()
    patience: int = shared("patience", 5)
    seed: int = shared("seed", 0)

    def start(self, train: Ratings) -> Trainer:
        return _Trainer(self, train)

    def estimated_seconds(self, train: Ratings) -> float:
        per_epoch = len(train) * (14 + 0.45 * self.factors) + sum(train.shape) * (60 + 0.07 * self.factors**2)
        return 1e-9 * (self.epochs + 1) * (per_epoch + 250 * self.factors**2)


class _Side:
    """One side's rows, with the cells that they are regressed on."""

    def __init__(self, cells: csr_array, model: ALS, preference: Preference, rows: Array) -> None:
        counts = np.diff(cells.indptr)
        growth = model.frequency_scaling
        ridge = model.regularization / float(counts.mean()) ** growth
        self.problem = LeastSquares(preference, model.confidence, ridge, growth, exact=True)
        starts, columns, weights = parts(cells)
        self.cells = starts, columns, *self.problem.terms(weights)
        self.rows, self.ridges, self.factors = rows, self.problem.ridges(counts), model.factors
        self.pieces = balanced_spans(starts, row_cost=model.factors // 8, piece_cost=30_000)
        self.gram = rows.T @ rows

    def solve(self, other: "_Side", precision: tuple[int, float]) -> float:
        """Improve every row. Returns the loss, less the terms that do not depend on these rows.

        Turning both sides to the eigenvectors of the other's Gram matrix changes no score. It makes the
        empty cells' part of each system diagonal, which is cheap to apply and a good preconditioner.
        """
        k, width = self.factors, self.rows.shape[1]
        spectrum, turn = np.ones((1, width), np.float32), np.zeros((width, width), np.float32)
        spectrum[0, :k], turn[:k, :k] = np.linalg.eigh(other.gram[:k, :k])
        np.maximum(spectrum, 0, out=spectrum)
        parallel_map(lambda span: other.turn(span, turn), spans(len(other.rows), 2 + 20_000_000 // width**2))

        def piece(span: slice) -> tuple[float, Array]:
            self.turn(span, turn)
            state = self.rows, other.rows, spectrum, self.ridges, zero_rows(5, width)
            loss = _solve(span.start, span.stop, self.cells, state, *precision)
            return loss, self.rows[span].T @ self.rows[span]

        losses, grams = zip(*parallel_map(piece, self.pieces), strict=True)
        self.gram = sum(grams[1:], grams[0])
        return sum(losses)

    def turn(self, span: slice, rotation: Array) -> None:
        self.rows[span] = self.rows[span] @ rotation


class _Trainer(Trainer):
    def __init__(self, model: ALS, train: Ratings) -> None:
        random, preference = (
            np.random.default_rng(model.seed),
            Preference.of(train, model.weighted, model.half_life),
        )
        starts = [random_rows(n, model.factors, 0.1 / model.factors**0.5, random) for n in train.shape]
        weights = preference.training_weights(train)
        self.users, self.items = parallel_map(
            lambda side: _Side(side[0].tocsr(), model, preference, side[1]),
            list(zip((weights, weights.T), starts, strict=True)),
        )
        _, _, extra, pulls = self.users.cells
        self.loss_at_zero = float((pulls * pulls / (1 + extra)).sum(dtype=np.float64))
        self.model, self.train = model, train

    def epoch(self) -> float:
        self.items.solve(self.users, _ROUGHLY)
        loss = self.users.solve(self.items, _ROUGHLY)
        penalty = np.einsum("ij,ij->i", self.items.rows, self.items.rows) @ self.items.ridges
        return (self.loss_at_zero + loss + float(penalty)) / len(self.train)

    def scorer(self) -> FactorScorer:
        return FactorScorer(as_rows(self.users.rows), as_rows(self.items.rows), None, self.users.problem)

    def finish(self, kept: Scorer) -> FactorScorer:
        """Solve the users' rows fully, so that explanations add up to the scores."""
        assert isinstance(kept, FactorScorer)
        if (preference := self.users.problem.preference).half_life:
            own = preference.history_weights(self.train.matrix, lambda: self.train.timeline)
            self.users = _Side(own, self.model, preference, kept.user_factors)
        self.users.rows, self.items.rows = kept.user_factors, kept.item_factors
        self.items.gram = self.items.rows.T @ self.items.rows
        self.users.solve(self.items, _FULLY)
        return kept


@inline
def _residual(row: int, cells: Any, others: Array, scratch: Array, out: int, pulled: Any) -> Any:
    """scratch[out] = pulled · b − A · direction, for the row's system A x = b. Returns b · direction."""
    starts, columns, extra, pulls = cells
    width = scratch.shape[1]
    for f in range(0, width, LANES):
        empty_cells = load(scratch, _DIAGONAL * width + f) * load(scratch, _DIRECTION * width + f)
        store(scratch, out * width + f, splat(0) - empty_cells)
    start, stop = starts[row], starts[row + 1]
    rest = stop - (stop - start) % 4
    along = np.float32(0)
    for k in range(start, rest, 4):
        four = columns[k], columns[k + 1], columns[k + 2], columns[k + 3]
        a, b, c, d = dot_four(scratch, _DIRECTION, others, four)
        along += pulls[k] * a + pulls[k + 1] * b + pulls[k + 2] * c + pulls[k + 3] * d
        a, b = pulled * pulls[k] - extra[k] * a, pulled * pulls[k + 1] - extra[k + 1] * b
        c, d = pulled * pulls[k + 2] - extra[k + 2] * c, pulled * pulls[k + 3] - extra[k + 3] * d
        add_four(scratch, out, others, four, (a, b, c, d))
    for k in range(rest, stop):
        a = dot(scratch, _DIRECTION, others, columns[k])
        along += pulls[k] * a
        mix(scratch, out, 1, others, columns[k], pulled * pulls[k] - extra[k] * a)
    return along


@inline
def _precondition(scratch: Array) -> Any:
    """Divide the residual by the diagonal. Returns the residual's squared size in that measure."""
    width = scratch.shape[1]
    for f in range(0, width, LANES):
        scaled = load(scratch, _RESIDUAL * width + f) / load(scratch, _DIAGONAL * width + f)
        store(scratch, _SCALED * width + f, scaled)
    return dot(scratch, _RESIDUAL, scratch, _SCALED)


@kernel
def _solve(first: int, stop: int, cells: Any, state: Any, steps: int, tolerance: float) -> float:
    rows, others, spectrum, ridges, scratch = state
    width = rows.shape[1]
    loss = 0.0
    for row in range(first, stop):
        for f in range(0, width, LANES):
            store(scratch, _DIAGONAL * width + f, load(spectrum, f) + splat(ridges[row]))
        mix(scratch, _DIRECTION, 0, rows, row, 1)
        fit = _residual(row, cells, others, scratch, _RESIDUAL, np.float32(1))
        loss -= fit + dot(rows, row, scratch, _RESIDUAL)
        size = _precondition(scratch)
        mix(scratch, _DIRECTION, 0, scratch, _SCALED, 1)
        for _ in range(steps):
            if size <= tolerance * abs(fit) + 1e-30:
                break
            _residual(row, cells, others, scratch, _PRODUCT, np.float32(0))
            stride = -size / dot(scratch, _DIRECTION, scratch, _PRODUCT)
            mix(rows, row, 1, scratch, _DIRECTION, stride)
            mix(scratch, _RESIDUAL, 1, scratch, _PRODUCT, stride)
            loss -= stride * size
            before, size = size, _precondition(scratch)
            mix(scratch, _DIRECTION, size / before, scratch, _SCALED, 1)
    return loss
