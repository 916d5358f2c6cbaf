"""K-fold cross-validation."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from recsys.compute.arrays import Array
from recsys.compute.workers import OnShare, run_all
from recsys.data.holdout import whole_pairs
from recsys.data.ratings import Ratings, require_ratings
from recsys.data.splitting import Split
from recsys.errors import InputError
from recsys.evaluation.backtest import run_backtest
from recsys.evaluation.comparison import by_label
from recsys.evaluation.experiment import Experiment
from recsys.models.model import Model
from recsys.recommending.metrics import Evaluation


@dataclass(frozen=True, kw_only=True)
class _Fold(Split):
    """One of `folds` equal random parts. Validation within the rest is an ordinary random cut."""

    folds: int
    number: int

    def sides(self, ratings: Ratings) -> tuple[Array, Array]:
        numbers = 1 + np.random.default_rng(self.seed).permutation(len(ratings)) % self.folds
        test = whole_pairs(ratings.log, numbers) == self.number
        return ~test, test

    def for_validation(self, train: Ratings) -> Split:
        return Split(method="random", seed=self.seed).for_validation(train)


def cross_validate(
    models: Sequence[Model],
    ratings: Ratings,
    folds: int = 5,
    seed: int = 0,
    *,
    split: Split | None = None,
    repeats: bool = False,
    liked_above: float | None = None,
    executor: Any = None,
    on_progress: OnShare | None = None,
) -> pd.DataFrame:
    """A row for each model and fold, with its metrics. Each fold stops early on its own validation part.

    On timed data the folds are the windows of a backtest, unless `split` is a random one.
    """
    require_ratings(ratings)
    if not (isinstance(folds, Integral) and 2 <= folds <= min(len(ratings), 20)):
        raise InputError(f"folds is {folds}. Use 2 to 20 folds, and no more than there are rows.")
    experiment, named = Experiment(ratings, split or Split(seed=seed), repeats), by_label(models)
    if experiment.rule.method != "random":
        return run_backtest(named, experiment, folds, liked_above, executor, on_progress).table
    numbers = range(1, folds + 1)
    splits = [_Fold(method="random", folds=folds, number=number, seed=seed) for number in numbers]
    tasks = [(model, fold, liked_above) for model in named.values() for fold in splits]
    rows = run_all(executor, experiment, _assess, tasks, on_progress)
    labels = {"model": np.repeat(list(named), folds), "fold": np.tile(numbers, len(named))}
    return pd.concat([pd.DataFrame(labels), pd.DataFrame(rows)], axis=1)


def _assess(whole: Experiment, task: tuple[Model, Split, float | None]) -> dict[str, float]:
    model, fold, liked_above = task
    experiment = replace(whole, split=fold)
    predictions = experiment.assess(model).predictions
    return dict(Evaluation(experiment.evaluator_for(liked_above), predictions)) if predictions else {}


def fold_summary(table: pd.DataFrame) -> pd.DataFrame:
    """The mean and the standard deviation over the folds, for each model."""
    metrics = [name for name in ("ndcg", "rmse") if name in table]
    summary = table.groupby("model", sort=False)[metrics].agg(["mean", "std"])
    return summary.set_axis([name if what == "mean" else f"{name}_std" for name, what in summary], axis=1)
