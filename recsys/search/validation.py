"""The validation cut that a search works on, and the tasks that workers run on it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from recsys.compute.arrays import Array
from recsys.data.storable import storable
from recsys.errors import TrainingError
from recsys.evaluation.experiment import Experiment, stopped_at_best, without_early_stopping
from recsys.models.model import Model
from recsys.models.training import Judge
from recsys.recommending.scorer import Scorer

# Choosing between models needs a steadier score than drawing a curve does.
_THOROUGH = 3


@storable("Trial")
@dataclass(frozen=True)
class Trial:
    """A model and its validation score: RMSE for a rating model, else NDCG@10. NaN if it failed."""

    model: Model
    score: float

    @property
    def merit(self) -> float:
        """Higher is better."""
        return -np.inf if np.isnan(self.score) else -self.score if self.model.rates else self.score


class Tryout(Experiment):
    """An experiment whose held-out part is for validation."""

    def judge(self, by_rating: bool) -> Judge:
        return self._judges[by_rating]

    def cost(self, model: Model) -> float:
        """About how many seconds a trial takes on one core."""
        cells = 0 if model.rates else len(self.judge(False).exam.users) * len(self.train.items)
        return 0.02 + model.work(self.train) + 3e-9 * cells

    def attempt(self, model: Model) -> Trial:
        assert self.parts
        # Rating error is cheap enough to measure after every epoch; lists are not.
        watched = model.rates and model.stops_early
        try:
            fitted = model.fit(self.train, self.parts[1] if watched else None)
        except TrainingError:
            return Trial(model, np.nan)
        settled = without_early_stopping(stopped_at_best(model, fitted.history))
        return Trial(settled, self.judge(model.rates)(fitted.scorer))

    def scorer(self, model: Model) -> Scorer:
        return model.fit(self.train).scorer

    def predictions(self, model: Model) -> Array:
        return self.judge(True).exam.predictions(self.scorer(model))

    @cached_property
    def _judges(self) -> dict[bool, Judge]:
        assert self.parts
        return {by_rating: Judge.of(*self.parts, by_rating, _THOROUGH) for by_rating in (False, True)}
