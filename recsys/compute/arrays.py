"""Array types, and the plain form in which kernels take a sparse matrix."""

from copy import copy
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

Array: TypeAlias = NDArray[Any]
SparseParts: TypeAlias = tuple[Array, Array, Array]


def parts(matrix: csr_array) -> SparseParts:
    """Row starts, columns and values, always in the same types so that a kernel compiles once."""
    return (
        matrix.indptr.astype(np.int32, copy=False),
        matrix.indices.astype(np.int32, copy=False),
        matrix.data.astype(np.float32, copy=False),
    )


def with_values(matrix: csr_array, values: Array) -> csr_array:
    """The same cells holding other values."""
    other = copy(matrix)  # the constructor's checks would take longer than one user's list
    other.data = values.astype(np.float32, copy=False)
    return other


def rows_of(matrix: csr_array, rows: Array) -> csr_array:
    """matrix[rows], in half the time for a single row."""
    if len(rows) != 1:
        return matrix[rows]
    start, stop = matrix.indptr[rows[0] : rows[0] + 2]
    starts = np.array([0, stop - start], dtype=matrix.indices.dtype)
    return csr_array((matrix.data[start:stop], matrix.indices[start:stop], starts), (1, matrix.shape[1]))


def entry_rows(matrix: csr_array) -> Array:
    """The row of each stored cell."""
    return np.repeat(np.arange(matrix.shape[0], dtype=np.int32), np.diff(matrix.indptr))


def read_only(values: Any, dtype: str) -> Array:
    """A contiguous view that can't be written to."""
    view = np.ascontiguousarray(values, dtype=dtype).view()
    view.flags.writeable = False
    return view


def stable_order(keys: Array) -> Array:
    """A stable argsort of integers. With the positions in their low bits, a far quicker plain sort does."""
    bits = len(keys).bit_length()
    if not len(keys) or (int(keys.max()) - int(keys.min())).bit_length() + bits > 63:
        return np.argsort(keys, kind="stable")
    packed = np.subtract(keys, keys.min(), dtype=np.int64)
    packed <<= bits
    packed |= np.arange(len(keys), dtype=np.int32)
    packed.sort()
    packed &= (1 << bits) - 1
    return packed


def run_starts(*columns: Array) -> Array:
    """A mask of the rows that differ from the row before in any column."""
    starts = np.zeros(len(columns[0]), dtype=bool)
    starts[:1] = True
    for column in columns:
        starts[1:] |= column[1:] != column[:-1]
    return starts


def group_maxima(groups: Array, values: Array, count: int) -> Array:
    """The largest integer in each of `count` groups."""
    maxima = np.full(count, np.iinfo(np.int64).min)
    np.maximum.at(maxima, groups, values)
    return maxima


def is_stored(matrix: csr_array, rows: Array, columns: Array) -> Array:
    """Which of these cells a matrix with sorted columns stores, even as a zero. A column of -1 is none."""
    stored = entry_rows(matrix).astype(np.int64) * matrix.shape[1] + matrix.indices
    keys = rows.astype(np.int64) * matrix.shape[1] + columns
    return (np.append(stored, -1)[np.searchsorted(stored, keys)] == keys) & (columns >= 0)
