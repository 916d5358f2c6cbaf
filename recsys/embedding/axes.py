"""The principal axes of the factors, which training leaves rotated at random."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from recsys.compute.arrays import Array
from recsys.compute.parallel import serial_blas
from recsys.embedding.maps import most_active
from recsys.recommending.similarity import EmbeddingSpace

_KNOWN_ITEMS = 1000


@dataclass(frozen=True, eq=False)
class Axes:
    """Uncorrelated factors, the strongest first: each one's share of how users' scores differ."""

    explained: Array
    positions: pd.DataFrame

    def ends(self, factor: int, n: int = 8) -> pd.Series:
        """The positions of the well-known items at both ends of a factor, from low to high."""
        ordered = self.positions[factor].sort_values()
        return ordered if len(ordered) <= 2 * n else pd.concat([ordered.iloc[:n], ordered.iloc[-n:]])


@serial_blas()
def principal_axes(space: EmbeddingSpace) -> Axes:
    """The singular vectors of the table of scores, less its row and column means, without building it."""
    users, items = (rows - rows.mean(axis=0) for rows in (space.vectors("users"), space.vectors("items")))
    variances, directions = np.linalg.eigh((users.T @ users).astype(float))
    whitening = directions * np.sqrt(variances.clip(0) / len(users))
    strengths, turn = np.linalg.eigh(whitening.T @ (items.T @ items) @ whitening)
    order = np.flatnonzero(strengths > 1e-6 * strengths.max())[::-1]
    known = most_active(space, "items", _KNOWN_ITEMS)
    positions = items[known] @ whitening @ turn[:, order]
    positions *= np.where(positions[0] < 0, -1, 1)  # a sign is arbitrary: the best-known item fixes it
    return Axes(
        strengths[order] / strengths[order].sum(), pd.DataFrame(positions, space.ratings.items[known])
    )
