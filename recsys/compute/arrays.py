"""Array types, and the plain form in which kernels take a sparse matrix."""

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
    return csr_array((values.astype(np.float32, copy=False), matrix.indices, matrix.indptr), matrix.shape)


def entry_rows(matrix: csr_array) -> Array:
    """The row of each stored cell."""
    return np.repeat(np.arange(matrix.shape[0], dtype=np.int32), np.diff(matrix.indptr))
