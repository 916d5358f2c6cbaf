"""Operations on padded factor rows, for use inside kernels."""

from typing import Any

from recsys.compute.arrays import Array
from recsys.compute.jit import inline
from recsys.compute.simd import LANES, load, prefetch, splat, store, total


@inline
def dot(left: Array, i: int, right: Array, j: int) -> Any:
    """left[i] · right[j]"""
    width = left.shape[1]
    products = splat(0)
    for f in range(0, width, LANES):
        products = products + load(left, i * width + f) * load(right, j * width + f)
    return total(products)


@inline
def dot_four(left: Array, i: int, right: Array, rows: Any) -> Any:
    """left[i] · right[j] for four rows j, whose sums then do not wait for each other."""
    width = left.shape[1]
    a = b = c = d = splat(0)
    for f in range(0, width, LANES):
        vector = load(left, i * width + f)
        a, b = a + vector * load(right, rows[0] * width + f), b + vector * load(right, rows[1] * width + f)
        c, d = c + vector * load(right, rows[2] * width + f), d + vector * load(right, rows[3] * width + f)
    return total(a), total(b), total(c), total(d)


@inline
def mix(target: Array, i: int, keep: Any, source: Array, j: int, weight: Any) -> None:
    """target[i] = keep · target[i] + weight · source[j]"""
    width = target.shape[1]
    for f in range(0, width, LANES):
        mixed = splat(keep) * load(target, i * width + f) + splat(weight) * load(source, j * width + f)
        store(target, i * width + f, mixed)


@inline
def clear(target: Array, i: int) -> None:
    for f in range(0, target.shape[1], LANES):
        store(target, i * target.shape[1] + f, splat(0))


@inline
def fetch(rows: Array, i: int) -> None:
    for f in range(0, rows.shape[1], LANES):
        prefetch(rows, i * rows.shape[1] + f)


@inline
def add_four(target: Array, i: int, source: Array, rows: Any, weights: Any) -> None:
    """target[i] += Σ weights · source[rows], four at once so that the target is stored once."""
    width = target.shape[1]
    a, b, c, d = rows
    wa, wb, wc, wd = weights
    for f in range(0, width, LANES):
        first = splat(wa) * load(source, a * width + f) + load(target, i * width + f)
        first = splat(wb) * load(source, b * width + f) + first
        second = splat(wc) * load(source, c * width + f) + splat(wd) * load(source, d * width + f)
        store(target, i * width + f, first + second)


@inline
def add_rows(
    target: Array, i: int, source: Array, rows: Array, weights: Array, start: int, stop: int
) -> None:
    """target[i] += Σ weights[k] · source[rows[k]], for k from `start` to `stop`."""
    rest = stop - (stop - start) % 4
    for k in range(start, rest, 4):
        four = rows[k], rows[k + 1], rows[k + 2], rows[k + 3]
        add_four(target, i, source, four, (weights[k], weights[k + 1], weights[k + 2], weights[k + 3]))
    for k in range(rest, stop):
        mix(target, i, 1, source, rows[k], weights[k])
