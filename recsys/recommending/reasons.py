"""Which of a user's own items are the reasons for a recommendation."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from recsys.compute.arrays import Array, entry_rows
from recsys.compute.jit import kernel
from recsys.compute.parallel import balanced_spans, quick_map, spans
from recsys.compute.products import block_size, row_dots
from recsys.compute.top_n import NOTHING, empty_places, insert
from recsys.data.preference import disliked
from recsys.recommending.factors import FactorScorer
from recsys.recommending.scorer import BASES, UserBatch, bases_of
from recsys.recommending.similarity import EmbeddingSpace

_USUAL_USERS = 128
# A history counts as lifting an item to this many times its usual score, unless that is next to nothing.
_LIFT, _LEAST_SCORE = 1.2, 1e-4


@dataclass(frozen=True, eq=False)
class Reasons:
    """For each user and listed item in turn: cells of the history, strongest first, then NOTHING.

    `bases` holds positions in `BASES`.
    """

    cells: Array
    weights: Array
    bases: Array


@kernel
def _strongest(weights: Array, starts: Array, cells: Array, best: Array) -> None:
    places, last = weights.shape[1], cells.shape[1] - 1
    for row in range(len(starts) - 1):
        for cell in range(starts[row], starts[row + 1]):
            for place in range(places):
                if weights[cell, place] > best[row * places + place, last]:
                    insert(cells, best, row * places + place, cell, weights[cell, place])


@dataclass(frozen=True, eq=False)
class Explainer:
    """Finds a model's reasons. It cites a history only where that lifts an item above what anyone gets."""

    space: EmbeddingSpace

    def reasons(self, batch: UserBatch, items: Array, n: int) -> Reasons:
        """The n strongest for each of `items` (users × places). Each has a positive weight, and was liked."""
        scorer, history = self.space.scorer, batch.history
        if (bases := scorer.plain_bases(batch, items)) is not None:
            return Reasons(*empty_places(items.size, n), bases)
        owners = entry_rows(history)
        weights, bases = self._personal(batch, items)
        weights[disliked(history.data, self.space.ratings)] = 0
        itself = items[owners] == history.indices[:, None]
        cells, best = _top(np.where(itself, 0, weights), history, n, floor=0)
        cited = (cells[:, 0] != NOTHING).reshape(items.shape)
        if not scorer.is_all_personal:
            cited &= self.is_lifted(batch, items, _LIFT)
        bases = np.where(cited, bases, bases_of(scorer.common_basis(), items))
        bases[cited & (self.space.ratings.item_counts[items] == 0)] = BASES.get_loc("new")
        # An item of their own is there for itself, unless the model scores it from the others alone.
        rows, places = np.nonzero(itself & (scorer.favours_own() | (weights > 0)))
        bases[owners[rows], places], cited[owners[rows], places] = BASES.get_loc("bought before"), False
        cells[~cited.ravel()] = NOTHING
        return Reasons(cells, best, bases)

    def account(self, batch: UserBatch, items: Array) -> Reasons:
        """The weight of every cell of one user's history, whatever its sign."""
        if (bases := self.space.scorer.plain_bases(batch, items)) is not None:
            return Reasons(*empty_places(items.size, 1), bases)
        weights, bases = self._personal(batch, items)
        return Reasons(*_top(weights, batch.history, batch.history.nnz, -np.inf), bases)

    def _personal(self, batch: UserBatch, items: Array) -> tuple[Array, Array]:
        """Each history cell's weight for each of its user's items, and the basis of those weights."""
        scorer, history = self.space.scorer, batch.history
        members, which = scorer.causes(batch, items) or ([scorer], np.zeros(items.shape, dtype=int))
        weights, bases = np.zeros((history.nnz, items.shape[1]), np.float32), bases_of("popular", items)
        for number in np.unique(which[which >= 0]):
            member, chosen = members[number], which == number
            own, basis = member.contributions(batch, items), member.contribution_basis
            if own is None:
                own, basis = self._similarities(history, items), "similarity"
            np.copyto(weights, own, where=chosen[entry_rows(history)])
            bases[chosen] = BASES.get_loc(basis)
        return weights, bases

    def _similarities(self, history: csr_array, items: Array) -> Array:
        directions, targets = self.space.directions("items"), items[entry_rows(history)]
        had = np.repeat(history.indices, items.shape[1])
        return row_dots(directions, had, directions, targets.ravel()).reshape(targets.shape)

    def is_lifted(self, batch: UserBatch, items: Array, times: float) -> Array:
        """Which of `items` score this many times as much for their user as for anyone."""
        return self.space.scorer.relative_scores(batch, items) > times * self._usual[items] + _LEAST_SCORE

    @cached_property
    def _usual(self) -> Array:
        """Each item's mean relative score, over a sample of the users who do not have it."""
        ratings = self.space.ratings
        sample = UserBatch(
            ratings, np.unique(np.linspace(0, len(ratings.users) - 1, _USUAL_USERS, dtype=np.int32))
        )
        sums, counts = np.zeros((2, len(ratings.items)), dtype=np.float32)
        for span in spans(len(sample), block_size(len(sums))):
            scores, history = self.space.scorer.relative_scores(some := sample[span]), some.history
            weights = np.ones_like(scores)
            weights[entry_rows(history), history.indices] = 1e-3  # they count only if all have it
            sums += (weights * scores.clip(min=0)).sum(axis=0)
            counts += weights.sum(axis=0)
        return sums / counts


def _top(weights: Array, history: csr_array, n: int, floor: float) -> tuple[Array, Array]:
    cells, best = empty_places(history.shape[0] * weights.shape[1], max(n, 1), floor)
    _strongest(np.ascontiguousarray(weights, np.float32), history.indptr.astype(np.int32), cells, best)
    return cells, best


def reason_items(explainer: Explainer, batch: UserBatch, items: Array, n: int) -> tuple[Array, Array]:
    """For each cell of `items`: the n items behind it, or NOTHING, and the basis of its reasons."""

    def block(rows: slice) -> tuple[Array, Array]:
        some, listed = batch[rows], items[rows].clip(min=0)
        found = explainer.reasons(some, listed, n)
        return np.append(some.history.indices, NOTHING)[found.cells], found.bases.ravel()

    def pieces() -> list[slice]:
        starts = np.r_[0, np.cumsum(np.diff(batch.source.matrix.indptr)[batch.rows])]
        # Other scorers score every item to explain a few, so their pieces must be small enough for that.
        width = 0 if isinstance(explainer.space.scorer, FactorScorer) else len(explainer.space.ratings.items)
        row_cost = 100 + width // (10 * items.shape[1])
        return balanced_spans(starts, row_cost, piece_cost=400_000 // items.shape[1] + 1)

    blocks = quick_map(block, len(batch), pieces) or [(np.empty((0, n), np.int32), np.empty(0, np.int8))]
    codes, bases = (np.concatenate(column) for column in zip(*blocks, strict=True))
    return codes, bases
