"""The same scores for everyone."""

from dataclasses import dataclass

import numpy as np

from recsys.compute.arrays import Array
from recsys.data.storable import storable
from recsys.recommending.scorer import Basis, Scorer, UserBatch, bases_of


@storable("CountScorer")
@dataclass(frozen=True, eq=False)
class CountScorer(Scorer):
    counts: Array
    basis: Basis = "popular"

    def scores(self, batch: UserBatch) -> Array:
        return np.tile(self.counts.astype(np.float32), (len(batch), 1))

    def plain_bases(self, batch: UserBatch, items: Array) -> Array:
        return bases_of(self.basis, items)

    def common_basis(self) -> Basis:
        return self.basis
