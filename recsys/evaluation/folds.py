"""K-fold cross-validation."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from recsys.compute.arrays import Array
from recsys.compute.workers import OnShare, run_all
from recsys.data.ratings import Ratings
from recsys.data.splitting import Split, fold_numbers
from recsys.evaluation.comparison import distinct
from recsys.evaluation.experiment import Experiment
from recsys.models.model import Model
from recsys.recommending.metrics import Evaluation


@dataclass(frozen=True, kw_only=True)
class _Fold(Split):
    """One of `folds` equal random parts. Validation within the rest is an ordinary random cut."""

    folds: int
    number: int

    def held_out(self, ratings: Ratings) -> Array:
        return fold_numbers(ratings, self.folds, self.seed) == self.number

    def for_validation(self) -> Split:
        return Split(method="random", seed=self.seed).for_validation()


def cross_validate(
    models: Sequence[Model],
    ratings: Ratings,
    folds: int = 5,
    seed: int = 0,
    *,
    liked_above: float | None = None,
    executor: Any = None,
    on_progress: OnShare | None = None,
) -> pd.DataFrame:
    """A row for each model and fold, with its metrics. Each fold stops early on its own validation part."""
    fold_numbers(ratings, folds, seed)
    tasks = [
        (model, _Fold(folds=folds, number=k, seed=seed), liked_above)
        for model in models
        for k in range(folds)
    ]
    rows = run_all(executor, ratings.bare(), _assess, tasks, on_progress)
    labels = {
        "model": np.repeat(distinct(model.label() for model in models), folds),
        "fold": np.tile(np.arange(1, folds + 1), len(models)),
    }
    return pd.concat([pd.DataFrame(labels), pd.DataFrame(rows)], axis=1)


def _assess(ratings: Ratings, task: tuple[Model, Split, float | None]) -> dict[str, float]:
    model, fold, liked_above = task
    experiment = Experiment(ratings, fold)
    predictions = experiment.assess(model).predictions
    return dict(Evaluation(experiment.evaluator_for(liked_above), predictions)) if predictions else {}


def fold_summary(table: pd.DataFrame) -> pd.DataFrame:
    """The mean and the standard deviation over the folds, for each model."""
    metrics = [name for name in ("ndcg", "rmse") if name in table]
    summary = table.groupby("model", sort=False)[metrics].agg(["mean", "std"])
    return summary.set_axis([name if what == "mean" else f"{name}_std" for name, what in summary], axis=1)
