"""Scoring in two stages: the members propose candidates, and the trees rank them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit

from recsys.compute.arrays import Array, entry_rows
from recsys.compute.top_n import NOTHING, best_columns
from recsys.data.storable import require_codes, require_shapes, storable
from recsys.models.two_stage import signals
from recsys.models.two_stage.linear import LogLinear
from recsys.models.two_stage.signals import Signal
from recsys.models.two_stage.trees import Forest
from recsys.recommending.scorer import Basis, Exclusions, Scorer, UserBatch, relative_scales

# Each member has two columns: its score as a share of its best for the user, and the score itself.
_MEMBER_WIDTH = 2
_LINEAR_SHARE = 0.5


@storable("FirstStage")
@dataclass(frozen=True, eq=False)
class FirstStage:
    """Fitted members, each of which proposes `each` candidates, and the items' signals."""

    members: tuple[Scorer, ...]
    titles: tuple[str, ...]
    item_signals: Array
    each: int
    repeats: bool

    @property
    def signals(self) -> list[Signal]:
        scores = [Signal(f"{title}'s score", _MEMBER_WIDTH, rising=1) for title in self.titles]
        return [*scores, *signals.ITEM_SIGNALS, *signals.USER_SIGNALS, *signals.OWN_SIGNALS * self.repeats]

    def scores(self, batch: UserBatch) -> list[Array]:
        if self not in batch.memo:
            batch.memo[self] = [member.scores(batch) for member in self.members]
        return batch.memo[self]

    def candidates(
        self, batch: UserBatch, scores: list[Array], exclusions: Exclusions | None = None, n: int = 0
    ) -> tuple[Array, Array]:
        """Positions in the batch and items, user by user. Exclusions apply before each member's cut."""
        most = min(max(self.each, n), len(self.item_signals))
        proposed = _unseen_best(scores, batch, exclusions or self._plain(batch), most)
        items = np.sort(np.hstack([items for items, _ in proposed]))
        items[:, 1:][items[:, 1:] == items[:, :-1]] = NOTHING
        users, places = np.nonzero(items != NOTHING)
        return users, items[users, places]

    def table(self, batch: UserBatch, scores: list[Array], users: Array, items: Array) -> Array:
        """The signals of some pairs. They do not depend on any rules."""
        columns = []
        for each, (_, best) in zip(scores, _unseen_best(scores, batch, self._plain(batch), 1), strict=True):
            columns += [(own := each[users, items]) / best[users, 0].clip(min=1e-9), own]
        parts = [np.column_stack(columns), signals.pair_signals(batch, self.item_signals, users, items)]
        return np.hstack([*parts, signals.own_signals(batch, users, items)] if self.repeats else parts)

    def _plain(self, batch: UserBatch) -> Exclusions:
        """The exclusions that the trees learned under."""
        return Exclusions(
            np.zeros(len(self.item_signals), np.float32), () if self.repeats else (batch.source.matrix,)
        )


def _unseen_best(
    scores: list[Array], batch: UserBatch, exclusions: Exclusions, n: int
) -> list[tuple[Array, Array]]:
    """Each member's best n. The scores are put back as they were, which is cheaper than copying them."""
    seen = [matrix[batch.rows] for matrix in exclusions.seen]
    cells = np.concatenate(
        [np.empty(0, int), *(entry_rows(each) * scores[0].shape[1] + each.indices for each in seen)]
    )
    best = []
    for each in scores:
        kept = each.take(cells)
        each.put(cells, -np.inf)
        best.append(best_columns(each, exclusions.offsets, n))
        each.put(cells, kept)
    return best


@storable("TwoStageScorer")
@dataclass(frozen=True, eq=False)
class TwoStageScorer(Scorer):
    """A score is the learned chance that the candidate is taken next. Other items score 0."""

    first: FirstStage
    forest: Forest
    linear: LogLinear
    basis: Basis

    def check(self, shape: tuple[int, int]) -> None:
        first, forest = self.first, self.forest
        for member in first.members:
            member.check(shape)
        width, nodes = sum(signal.width for signal in first.signals), forest.values.shape
        require_shapes(
            (first.item_signals, (shape[1], sum(signal.width for signal in signals.ITEM_SIGNALS))),
            (np.array(first.titles), (len(first.members),)),
            (self.linear.units, (width,)),
            (self.linear.weights, (2 * width,)),
            (forest.children, (2 * nodes[0],)),
            *((column, nodes) for column in (forest.features, forest.thresholds, forest.gains)),
        )
        for codes, count in ((forest.roots, nodes[0]), (forest.children, nodes[0]), (forest.features, width)):
            require_codes(codes, count)

    def log_odds(self, table: Array) -> Array:
        return (1 - _LINEAR_SHARE) * self.forest.log_odds(table) + _LINEAR_SHARE * self.linear.log_odds(table)

    def scores(self, batch: UserBatch) -> Array:
        return self._dense(batch, self.first.scores(batch), None, 0, others=0)

    def scores_for_lists(self, batch: UserBatch, exclusions: Exclusions, n: int) -> Array:
        return self._dense(batch, self.first.scores(batch), exclusions, n, others=-np.inf)

    def relative_scores(self, batch: UserBatch, items: Array | None = None) -> Array:
        scores = self.first.scores(batch)
        dense = self._dense(batch, scores, None, 0, others=0)
        found = (
            dense if items is None else self._chances(self._listed(batch, scores, items)).reshape(items.shape)
        )
        return found * relative_scales(dense)[:, None]

    def causes(self, batch: UserBatch, items: Array) -> tuple[Sequence[Scorer], Array]:
        """The personal member without whose score each item would fall furthest."""
        table = self._listed(batch, self.first.scores(batch), items)
        personal = [k for k, each in enumerate(self.first.members) if each.plain_bases(batch, items) is None]
        without = np.tile(table, (len(personal), 1, 1))
        for place, k in enumerate(personal):
            without[place, :, _MEMBER_WIDTH * k : _MEMBER_WIDTH * (k + 1)] = 0
        odds = self.log_odds(without.reshape(-1, table.shape[1])).reshape(len(personal), len(table))
        falls = np.vstack([np.zeros(len(table)), self.log_odds(table) - odds])
        return [self.first.members[k] for k in personal], falls.argmax(axis=0).reshape(items.shape) - 1

    def favours_own(self) -> bool:
        return True

    def common_basis(self) -> Basis:
        return self.basis

    def signal_shares(self) -> pd.Series:
        titles = [signal.title for signal in self.first.signals for _ in range(signal.width)]
        gains = (
            pd.Series(np.bincount(self.forest.features, self.forest.gains, len(titles))).groupby(titles).sum()
        )
        return (gains / (gains.sum() or 1)).sort_values(ascending=False)

    def factors(self) -> tuple[Array, Array] | None:
        return next(filter(None, (member.factors() for member in self.first.members)), None)

    def _listed(self, batch: UserBatch, scores: list[Array], items: Array) -> Array:
        return self.first.table(
            batch, scores, np.repeat(np.arange(len(batch)), items.shape[1]), items.ravel()
        )

    def _chances(self, table: Array) -> Array:
        return expit(self.log_odds(table))

    def _dense(
        self, batch: UserBatch, scores: list[Array], exclusions: Exclusions | None, n: int, others: float
    ) -> Array:
        users, items = self.first.candidates(batch, scores, exclusions, n)
        dense = np.full(scores[0].shape, others, dtype=np.float32)
        dense[users, items] = self._chances(self.first.table(batch, scores, users, items))
        return dense
