"""Biased matrix factorisation by stochastic gradient descent."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from recsys.compute.arrays import Array
from recsys.compute.descent import descend
from recsys.compute.jit import kernel
from recsys.data.ratings import Ratings
from recsys.data.settings import setting
from recsys.data.storable import storable
from recsys.models.model import Model
from recsys.models.settings import shared
from recsys.models.sgd import BlockGrid, RatingTrainer, group_count, one_star, random_rows, standardised
from recsys.models.training import Trainer


@storable("BiasedMF")
@dataclass(frozen=True, kw_only=True)
class BiasedMF(Model):
    """r̂ = μ + b_u + b_i + p_u · q_i, on squared error with L2 (Koren, Bell, Volinsky 2009)."""

    title = "Biased MF"
    task = "rating"
    summary = "Learns a few hidden tastes for each user and item, on top of the baseline, to predict ratings."
    equation = r"\hat r_{ui} = \mu + b_u + b_i + p_u \cdot q_i"
    presets: ClassVar[dict[str, dict[str, Any]]] = {
        "Worked example": {
            "factors": 2,
            "epochs": 2000,
            "learning_rate": 0.025,
            "regularization": 0.0025,
            "bias_regularization": 0.0005,
            "tolerance": 1e-5,
            "slow_down": True,
            "by_hand": True,
            "patience": 0,
        },
        "Overfit": {"factors": 16, "epochs": 60, "learning_rate": 0.02, "regularization": 0.0, "patience": 0},
    }
    preset_notes: ClassVar[dict[str, str]] = {
        "Worked example": "It is made for the 5 × 5 example, where each step can be followed on paper.",
        "Overfit": "With no regularization and no early stop, it learns the training ratings by heart: their "
        "error keeps falling while the validation error turns and climbs.",
    }

    factors: int = shared("factors", 64, (16, 128))
    epochs: int = shared("epochs", 50)
    learning_rate: float = shared("learning_rate", 0.01, (0.004, 0.02))
    regularization: float = shared("regularization", 0.08, (0.02, 0.25))
    bias_regularization: float = shared("bias_regularization", 0.05, (0.005, 0.3))
    initial_spread: float = shared("initial_spread", 0.05)
    tolerance: float = setting(0.0, "Stop once an epoch moves the training RMSE by less than this.", 0, 1)
    slow_down: bool = setting(False, "Cut the learning rate by a third whenever an epoch gains little.")
    by_hand: bool = setting(False, "Visit the cells row by row from an all but zero start, as on paper.")
    patience: int = shared("patience", 10)
    seed: int = shared("seed", 0)

    def start(self, train: Ratings) -> Trainer:
        return _Trainer(self, train)

    def estimated_seconds(self, train: Ratings) -> float:
        return 1e-9 * self.epochs * len(train) * (12 + self.factors / 6)


class _Trainer(RatingTrainer):
    def __init__(self, model: BiasedMF, train: Ratings) -> None:
        random = np.random.default_rng(model.seed)
        spread = 0 if model.by_hand else model.initial_spread
        users, items = (random_rows(n, model.factors, spread, random) for n in train.shape)
        if model.by_hand:
            users[0, 0], items[0, 0] = 0.1, 0.05
        cells = standardised(train, one_star(train))
        grid = (
            BlockGrid(cells, 1, None)
            if model.by_hand
            else BlockGrid(cells, group_count(len(train), len(train.users)), random)
        )
        super().__init__(train, grid, users, items)
        self.model, self.learning_rate, self.least_gain = model, model.learning_rate, 0.01

    def epoch(self) -> float:
        model, grid, before = self.model, self.grid, self.rmse
        rates = np.array([self.learning_rate, model.regularization, model.bias_regularization], np.float32)
        cells = grid.cuts, grid.items, grid.values
        state = self.user_rows, self.item_rows, self.user_biases, self.item_biases
        rmse = self.finish_epoch(float(grid.sweep(lambda *block: _descend(*block, cells, state, rates))))
        self.converged = abs(before - rmse) < model.tolerance
        if model.slow_down and (before - rmse) / self.unit < self.least_gain:
            self.learning_rate *= 0.66
            self.least_gain *= 0.5
        return rmse


@kernel
def _descend(first: int, stop: int, group: int, cells: Any, state: Any, rates: Array) -> float:
    cuts, items, values = cells
    user_rows, item_rows, user_biases, item_biases = state
    steps = rates[0], np.float32(1 - rates[0] * rates[1]), np.float32(1 - rates[0] * rates[2])
    squared_error = 0.0
    for user in range(first, stop):
        own, biases = (
            (items, values, cuts[user, group], cuts[user, group + 1]),
            (True, user_biases[user], item_biases),
        )
        user_biases[user], error, _ = descend((user_rows, user, np.float32(1)), own, item_rows, biases, steps)
        squared_error += error
    return squared_error
