"""Gradient-boosted trees: grown by scikit-learn, then kept and applied as plain arrays."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from recsys.compute.arrays import Array
from recsys.compute.jit import kernel
from recsys.compute.parallel import serial_openmp
from recsys.data.storable import storable

_DEPTH = 6
_ROWS_AT_ONCE = 128


@storable("Forest")
@dataclass(frozen=True, eq=False)
class Forest:
    """The nodes of all trees. `children` has two for each node, and a leaf is its own child."""

    roots: Array
    features: Array
    thresholds: Array
    children: Array
    values: Array
    gains: Array

    def log_odds(self, table: Array) -> Array:
        """The trees' sum for each row of a float32 table."""
        out = np.zeros(len(table), dtype=np.float32)
        _apply(table, self.roots, self.features, self.thresholds, self.children, self.values, out)
        return out


class Booster:
    """Grows a forest on binary labels, some trees at a time. It rises with each of the `rising` columns."""

    def __init__(self, table: Array, labels: Array, rising: Array, learning_rate: float, seed: int) -> None:
        from sklearn.ensemble import HistGradientBoostingClassifier

        self.table, self.labels, self.trees = table, labels, 0
        self.classifier = HistGradientBoostingClassifier(
            learning_rate=learning_rate,
            max_leaf_nodes=24,
            max_depth=_DEPTH,
            min_samples_leaf=int(np.clip(len(table) / 500, 20, 100)),
            l2_regularization=10,
            max_features=0.4,
            max_bins=63,
            monotonic_cst=rising.astype(int),
            early_stopping=False,
            warm_start=True,
            random_state=seed,
        )

    def grow(self, trees: int) -> Forest:
        self.trees += trees
        with serial_openmp():
            self.classifier.set_params(max_iter=self.trees).fit(self.table, self.labels)
        return _as_arrays(self.classifier)


def _as_arrays(classifier: Any) -> Forest:
    # scikit-learn has no public form of these trees but a pickle, so a test pins this one.
    trees = [each.nodes for (each,) in classifier._predictors]
    sizes = [len(tree) for tree in trees]
    roots, nodes = np.cumsum([0, *sizes[:-1]]), np.concatenate(trees)
    is_leaf = nodes["is_leaf"].astype(bool)
    children = np.column_stack([nodes["left"], nodes["right"]]) + np.repeat(roots, sizes)[:, None]
    children[is_leaf] = np.flatnonzero(is_leaf)[:, None]
    values = nodes["value"].copy()
    values[: sizes[0]] += classifier._baseline_prediction.item()
    # A float32 is at most a threshold exactly if it is at most that threshold rounded down.
    thresholds = nodes["num_threshold"].astype(np.float32)
    thresholds = np.where(thresholds > nodes["num_threshold"], np.nextafter(thresholds, -np.inf), thresholds)
    roots, features, children = (
        each.astype(np.uint32) for each in (roots, nodes["feature_idx"], children.ravel())
    )
    return Forest(roots, features, thresholds, children, values.astype(np.float32), nodes["gain"] * ~is_leaf)


@kernel
def _apply(
    table: Array, roots: Array, features: Array, thresholds: Array, children: Array, values: Array, out: Array
) -> None:
    """Many rows go down a tree together, without branching, so that none waits for another."""
    nodes = np.empty(_ROWS_AT_ONCE, np.uint32)
    for first in range(0, len(table), _ROWS_AT_ONCE):
        rows, sums = table[first : first + _ROWS_AT_ONCE], out[first : first + _ROWS_AT_ONCE]
        for root in roots:
            nodes[:] = root
            for _ in range(_DEPTH):
                for row in range(len(rows)):
                    node = nodes[row]
                    nodes[row] = children[
                        np.uint32(2 * node + (rows[row, features[node]] > thresholds[node]))
                    ]
            for row in range(len(rows)):
                sums[row] += values[nodes[row]]
