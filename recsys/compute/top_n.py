"""The best n cells of each row, in one pass."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array

from recsys.compute.arrays import Array
from recsys.compute.jit import inline, kernel
from recsys.compute.simd import LANES, lanes_above, load, splat, trailing_zeros

NOTHING = -1
_STRIDE = 4 * LANES
_IN_ORDER = np.empty(0, dtype=np.int32)


@inline
def insert(columns: Array, values: Array, row: int, column: int, value: Any) -> None:
    """Put a value into a descending row, dropping its last. Earlier arrivals win ties."""
    place = np.uint32(columns.shape[1] - 1)
    while place > 0:
        above = np.uint32(place - 1)
        if values[row, above] >= value:
            break
        columns[row, place], values[row, place] = columns[row, above], values[row, above]
        place = above
    columns[row, place], values[row, place] = column, value


@kernel
def _select(scores: Array, offsets: Array, columns: Array, values: Array) -> None:
    width, last = len(offsets), columns.shape[1] - 1
    whole = width - width % _STRIDE
    for row in range(len(scores)):
        base = row * scores.shape[1]
        for start in range(0, whole, _STRIDE):
            floor, rising = splat(values[row, last]), 0
            for f in range(0, _STRIDE, LANES):
                rising |= lanes_above(load(scores, base + start + f) + load(offsets, start + f), floor) << f
            while rising:
                column = start + trailing_zeros(rising)
                rising &= rising - 1
                value = scores[row, column] + offsets[column]
                if value > values[row, last]:
                    insert(columns, values, row, column, value)
        for column in range(whole, width):
            value = scores[row, column] + offsets[column]
            if value > values[row, last]:
                insert(columns, values, row, column, value)


@kernel
def _mask_seen(scores: Array, rows: Array, starts: Array, columns: Array, places: Array, first: int) -> None:
    for row in range(len(rows)):
        for k in range(starts[rows[row]], starts[rows[row] + 1]):
            column = places[columns[k]] - first if len(places) else columns[k]
            if 0 <= column < scores.shape[1]:
                scores[row, column] = -np.inf


def mask_seen(scores: Array, rows: Array, seen: csr_array, places: Array = _IN_ORDER, first: int = 0) -> None:
    """Rule out the cells of `seen[rows]`. With `places`, its column c is the scores' `places[c] - first`."""
    starts, columns = seen.indptr.astype(np.int32, copy=False), seen.indices.astype(np.int32, copy=False)
    _mask_seen(scores, rows.astype(np.int32, copy=False), starts, columns, places, first)


def empty_places(rows: int, n: int, floor: float = -np.inf) -> tuple[Array, Array]:
    return np.full((rows, n), NOTHING, dtype=np.int32), np.full((rows, n), floor, dtype=np.float32)


def best_columns(scores: Array, offsets: Array, n: int, floor: float = -np.inf) -> tuple[Array, Array]:
    """Columns and values of the n highest `scores + offsets` above `floor`; unused places hold NOTHING."""
    columns, values = empty_places(len(scores), n, floor)
    _select(np.ascontiguousarray(scores, dtype=np.float32), offsets, columns, values)
    return columns, values
