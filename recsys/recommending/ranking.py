"""From scores to top-N lists of item codes, a block of users at a time."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from recsys.compute.arrays import Array
from recsys.compute.parallel import quick_map, spans
from recsys.compute.top_n import NOTHING, empty_places
from recsys.data.ratings import Ratings
from recsys.recommending.scorer import Exclusions, Scorer, UserBatch

_NICHE_POOL = 200
_TIE_BREAK = 1e-9


def item_offsets(scorer: Scorer, ratings: Ratings, by_rating: bool = False) -> Array:
    """What is added to every score. Popular items win ties, such as where a model has nothing to go on.

    Predicted ratings alone put obscure items first, so a rating model's list adds σ · log(1 + count).
    """
    weight = ratings.spread if scorer.ranks_by_rating() and not by_rating else _TIE_BREAK
    return (weight * np.log1p(ratings.item_counts)).astype(np.float32)


@dataclass(frozen=True, eq=False)
class TopNRanker:
    """Turns a scorer's scores into top-N lists.

    `offsets` of -inf rule an item out, and the `seen` matrices line up with the batch's matrix.
    `rarity` tilts each list within its best few hundred candidates, in units of their scores' spread.
    """

    scorer: Scorer
    offsets: Array
    seen: tuple[csr_array, ...]
    rarity: Array | None = None

    def top(self, batch: UserBatch, n: int) -> tuple[Array, Array]:
        """Item codes and scores, best first. A short list ends in NOTHING."""
        items, scores = empty_places(len(batch), min(n, len(self.offsets)))

        def fill(block: slice) -> None:
            items[block], scores[block] = self._block(batch[block], items.shape[1])

        quick_map(fill, len(batch), lambda: spans(len(batch), self.scorer.block_size(len(self.offsets))))
        return items, scores

    def _block(self, batch: UserBatch, n: int) -> tuple[Array, Array]:
        pool = n if self.rarity is None else max(_NICHE_POOL, 3 * n)
        items, scores = self.scorer.best(batch, Exclusions(self.offsets, self.seen), pool)
        if self.rarity is None:
            return items, scores
        kept = np.ma.masked_array(scores, items == NOTHING)
        tilt = np.ma.masked_array(self.rarity[items], kept.mask)
        scores = (kept + kept.std(axis=1)[:, None] * (tilt - tilt.mean(axis=1)[:, None])).filled(-np.inf)
        order = np.argsort(-scores, axis=1, kind="stable")[:, :n]
        return np.take_along_axis(items, order, axis=1), np.take_along_axis(scores, order, axis=1)


def predict_known(scorer: Scorer, ratings: Ratings, users: Array, items: Array) -> Array:
    """Ratings within the scale, for codes of the training data; -1 falls back on the biases."""
    biases = scorer.rating_biases()
    assert biases
    warm = (users >= 0) & (items >= 0)
    predicted = np.empty(len(users))
    predicted[~warm] = biases.estimate(users[~warm], items[~warm])
    wanted = np.bincount(users[warm], minlength=len(ratings.users)) > 0
    batch = UserBatch(ratings, np.flatnonzero(wanted))
    predicted[warm] = scorer.predict(batch, (np.cumsum(wanted) - 1)[users[warm]], items[warm])
    return predicted.clip(*ratings.scale)
