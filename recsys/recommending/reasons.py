"""Which of a person's own items stand behind a recommendation."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow as pa

from recsys.compute.arrays import Array, entry_rows
from recsys.compute.jit import kernel
from recsys.compute.parallel import balanced_spans, parallel_map
from recsys.compute.products import row_dots
from recsys.compute.top_n import NOTHING, empty_places, insert
from recsys.data.preference import disliked
from recsys.recommending.scorer import People
from recsys.recommending.similarity import Space


@dataclass(frozen=True, eq=False)
class Reasons:
    """For each person and listed item in turn: cells of the history, strongest first, then NOTHING."""

    cells: Array
    weights: Array
    basis: Literal["contribution", "similarity"]


@kernel
def _strongest(weights: Array, starts: Array, cells: Array, best: Array) -> None:
    places, last = weights.shape[1], cells.shape[1] - 1
    for person in range(len(starts) - 1):
        for cell in range(starts[person], starts[person + 1]):
            for place in range(places):
                if weights[cell, place] > best[person * places + place, last]:
                    insert(cells, best, person * places + place, cell, weights[cell, place])


def find_reasons(space: Space, people: People, items: Array, n: int, account: bool = False) -> Reasons:
    """The n strongest for each of `items` (people × places).

    A reason speaks for the item and was not disliked; an `account` leaves nothing out.
    """
    history = people.history
    targets = items[entry_rows(history)]
    weights = space.scorer.contributions(people, items)
    exact = weights is not None
    if weights is None:
        directions = space.directions("items")
        had = np.repeat(history.indices, items.shape[1])
        weights = row_dots(directions, had, directions, targets.ravel()).reshape(targets.shape)
        weights[targets == history.indices[:, None]] = -np.inf
    if not account:
        weights[disliked(history.data, space.ratings)] = -np.inf
    cells, best = empty_places(items.size, n, -np.inf if account else 0)
    _strongest(np.ascontiguousarray(weights, np.float32), history.indptr.astype(np.int32), cells, best)
    return Reasons(cells, best, "contribution" if exact else "similarity")


def cite(space: Space, people: People, items: Array, n: int) -> tuple[pd.arrays.ArrowExtensionArray, str]:
    """For each cell of `items`, a list of up to n item ids behind it; and what the reasons rest on."""

    def block(rows: slice) -> tuple[Array, str]:
        some = People(people.matrix, people.rows[rows], people.known)
        found = find_reasons(space, some, items[rows].clip(min=0), n)
        return np.append(some.history.indices, NOTHING)[found.cells], found.basis

    starts = np.r_[0, np.cumsum(np.diff(people.matrix.indptr)[people.rows])]
    pieces = balanced_spans(starts, row_cost=100, piece_cost=400_000 // items.shape[1] + 1)
    blocks = parallel_map(block, pieces) or [(np.empty((0, n), dtype=np.int32), "")]
    codes = np.vstack([codes for codes, _ in blocks])
    filled = codes != NOTHING
    ids = pa.array(space.ratings.items.take(codes[filled]), pa.large_string())
    lists = pa.ListArray.from_arrays(np.r_[0, np.cumsum(filled.sum(axis=1))], ids)
    return pd.arrays.ArrowExtensionArray(lists), blocks[0][1]
