import numpy as np
import pytest
from sklearn.manifold import trustworthiness

import recsys
from recsys.embedding import maps, tsne

SPACE = recsys.ALS().fit(recsys.sample()[0]).space


def test_the_forces_are_the_gradient_of_the_divergence():
    affinities = tsne.neighbour_affinities(SPACE.directions("items")[:40])
    points, shares = np.random.default_rng(0).normal(size=(3, 40)), affinities.toarray()

    def divergence(points):
        near = 1 / (1 + ((points[:, :, None] - points[:, None]) ** 2).sum(axis=0))
        return -(shares * np.log(near / (near.sum() - 40))).sum()

    steps = 1e-5 * np.eye(120).reshape(120, 3, 40)
    slopes = [(divergence(points + step) - divergence(points - step)) / 2e-5 for step in steps]
    attraction, repulsion = tsne.forces(points.astype(np.float32), affinities)
    assert shares.sum() == pytest.approx(1) and (shares == shares.T).all() and not shares.diagonal().any()
    assert 4 * (attraction - repulsion).ravel() == pytest.approx(slopes, abs=1e-5)


@pytest.mark.parametrize("dimensions", [2, 3])
def test_neighbours_on_the_map_are_neighbours_in_the_factors(dimensions):
    placed = maps.tsne_map(SPACE, "items", dimensions)
    assert trustworthiness(SPACE.directions("items", placed.shown), placed.points[placed.shown]) > 0.95


def test_a_row_that_is_not_shown_is_placed_on_the_most_similar():
    placed = maps.tsne_map(SPACE)
    code = np.flatnonzero(np.isnan(placed.points[:, 0]))[:1]
    cosines = [SPACE.directions("items")[each] @ SPACE.directions("items")[code[0]] for each in placed.shown]
    assert (
        placed.including(SPACE, "items", code).points[code] == placed.points[placed.shown[np.argmax(cosines)]]
    ).all()
