"""Matrix products that yield dense blocks, and two decompositions that are built on them."""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.sparse import csr_array

from recsys.compute.arrays import Array, SparseParts, parts
from recsys.compute.jit import kernel
from recsys.compute.parallel import parallel_map, spans
from recsys.compute.rows import add_rows, dot, dot_four
from recsys.compute.simd import zero_rows

_BLOCK_CELLS, _MOST_BLOCK_CELLS = 1 << 19, 1 << 22
# How many dense multiply-adds BLAS does in the time of one scattered one.
_BLAS_ADVANTAGE = 45
_TILE = 256


def block_size(columns: int) -> int:
    """How many rows of a dense result to hold at a time."""
    fewest = int(np.clip(_MOST_BLOCK_CELLS // columns, 1, 64))
    return int(np.clip(_BLOCK_CELLS // columns, fewest, 256))


@kernel
def _sparse_sparse(left: SparseParts, first: int, right: SparseParts, out: Array) -> None:
    starts, middles, weights = left
    right_starts, columns, values = right
    for row in range(len(out)):
        target = out[row]
        for k in range(starts[first + row], starts[first + row + 1]):
            weight, middle = weights[k], middles[k]
            # Unsigned positions spare the test for negative indexes.
            for m in range(np.uint32(right_starts[middle]), np.uint32(right_starts[middle + 1])):
                target[np.uint32(columns[m])] += weight * values[m]


def sparse_product(left: csr_array, right: csr_array, rows: slice = slice(None)) -> Array:
    """left[rows] @ right"""
    first, stop, _ = rows.indices(left.shape[0])
    out = np.zeros((stop - first, right.shape[1]), dtype=np.float32)
    _sparse_sparse(parts(left), first, parts(right), out)
    return out


@kernel
def _sparse_dense(left: SparseParts, right: Array, out: Array) -> None:
    starts, middles, weights = left
    for row in range(len(out)):
        add_rows(out, row, right, middles, weights, starts[row], starts[row + 1])


def dense_product(left: csr_array, right: Array) -> Array:
    """left @ right, for padded rows on the right. The result is padded too."""
    out = zero_rows(left.shape[0], right.shape[1])
    _sparse_dense(parts(left), right, out)
    return out


@kernel
def _row_dots(left: Array, left_rows: Array, right: Array, right_rows: Array, out: Array) -> None:
    for k in range(len(out)):
        out[k] = dot(left, left_rows[k], right, right_rows[k])


def row_dots(left: Array, left_rows: Array, right: Array, right_rows: Array) -> Array:
    """left[left_rows[k]] · right[right_rows[k]] for each k, without copying the padded rows."""
    out = np.empty(len(left_rows), dtype=np.float32)
    _row_dots(left, left_rows.astype(np.int32), right, right_rows.astype(np.int32), out)
    return out


@kernel
def _one_by_all(left: Array, right: Array, out: Array) -> None:
    rest = len(right) - len(right) % 4
    for j in range(0, rest, 4):
        out[0, j], out[0, j + 1], out[0, j + 2], out[0, j + 3] = dot_four(
            left, 0, right, (j, j + 1, j + 2, j + 3)
        )
    for j in range(rest, len(right)):
        out[0, j] = dot(left, 0, right, j)


def all_dots(left: Array, right: Array) -> Array:
    """left @ right.T, for padded rows. One row goes without BLAS, whose threads take longer to rein in."""
    if len(left) != 1:
        return left @ right.T
    _one_by_all(left, right, out := np.empty((1, len(right)), dtype=np.float32))
    return out


def overlaps(matrix: csr_array) -> Callable[[slice], Array]:
    """A function that gives rows of matrix @ matrix.T, by the quicker of two routes."""
    count, width = matrix.shape
    scattered = np.square(np.bincount(matrix.indices, minlength=width), dtype=np.float64).sum()
    if scattered * _BLAS_ADVANTAGE > count * count * width and count * width < 16 * matrix.nnz:
        dense = matrix.toarray()
        return lambda rows: dense[rows] @ dense.T
    return partial(sparse_product, matrix, matrix.T.tocsr())


def leading_svd(matrix: csr_array, rank: int) -> tuple[Array, Array, Array]:
    """About the first `rank` of U, s and Vᵀ, from a random sketch (Halko, Martinsson and Tropp 2011).

    scikit-learn has this too, but importing it would cost the dashboard 50 MB.
    """
    from scipy.linalg import lu, qr, svd

    if matrix.shape[0] > matrix.shape[1]:
        left, strengths, right = leading_svd(matrix.T, rank)
        return right.T, strengths, left.T
    basis = np.random.default_rng(0).standard_normal((matrix.shape[0], rank + 10), dtype=np.float32)
    for _ in range(3):
        basis = lu(matrix @ (matrix.T @ basis), permute_l=True)[0]
    basis = qr(basis, mode="economic")[0]
    sketch = matrix.T @ basis
    turn, squares, _ = svd((sketch.T @ sketch).astype(float))
    turn, strengths = turn[:, :rank].astype(np.float32), np.sqrt(squares[:rank]).astype(np.float32)
    return basis @ turn, strengths, (sketch @ (turn / strengths.clip(1e-6))).T


def ridge_inverse(matrix: csr_array) -> Array:
    """(matrix @ matrix.T + I)⁻¹, in padded rows."""
    size, overlap = matrix.shape[0], overlaps(matrix)
    rows = zero_rows(size, size)
    square = rows[:, :size]
    blocks = spans(size, block_size(min(matrix.shape)))
    parallel_map(lambda block: np.copyto(square[block], overlap(block)), blocks)
    square[np.diag_indices(size)] += 1
    invert_in_place(square)
    return rows


def invert_in_place(matrix: Array) -> None:
    """Invert a symmetric positive definite matrix by sweeping tiles.

    This takes the n³ operations of LAPACK's Cholesky route. Unlike it, it can be cancelled, lets other
    Python threads run, and rounds the same way on any number of threads.
    """
    tiles = spans(len(matrix), _TILE)
    for pivot in tiles:
        _sweep(matrix, pivot, tiles)
    for tile in tiles:
        matrix[tile, : tile.stop] *= -1
        matrix[: tile.start, tile] = matrix[tile, : tile.start].T


def _sweep(matrix: Array, pivot: slice, tiles: list[slice]) -> None:
    """Goodnight's sweep operator on one tile of pivots. Only the lower tiles are kept up to date."""
    from scipy.linalg.lapack import dpotrf, dtrtri

    column = np.vstack([matrix[pivot, : pivot.start].T, matrix[pivot.start :, pivot]])
    lower, failed = dpotrf(matrix[pivot, pivot], lower=True)
    if failed:
        raise np.linalg.LinAlgError("the matrix is not positive definite")
    whitener = dtrtri(lower, lower=True)[0].astype(np.float32)
    whitened = np.vstack(parallel_map(lambda tile: column[tile] @ whitener.T, tiles))

    def update(tile: slice) -> None:
        if tile != pivot:
            matrix[tile, : tile.stop] -= whitened[tile] @ whitened[: tile.stop].T
            column[tile] = whitened[tile] @ whitener

    parallel_map(update, tiles[::-1])
    column[pivot] = -whitener.T @ whitener
    matrix[pivot, : pivot.start] = column[: pivot.start].T
    matrix[pivot.start :, pivot] = column[pivot.start :]
