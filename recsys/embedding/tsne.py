"""t-SNE (van der Maaten and Hinton, 2008) with exact forces: the quickest way for 3,000 points."""

from functools import partial

import numpy as np
from scipy.sparse import csr_array

from recsys.compute.arrays import Array
from recsys.compute.jit import kernel
from recsys.compute.parallel import parallel_map, spans

_PERPLEXITY = 15
# Stages of (steps, how much attraction is exaggerated, momentum). Ending above 1 draws clusters together.
_STAGES = ((40, 12.0, 0.5), (140, 1.5, 0.8))


def tsne(directions: Array, start: Array) -> Array:
    """Points for unit vectors, in the two or three dimensions of the layout to `start` from."""
    affinities, count = neighbour_affinities(directions), len(start)
    points = np.zeros((3, count), dtype=np.float32)
    points[: start.shape[1]] = start.T * (0.01 / start[:, 0].std())
    velocity, gains = np.zeros_like(points), np.ones_like(points)
    for steps, exaggeration, momentum in _STAGES:
        for _ in range(steps):
            attraction, repulsion = forces(points, affinities)
            gradient = exaggeration * attraction - repulsion
            gains = np.where(gradient * velocity < 0, gains + 0.2, gains * 0.8).clip(0.01)
            velocity = momentum * velocity - count / exaggeration * gains * gradient
            points += velocity
    return points[: start.shape[1]].T


def neighbour_affinities(directions: Array) -> csr_array:
    """Symmetric shares that add up to 1, with each point's spread over about `_PERPLEXITY` neighbours."""
    count = len(directions)
    perplexity = min(_PERPLEXITY, (count - 1) / 3)
    neighbours = int(3 * perplexity)

    def nearest(rows: slice) -> tuple[Array, Array]:
        distances = -(directions[rows] @ directions.T)
        np.fill_diagonal(distances[:, rows], np.inf)
        columns = np.argpartition(distances, neighbours - 1, axis=1)[:, :neighbours].copy()
        return columns, np.take_along_axis(distances, columns, axis=1)

    columns, distances = map(np.concatenate, zip(*parallel_map(nearest, spans(count, 256)), strict=True))
    distances = distances.astype(float) - distances.min(axis=1, keepdims=True)
    log_precision = np.zeros((count, 1))
    for step in 8 / 2 ** np.arange(14):  # bisection
        shares = np.exp(-distances * np.exp(log_precision))
        shares /= shares.sum(axis=1, keepdims=True)
        entropy = -(shares * np.log(shares + 1e-30)).sum(axis=1, keepdims=True)
        log_precision += np.where(entropy > np.log(perplexity), step, -step)
    starts = np.arange(count + 1) * neighbours
    given = csr_array((shares.ravel() / (2 * count), columns.ravel(), starts), (count, count))
    return (given + given.T).tocsr().astype(np.float32)


def forces(points: Array, affinities: csr_array) -> tuple[Array, Array]:
    """The attraction and the repulsion on 3 × n points. Their difference is a quarter of the gradient."""
    attraction, repulsion = np.empty_like(points), np.empty_like(points)
    arrays = points, affinities.indptr, affinities.indices, affinities.data, attraction, repulsion
    work = partial(_forces, *arrays)
    total = sum(parallel_map(lambda rows: work(rows.start, rows.stop), spans(points.shape[1], 750)))
    return attraction, repulsion / np.float32(total)


@kernel
def _forces(
    points: Array,
    starts: Array,
    columns: Array,
    shares: Array,
    attraction: Array,
    repulsion: Array,
    first: int,
    stop: int,
) -> float:
    x, y, z, one, total = points[0], points[1], points[2], np.float32(1), 0.0
    for i in range(first, stop):
        closeness = along_x = along_y = along_z = np.float32(0)
        for j in range(len(x)):
            dx, dy, dz = x[i] - x[j], y[i] - y[j], z[i] - z[j]
            near = one / (one + dx * dx + dy * dy + dz * dz)
            closeness += near
            push = near * near
            along_x, along_y, along_z = along_x + push * dx, along_y + push * dy, along_z + push * dz
        total += float(closeness) - 1
        repulsion[0, i], repulsion[1, i], repulsion[2, i] = along_x, along_y, along_z
        along_x = along_y = along_z = np.float32(0)
        for cell in range(starts[i], starts[i + 1]):
            j = columns[cell]
            dx, dy, dz = x[i] - x[j], y[i] - y[j], z[i] - z[j]
            pull = shares[cell] / (one + dx * dx + dy * dy + dz * dz)
            along_x, along_y, along_z = along_x + pull * dx, along_y + pull * dy, along_z + pull * dz
        attraction[0, i], attraction[1, i], attraction[2, i] = along_x, along_y, along_z
    return total
