"""Which of a user's own items are the reasons for a recommendation."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from recsys.compute.arrays import Array, entry_rows
from recsys.compute.jit import kernel
from recsys.compute.parallel import balanced_spans, parallel_map
from recsys.compute.products import row_dots
from recsys.compute.top_n import NOTHING, empty_places, insert
from recsys.data.preference import disliked
from recsys.recommending.scorer import UserBatch, bases_of
from recsys.recommending.similarity import EmbeddingSpace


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


def find_reasons(
    space: EmbeddingSpace, batch: UserBatch, items: Array, n: int, complete: bool = False
) -> Reasons:
    """The n strongest reasons for each of `items` (users × places).

    A reason has a positive weight and was not disliked. `complete` lifts both conditions.
    """
    if (bases := space.scorer.plain_bases(batch, items)) is not None:
        return Reasons(*empty_places(items.size, n), bases)
    history = batch.history
    targets = items[entry_rows(history)]
    weights = space.scorer.contributions(batch, items)
    exact = weights is not None
    if weights is None:
        directions = space.directions("items")
        had = np.repeat(history.indices, items.shape[1])
        weights = row_dots(directions, had, directions, targets.ravel()).reshape(targets.shape)
        weights[targets == history.indices[:, None]] = -np.inf
    if not complete:
        weights[disliked(history.data, space.ratings)] = -np.inf
    cells, best = empty_places(items.size, n, -np.inf if complete else 0)
    _strongest(np.ascontiguousarray(weights, np.float32), history.indptr.astype(np.int32), cells, best)
    return Reasons(cells, best, bases_of("contribution" if exact else "similarity", items))


def reason_ids(
    space: EmbeddingSpace, batch: UserBatch, items: Array, n: int
) -> tuple[pd.arrays.ArrowExtensionArray, Array]:
    """For each cell of `items`: a list of up to n item ids behind it, and the basis of its reasons."""

    def block(rows: slice) -> tuple[Array, Array]:
        some, listed = batch[rows], items[rows].clip(min=0)
        found = find_reasons(space, some, listed, n)
        return np.append(some.history.indices, NOTHING)[found.cells], found.bases.ravel()

    starts = np.r_[0, np.cumsum(np.diff(batch.source.matrix.indptr)[batch.rows])]
    pieces = balanced_spans(starts, row_cost=100, piece_cost=400_000 // items.shape[1] + 1)
    blocks = parallel_map(block, pieces) or [(np.empty((0, n), dtype=np.int32), np.empty(0, dtype=np.int8))]
    codes, bases = (np.concatenate(column) for column in zip(*blocks, strict=True))
    filled = codes != NOTHING
    ids = pa.array(space.ratings.items.take(codes[filled]), pa.large_string())
    lists = pa.ListArray.from_arrays(np.r_[0, np.cumsum(filled.sum(axis=1))], ids)
    return pd.arrays.ArrowExtensionArray(lists), bases
