"""What the second stage learns from: a window's candidates, and which of them were taken."""

from typing import NamedTuple

import numpy as np

from recsys.compute.arrays import Array
from recsys.compute.parallel import parallel_map, spans
from recsys.compute.products import block_size
from recsys.models.two_stage.scorer import FirstStage
from recsys.recommending.metrics import Evaluator
from recsys.recommending.scorer import UserBatch

MOST_MISSES, MOST_HITS = 80_000, 40_000


class Examples(NamedTuple):
    """Candidates, user by user, for the users with a hit among theirs: the others teach no order.

    `possible` is how many hits that row's user could have had.
    """

    table: Array
    labels: Array
    users: Array
    possible: Array

    @classmethod
    def of(cls, first: FirstStage, evaluator: Evaluator) -> "Examples":
        possible = evaluator.possible_hits
        judged, possible = evaluator.users[possible > 0], possible[possible > 0]

        def block(span: slice) -> Examples:
            scores = first.scores(batch := UserBatch(evaluator.train, judged[span]))
            users, items = first.candidates(batch, scores)
            labels = evaluator.is_hit(batch.rows[users], items)
            useful = np.isin(users, users[labels])
            users, table = users[useful], first.table(batch, scores, users[useful], items[useful])
            return cls(table, labels[useful], span.start + users, possible[span][users])

        return cls.joined(parallel_map(block, spans(len(judged), block_size(len(evaluator.train.items)))))

    @classmethod
    def joined(cls, parts: list["Examples"]) -> "Examples":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def take(self, rows: Array) -> "Examples":
        return Examples(*(column[rows] for column in self))

    def thinned(self, share: float, random: np.random.Generator) -> "Examples":
        """A sample within this share of the most hits and misses that are learned from."""
        hits = int(self.labels.sum())
        chances = np.where(
            self.labels, MOST_HITS / max(1, hits), MOST_MISSES / max(1, len(self.labels) - hits)
        )
        return self.take(random.random(len(chances)) < share * chances)

    def total_ndcg(self, scores: Array) -> float:
        """The sum of the users' NDCG@10, with their candidates ranked by `scores`."""
        order = np.lexsort((-scores, self.users))
        places = np.arange(len(order)) - np.searchsorted(self.users, self.users)
        discounts = np.append(1 / np.log2(np.arange(10) + 2), 0)
        ideal = np.cumsum(discounts)[self.possible.clip(max=10) - 1]
        return float((self.labels[order] * discounts[places.clip(max=10)] / ideal).sum())
