"""What the gradient-descent models share: a grid of blocks, random rows, and rating-scale handling."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from recsys.compute.arrays import Array, parts, with_values
from recsys.compute.parallel import balanced_cuts, parallel_map
from recsys.compute.simd import zero_rows
from recsys.data.ratings import Ratings
from recsys.models.training import Trainer
from recsys.recommending.factors import FactorScorer
from recsys.recommending.scorer import Biases

_RUNAWAY = 1e4


class BlockGrid:
    """The cells with users and items renumbered at random, cut into groups × groups blocks.

    Blocks on one diagonal share no row, so they run together, and the result is the same on any number
    of threads. A user's cells in item group g lie from `cuts[user, g]` to `cuts[user, g + 1]`.
    """

    def __init__(self, cells: csr_array, groups: int, random: np.random.Generator | None) -> None:
        users, items = (random.permutation(n) if random else np.arange(n) for n in cells.shape)
        self.user_places, self.item_places = np.argsort(users), np.argsort(items)
        shuffled = cells[users]
        shuffled.indices = self.item_places.astype(np.int32)[shuffled.indices]
        by_item = shuffled.tocsc()  # there and back is a counting sort of every row
        self.starts, self.items, self.values = parts(by_item.tocsr())
        self.item_counts = np.diff(by_item.indptr)
        self.user_groups = balanced_cuts(self.starts, groups)
        self.item_groups = balanced_cuts(by_item.indptr, groups)
        self.cuts = np.empty((len(users), groups + 1), dtype=np.int32)
        self.cuts[:, 0] = self.starts[:-1]
        for group in range(groups):
            first, stop = by_item.indptr[self.item_groups[group : group + 2]]
            within = np.bincount(by_item.indices[first:stop], minlength=len(users))
            self.cuts[:, group + 1] = self.cuts[:, group] + within

    def sweep(self, block: Callable[[int, int, int], Any]) -> Array:
        """The sum of `block(first user, stop user, item group)` over all blocks."""
        groups = len(self.user_groups) - 1
        borders = self.user_groups.tolist()
        diagonals = (
            [(borders[g], borders[g + 1], (g + shift) % groups) for g in range(groups)]
            for shift in range(groups)
        )
        return np.sum([parallel_map(lambda where: block(*where), each) for each in diagonals], axis=(0, 1))


def group_count(updates: int, users: int) -> int:
    """More groups keep more cores busy, but a block, and a user's part of it, must be worth starting."""
    most = min((updates / 15_000) ** 0.5, max(2, updates / users / 24))
    return next((groups for groups in (16, 8, 4, 2) if groups <= most), 1)


def random_rows(count: int, factors: int, spread: float, random: np.random.Generator) -> Array:
    rows = zero_rows(count, factors)
    rows[:, :factors] = spread * random.standard_normal((count, factors), dtype=np.float32)
    return rows


def loss_if_sane(loss: float, *rows: Array) -> float:
    """The loss, or NaN if it or the rows have run away. Kernels do not check for that."""
    sane = loss < _RUNAWAY and all(each.min() > -_RUNAWAY and each.max() < _RUNAWAY for each in rows)
    return float(loss) if sane else np.nan


def standardised(train: Ratings, unit: float) -> csr_array:
    """The ratings in units from their mean."""
    return with_values(train.matrix, (train.matrix.data - train.mean) / unit)


def one_star(train: Ratings) -> float:
    """A quarter of the scale, so that settings that suit 1 to 5 suit any scale. Outliers can't stretch it."""
    low, high = train.scale
    return float(np.clip((high - low) / 4, train.spread / 1.5, train.spread * 2))


class RatingTrainer(Trainer):
    """Biases and factors in the grid's numbering and in units of `one_star`."""

    def __init__(self, train: Ratings, grid: BlockGrid, user_rows: Array, item_rows: Array) -> None:
        self.train, self.grid, self.user_rows, self.item_rows = train, grid, user_rows, item_rows
        self.user_biases, self.item_biases = (np.zeros(n, dtype=np.float32) for n in train.shape)
        self.rmse, self.count, self.unit = train.spread, len(train.rated_values), one_star(train)

    def finish_epoch(self, squared_error: float) -> float:
        """The RMSE of the errors met during the pass, in the file's units."""
        rmse = loss_if_sane((squared_error / self.count) ** 0.5, self.item_rows)
        self.rmse = rmse * self.unit
        return self.rmse

    def tastes(self) -> Array:
        return self.user_rows

    def scorer(self) -> FactorScorer:
        users, items, unit = self.grid.user_places, self.grid.item_places, np.float32(self.unit)
        noise = max(self.rmse, 0.3 * self.train.spread)
        biases = Biases(
            self.train.mean, unit * self.user_biases[users], unit * self.item_biases[items], noise
        )
        return FactorScorer(unit * self.tastes()[users], self.item_rows[items], biases)
