"""The latent factor model for implicit feedback, with sampled negatives."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from recsys.compute.arrays import Array, with_values
from recsys.compute.descent import descend
from recsys.compute.jit import inline, kernel
from recsys.data.preference import Preference
from recsys.data.ratings import Ratings
from recsys.data.settings import setting
from recsys.data.storable import storable
from recsys.models.model import Model
from recsys.models.settings import optional_half_life, shared
from recsys.models.sgd import BlockGrid, group_count, loss_if_sane, random_rows
from recsys.models.training import Trainer
from recsys.recommending.factors import FactorScorer, LeastSquares

# Weights average 1, so a few large values among many near 0 would be far too large to step towards.
_LARGEST_TARGET = 5.0


@storable("LFM")
@dataclass(frozen=True, kw_only=True)
class LFM(Model):
    """score = p_u · q_i, fitted to 1 on a user's items and to 0 on fresh samples of the others.

    After Xiang Liang, Recommender System Practice, 2012.
    """

    title = "LFM"
    version = 2
    summary = "Learns hidden tastes that tell the items a user has from random ones that they don't."
    equation = (
        r"s_{ui} = p_u \cdot q_i, \qquad \min \sum (t_{ui} - s_{ui})^2 + \lambda (\|p_u\|^2 + \|q_i\|^2)"
    )
    presets: ClassVar[dict[str, dict[str, Any]]] = {
        "Tutorial": {
            "factors": 10,
            "epochs": 30,
            "learning_rate": 0.02,
            "regularization": 0.01,
            "negatives": 1,
            "popularity_exponent": 0.0,
            "initial_spread": 1.0,
            "weighted": False,
            "patience": 0,
        }
    }
    preset_notes: ClassVar[dict[str, str]] = {
        "Tutorial": "It starts from large random numbers, which rarely seen items never unlearn, so "
        "they crowd "
        "the lists. It also draws one negative, uniformly. Set initial spread to 0.1 to see the "
        "larger effect."
    }

    factors: int = shared("factors", 32, (16, 96))
    epochs: int = shared("epochs", 30)
    learning_rate: float = shared("learning_rate", 0.02, (0.01, 0.08))
    regularization: float = shared("regularization", 0.01, (0.001, 0.03))
    negatives: int = setting(
        10, "How many unseen items are drawn for each item a user has.", 1, 100, search=(4, 16)
    )
    popularity_exponent: float = setting(
        0.5, "How strongly those draws favour popular items: 0 is uniform.", 0, 1, search=(0, 0.7)
    )
    decay: float = setting(0.9, "What the learning rate is multiplied by after each epoch.", 0.1, 1)
    initial_spread: float = shared("initial_spread", 0.03)
    weighted: bool = shared("weighted", True, (True, False))
    half_life: float = optional_half_life()
    patience: int = shared("patience", 10)
    seed: int = shared("seed", 0)

    def start(self, train: Ratings) -> Trainer:
        return _Trainer(self, train)

    def estimated_seconds(self, train: Ratings) -> float:
        return 1e-9 * self.epochs * len(train) * (1 + self.negatives) * (15 + self.factors / 6)


class _Trainer(Trainer):
    def __init__(self, model: LFM, train: Ratings) -> None:
        self.model, self.learning_rate = model, model.learning_rate
        self.random = random = np.random.default_rng(model.seed)
        self.preference = Preference.of(train, model.weighted, model.half_life)
        # Aged to the end of the data, a user who has been away would have nothing to learn from.
        targets = self.preference.history_weights(train.matrix, lambda: train.timeline)
        targets = with_values(targets, targets.data.clip(max=_LARGEST_TARGET))
        self.grid = grid = BlockGrid(
            targets, group_count(len(train) * (1 + model.negatives), len(train.users)), random
        )
        self.rows = tuple(random_rows(n, model.factors, model.initial_spread, random) for n in train.shape)
        # The sampling table has slots for each item in turn, in proportion to popularity ** exponent.
        fineness = 1 if model.popularity_exponent in (0, 1) else 4
        slots = np.round(fineness * grid.item_counts**model.popularity_exponent).astype(np.int64)
        first_slots = np.r_[0, np.cumsum(slots)]
        own = np.r_[0, np.cumsum(slots[grid.items])]
        free = np.diff(first_slots[grid.item_groups]) - np.diff(own[grid.cuts])
        quotas = model.negatives * np.diff(grid.starts)[:, None] * free / free.sum(axis=1)[:, None].clip(1)
        table = np.repeat(np.arange(len(slots), dtype=np.int32), slots)
        self.cells = grid.cuts, grid.items, grid.values
        self.sampler = table, first_slots, grid.item_groups, quotas

    def epoch(self) -> float:
        seed = int(self.random.integers(2**62))
        rates = np.array([self.learning_rate, self.model.regularization], dtype=np.float32)
        squared_error, samples = self.grid.sweep(
            lambda *block: _descend(
                *block, self.cells, self.sampler, self.rows, rates, seed, self.scratch(*block)
            )
        )
        self.learning_rate *= self.model.decay
        return loss_if_sane(squared_error / samples, *self.rows)

    def scratch(self, first: int, stop: int, group: int) -> tuple[Array, ...]:
        """Room for the samples of any one of these users in a group of items."""
        cuts, quotas = self.grid.cuts[first:stop], self.sampler[3][first:stop, group]
        size = int((cuts[:, group + 1] - cuts[:, group] + quotas).max(initial=0)) + 1
        owners, (free_before, own_before) = np.full(len(self.rows[1]), -1, np.int32), np.zeros((2, size), int)
        return np.zeros(size, np.int32), np.zeros(size, np.float32), owners, free_before, own_before

    def scorer(self) -> FactorScorer:
        users, items = self.rows[0][self.grid.user_places], self.rows[1][self.grid.item_places]
        ridge = 0.3 * float(np.square(items).sum()) / self.model.factors + 1e-6
        return FactorScorer(users, items, least_squares=LeastSquares(self.preference, 2.0, ridge))


@inline
def _uniform(state: Any) -> tuple[Any, float]:
    """Knuth's MMIX generator, of which only the high bits are used."""
    state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return state, np.int64(state >> np.uint64(11)) * 2.0**-53


@kernel
def _draw(user: int, group: int, cells: Any, sampler: Any, seed: int, scratch: Any) -> int:
    """Fill the samples with one user's items in one group, spread evenly among fresh negatives."""
    cuts, items, values = cells
    table, first_slots, item_groups, quotas = sampler
    samples, targets, owners, free_before, own_before = scratch
    start, positives = cuts[user, group], cuts[user, group + 1] - cuts[user, group]
    lowest = first_slots[item_groups[group]]
    all_slots = first_slots[item_groups[group + 1]] - lowest
    state = np.uint64(seed + user * cuts.shape[1] + group) * np.uint64(0x9E3779B97F4A7C15)
    state, rounding = _uniform(state ^ (state >> np.uint64(29)))
    count = positives + int(quotas[user, group] + rounding)
    own = 0
    for k in range(positives):
        item = items[start + k]
        owners[item], free_before[k], own_before[k] = user, first_slots[item] - lowest - own, own
        own += first_slots[item + 1] - first_slots[item]
    own_before[positives] = own
    placed = 0
    for k in range(count):
        if placed * count <= k * positives and placed < positives:
            samples[k], targets[k] = items[start + placed], values[start + placed]
            placed += 1
            continue
        state, chance = _uniform(state)
        item = table[lowest + int(chance * all_slots)]
        if owners[item] == user:
            # Draw among the free slots alone, so that a user with nearly everything costs no more.
            state, chance = _uniform(state)
            slot, below, size = int(chance * (all_slots - own)), 0, positives + 1
            while size > 1:
                half = size >> 1
                below += half * (free_before[below + half - 1] <= slot)
                size -= half
            item = table[lowest + slot + own_before[below]]
        samples[k], targets[k] = item, 0
    return count


@kernel
def _descend(
    first: int,
    stop: int,
    group: int,
    cells: Any,
    sampler: Any,
    rows: Any,
    rates: Array,
    seed: int,
    scratch: Any,
) -> tuple[float, int]:
    user_rows, item_rows = rows
    samples, targets = scratch[0], scratch[1]
    rate, keep = rates[0], np.float32(1 - rates[0] * rates[1])
    squared_error, done = 0.0, 0
    for user in range(first, stop):
        count = _draw(user, group, cells, sampler, seed, scratch)
        own, no_biases = (samples, targets, 0, count), (False, np.float32(0), rates)
        squared_error += descend(
            (user_rows, user, np.float32(1)), own, item_rows, no_biases, (rate, keep, keep)
        )[1]
        done += count
    return squared_error, done
