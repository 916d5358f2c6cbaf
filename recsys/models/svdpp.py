"""SVD++, in time linear in the ratings."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from recsys.compute.arrays import Array
from recsys.compute.descent import descend
from recsys.compute.jit import kernel
from recsys.compute.products import dense_product
from recsys.compute.rows import add_rows, clear, mix
from recsys.compute.simd import zero_rows
from recsys.data.ratings import Ratings
from recsys.data.storable import storable
from recsys.models.model import Model
from recsys.models.settings import shared
from recsys.models.sgd import BlockGrid, RatingTrainer, one_star, random_rows, standardised
from recsys.models.training import Trainer


@storable("SVDpp")
@dataclass(frozen=True, kw_only=True)
class SVDpp(Model):
    """r̂ = μ + b_u + b_i + q_i · (p_u + |N(u)|^-½ Σ y_j) (Koren 2008, Factorization Meets the Neighborhood).

    N(u) is everything the user has, rated or not.
    """

    title = "SVD++"
    task = "rating"
    summary = "Biased MF that also learns from which items a user chose to rate, whatever the rating was."
    equation = (
        r"\hat r_{ui} = \mu + b_u + b_i + q_i \cdot \Big(p_u + |N(u)|^{-1/2} \sum_{j \in N(u)} y_j\Big)"
    )

    factors: int = shared("factors", 32, (16, 96))
    epochs: int = shared("epochs", 30)
    learning_rate: float = shared("learning_rate", 0.007, (0.004, 0.02))
    regularization: float = shared("regularization", 0.03, (0.01, 0.2))
    initial_spread: float = shared("initial_spread", 0.03)
    patience: int = shared("patience", 10)
    seed: int = shared("seed", 0)

    def start(self, train: Ratings) -> Trainer:
        return _Trainer(self, train)

    def estimated_seconds(self, train: Ratings) -> float:
        return 1e-9 * self.epochs * len(train) * (15 + self.factors / 3)


class _Trainer(RatingTrainer):
    def __init__(self, model: SVDpp, train: Ratings) -> None:
        random = np.random.default_rng(model.seed)
        counts = (*train.shape, len(train.items))
        users, items, self.implicit_rows = (
            random_rows(n, model.factors, model.initial_spread, random) for n in counts
        )
        super().__init__(train, BlockGrid(standardised(train, one_star(train)), 1, random), users, items)
        self.rates = np.array([model.learning_rate, model.regularization], dtype=np.float32)
        sizes = np.diff(self.grid.starts)
        self.shares = np.repeat(sizes.astype(np.float32) ** -0.5, sizes)

    def epoch(self) -> float:
        cells = self.grid.starts, self.grid.items, self.grid.values, self.shares
        state = self.user_rows, self.item_rows, self.implicit_rows, self.user_biases, self.item_biases
        return self.finish_epoch(_descend(cells, state, self.rates, zero_rows(2, self.user_rows.shape[1])))

    def tastes(self) -> Array:
        has = csr_array((self.shares, self.grid.items, self.grid.starts), self.train.shape)
        return self.user_rows + dense_product(has, self.implicit_rows)


@kernel
def _descend(cells: Any, state: Any, rates: Array, scratch: Array) -> float:
    """Every step moves p_u and the sum of the y rows by the same gradient, so only their total is carried.

    Its change is handed back to p_u and to each y row once the user is done, which gives exactly what
    updating all of them at every rating would.
    """
    starts, items, values, shares = cells
    user_rows, item_rows, implicit_rows, user_biases, item_biases = state
    rate, keep = rates[0], np.float32(1 - rates[0] * rates[1])
    taste, at_first = 0, 1
    squared_error = 0.0
    for user in range(len(starts) - 1):
        start, end = starts[user], starts[user + 1]
        clear(scratch, taste)
        add_rows(scratch, taste, implicit_rows, items, shares, start, end)
        mix(scratch, taste, 1, user_rows, user, 1)
        mix(scratch, at_first, 0, scratch, taste, 1)
        own, biases = (items, values, start, end), (True, user_biases[user], item_biases)
        user_biases[user], error, kept = descend(
            (scratch, taste, np.float32(2)), own, item_rows, biases, (rate, keep, keep)
        )
        squared_error += error
        mix(scratch, taste, 0.5, scratch, at_first, -0.5 * kept)
        mix(user_rows, user, kept, scratch, taste, 1)
        for k in range(start, end):
            mix(implicit_rows, items[k], kept, scratch, taste, shares[k])
    return squared_error
