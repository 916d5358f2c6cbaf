"""Ratings and counts as weights, for every ranking model and every explanation."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from recsys.compute.arrays import Array, with_values
from recsys.data.ratings import Ratings
from recsys.data.storable import storable
from recsys.data.timeline import Timeline, decay


@storable("Preference")
@dataclass(frozen=True)
class Preference:
    """Turns values into weights that average 1 on the training data.

    Ratings rise from 0 at the bottom of the scale, through the mean, to the top; counts go through a
    logarithm. `anchors` is empty for counts, and `unit` is 0 where every value weighs the same. With a
    `half_life`, older events weigh less.
    """

    anchors: tuple[float, ...] = ()
    unit: float = 0.0
    half_life: float = 0.0

    @classmethod
    def of(cls, ratings: Ratings, weighted: bool = True, half_life: float = 0.0) -> "Preference":
        rated = ratings.rated_values
        if not weighted or not len(rated) or np.ptp(rated) == 0:
            return cls(half_life=half_life)
        low, high = ratings.scale
        anchors = (low, ratings.mean, high) if ratings.kind == "ratings" else ()
        return cls(anchors, float(cls(anchors, 1.0).weights(rated).mean(dtype=np.float64)), half_life)

    def training_weights(self, train: Ratings) -> csr_array:
        """The matrix of weights, in which ages run to the end of the data."""
        weights = self.weights(train.matrix.data)
        if self.half_life:
            recency = decay(train.timeline.ages[train.timeline.latest], self.half_life)
            # So that regularization means about the same at any half-life.
            weights = weights * (recency / np.sqrt(np.square(recency).mean()))
        return with_values(train.matrix, weights)

    def history_weights(self, history: csr_array, timeline: Callable[[], Timeline]) -> csr_array:
        """The weights of users who ask for a list. Ages run to their own last event, however long ago."""
        weights = self.weights(history.data)
        if self.half_life:
            events = timeline()
            weights = weights * decay(events.own_ages[events.latest], self.half_life)
        return with_values(history, weights)

    def weights(self, values: Array) -> Array:
        if not self.unit:
            return np.ones(len(values), dtype=np.float32)
        values = values.astype(np.float32, copy=False)
        if self.anchors:
            low, middle, high = self.anchors
            below = np.clip((values - low) / (middle - low), 0, 1)
            above = np.clip((values - middle) / (high - middle), 0, 1)
            raw = np.square(0.7 * below + 0.3 * above)
        else:
            raw = np.log1p(np.maximum(values, 0))
        return np.where(np.isnan(raw), np.float32(1), raw / np.float32(self.unit))


def disliked(values: Array, ratings: Ratings) -> Array:
    """Ratings under the mean, though never in the scale's top quarter, and always in its lower half."""
    if ratings.kind == "interactions":
        return np.zeros(len(values), dtype=bool)
    low, high = ratings.scale
    return values < np.float32(np.clip(ratings.mean, (low + high) / 2, (low + 3 * high) / 4))
