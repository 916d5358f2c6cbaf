"""What follows what, from the order of each history."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import csr_array, vstack

from recsys.compute.arrays import Array, stable_order, with_values
from recsys.compute.jit import inline, kernel
from recsys.compute.parallel import balanced_spans, parallel_map
from recsys.compute.products import sparse_product
from recsys.data.preference import Preference
from recsys.data.ratings import Ratings
from recsys.data.settings import setting
from recsys.data.storable import require_shapes, storable
from recsys.data.timeline import decay
from recsys.models.item_cf import link_contributions
from recsys.models.model import ClosedForm, Model
from recsys.models.neighbours import neighbours_setting
from recsys.models.settings import optional_half_life, shared
from recsys.models.training import Trainer
from recsys.recommending.scorer import Scorer, UserBatch

_SHRINKAGE = 3
# Pairs count until their weight has halved this often, or they lie this many entries apart.
_HALVINGS, _MOST_APART = 5, 50


@storable("NextItem")
@dataclass(frozen=True, kw_only=True)
class NextItem(Model):
    """score(u, i) = Σ w_uj · link(j, i), where later items of the history weigh more.

    A link counts how often i came soon after j, and how often just before it, against their popularity.
    A step is an order or, without orders, an event.
    """

    title = "NextItem"
    summary = "Learns what tends to come after what, and offers what follows the user's latest items."
    equation = (
        r"s_{ui} = \sum_{j \in N(u)} 2^{-\mathrm{steps}_{uj} / m} \, "
        r"\frac{\sum_{j \to i} 2^{-\mathrm{gap} / r}}{\sqrt{n_j + 3} \, (n_i + 3)^\beta}"
    )
    needs_order = True
    starting_points = ({"reach": 10.0, "memory": 4.0}, {"reach": 2.0, "memory": 1.3})

    reach: float = setting(
        3.0, "Across how many steps a pair of items counts half as much.", 0.1, 1000, search=(0.7, 30)
    )
    memory: float = setting(
        3.0,
        "After how many steps an item of the user's own counts half as much.",
        0.1,
        1000,
        search=(0.6, 30),
    )
    backwards: float = setting(
        0.5, "How much a pair counts in the reverse order, or within one order.", 0, 1, search=(0.1, 1)
    )
    neighbours: int = neighbours_setting(200)
    popularity_damping: float = shared("popularity_damping", 0.3, (0, 0.6))
    weighted: bool = shared("weighted", True, (True, False))
    half_life: float = optional_half_life()

    def estimated_bytes(self, train: Ratings) -> float:
        links = min(len(train.items) * self.neighbours, 2 * len(train.log) * self._apart(train))
        return 70 * len(train.log) + 16 * links

    def estimated_seconds(self, train: Ratings) -> float:
        return 1e-9 * len(train.log) * (200 + 30 * self._apart(train))

    def start(self, train: Ratings) -> Trainer:
        preference, events = Preference.of(train, self.weighted, self.half_life), train.timeline
        weights = preference.weights(events.values)
        recency = decay(events.ages, self.half_life) if self.half_life else np.ones_like(weights)
        recency /= recency.mean()
        counts = np.bincount(events.items, recency, len(train.items)) + _SHRINKAGE
        entries = stable_order(events.items).astype(np.int32)
        firsts = np.r_[0, np.cumsum(np.bincount(events.items, minlength=len(counts)))]
        by_gap = decay(np.arange(-1, round(_HALVINGS * self.reach) + 1, dtype=np.float32), self.reach)
        by_gap[0] = 1
        timeline = events.starts, events.users, events.items, events.steps, weights, weights * recency
        scales = tuple((counts**-power).astype(np.float32) for power in (0.5, self.popularity_damping))

        def block(items: slice) -> csr_array:
            own = firsts[items.start : items.stop + 1]
            room = np.minimum(np.diff(own) * 2 * _MOST_APART, min(self.neighbours, len(counts))).sum()
            values, columns = np.empty(room, np.float32), np.empty(room, np.int32)
            starts, (sums, found) = np.zeros(len(own), np.int32), np.zeros((2, len(counts)), np.float32)
            scratch = sums, np.empty(len(counts), np.int32), found, found.view(np.int32)
            rates, out = (by_gap, self.backwards, scales), (values, columns, starts)
            _links(items.start, own, entries, timeline, rates, self.neighbours, scratch, out)
            return csr_array(
                (values[: starts[-1]], columns[: starts[-1]], starts), (len(own) - 1, len(counts))
            )

        links = vstack(parallel_map(block, balanced_spans(firsts, 20, 50_000)), format="csr")
        return ClosedForm(SequenceScorer(preference, self.memory, links))

    def _apart(self, train: Ratings) -> float:
        """About how many entries on each side pair up with an entry."""
        reach = _MOST_APART if train.log.orders else _HALVINGS * self.reach
        return min(reach, _MOST_APART, len(train.log) / len(train.users))


@storable("SequenceScorer")
@dataclass(frozen=True, eq=False)
class SequenceScorer(Scorer):
    contribution_basis = "follows"

    preference: Preference
    memory: float
    links: csr_array

    def check(self, shape: tuple[int, int]) -> None:
        require_shapes((self.links, (shape[1], shape[1])))

    def scores(self, batch: UserBatch) -> Array:
        weights = self._weights(batch).copy()
        weights.data[weights.data < 1e-4] = 0  # most of a long history is forgotten
        weights.eliminate_zeros()
        return sparse_product(weights, self.links)

    def contributions(self, batch: UserBatch, items: Array) -> Array:
        return link_contributions(self._weights(batch), self.links, items)

    def _weights(self, batch: UserBatch) -> csr_array:
        weights, events = batch.weights(self.preference), batch.timeline
        return with_values(weights, weights.data * decay(events.steps[events.latest], self.memory))


@inline
def _nth_largest(numbers: Array, count: int, n: int) -> int:
    """Among the first `count` positive integers, or 0. `np.partition` takes 5 s and 60 MB to compile."""
    found = np.int32(0)
    for bit in range(30, -1, -1):
        trial, above = np.int32(found | 1 << bit), np.int32(0)
        for k in range(np.uint32(count)):
            above = np.int32(above + (numbers[k] >= trial))
        if above >= n:
            found = trial
    return int(found)


@kernel
def _links(
    first: int, firsts: Array, entries: Array, timeline: Any, rates: Any, most: int, scratch: Any, out: Any
) -> None:
    """Fill `out` with the strongest links from some items: a sparse matrix's values, columns and starts."""
    user_starts, users, items, steps, weights, aged = timeline
    (by_gap, backwards, scales), (values, columns, starts) = rates, out
    sums, touched, found, found_bits = scratch  # positive floats are in the order of their bits
    for row in range(len(firsts) - 1):
        count = 0
        for entry in entries[firsts[row] : firsts[row + 1]]:
            user = users[entry]
            for side, end in ((1, user_starts[user + 1]), (-1, user_starts[user] - 1)):
                for other in range(entry + side, entry + side * min(abs(end - entry), _MOST_APART + 1), side):
                    gap, item = abs(steps[entry] - steps[other]), items[other]
                    if gap >= len(by_gap):
                        break
                    weight = (
                        weights[entry] * aged[other] * by_gap[gap] * (1 if side > 0 and gap else backwards)
                    )
                    if item != first + row and weight > 1e-20:
                        if not sums[item]:
                            touched[count] = item
                            count += 1
                        sums[item] += weight
        for k in range(count):
            found[k], sums[touched[k]] = sums[touched[k]] * scales[1][touched[k]], 0
        # Links that tie with the strongest one left out are left out too.
        floor, kept = _nth_largest(found_bits, count, most + 1) if count > most else 0, starts[row]
        for k in range(count):
            if found_bits[k] > floor:
                values[kept], columns[kept] = found[k] * scales[0][first + row], touched[k]
                kept += 1
        starts[row + 1] = kept
