"""Ratings and counts as weights, for every ranking model and every explanation."""

from dataclasses import dataclass

import numpy as np

from recsys.compute.arrays import Array
from recsys.data.ratings import Ratings
from recsys.data.storable import storable


@storable("Preference")
@dataclass(frozen=True)
class Preference:
    """Turns values into weights that average 1 on the training data.

    Ratings rise from 0 at the bottom of the scale, through the mean, to the top; counts go through a
    logarithm. `anchors` is empty for counts, and `unit` is 0 where every value weighs the same.
    """

    anchors: tuple[float, ...] = ()
    unit: float = 0.0

    @classmethod
    def of(cls, ratings: Ratings, weighted: bool = True) -> "Preference":
        rated = ratings.rated_values
        if not weighted or not len(rated) or np.ptp(rated) == 0:
            return cls()
        low, high = ratings.scale
        anchors = (low, ratings.mean, high) if ratings.kind == "ratings" else ()
        return cls(anchors, float(cls(anchors, 1.0).weights(rated).mean(dtype=np.float64)))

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
