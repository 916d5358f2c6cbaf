"""A logistic regression on the signals' logarithms. It is smooth where trees have too few examples."""

from dataclasses import dataclass

import numpy as np

from recsys.compute.arrays import Array
from recsys.data.storable import storable
from recsys.models.two_stage.signals import NEVER


@storable("LogLinear")
@dataclass(frozen=True, eq=False)
class LogLinear:
    """`units` has each signal's typical size."""

    units: Array
    weights: Array
    intercept: float

    @classmethod
    def fit(cls, table: Array, labels: Array) -> "LogLinear":
        from sklearn.linear_model import LogisticRegression

        usual = (column[(column > 0) & (column < NEVER)] for column in table.T)
        units = np.array([np.median(each) if len(each) else 1 for each in usual], dtype=np.float32).clip(
            min=1e-9
        )
        logs = _logs(table, units).astype(float)
        centres, spreads = logs.mean(axis=0), logs.std(axis=0) + 0.01
        logs -= centres
        logs /= spreads
        found = LogisticRegression(C=0.01, solver="newton-cholesky").fit(logs, labels)
        weights = found.coef_[0] / spreads
        return cls(units, weights.astype(np.float32), float(found.intercept_[0] - weights @ centres))

    def log_odds(self, table: Array) -> Array:
        # Unlike a BLAS product, this rounds a row the same way whatever other rows come with it.
        return np.einsum("ij,j->i", _logs(table, self.units), self.weights) + np.float32(self.intercept)


def _logs(table: Array, units: Array) -> Array:
    """Two columns for each signal: one tells small values apart, and the other large ones."""
    sizes = np.maximum(table, 0) / units
    return np.log(np.hstack([sizes + np.float32(0.1), sizes + np.float32(3)]))
