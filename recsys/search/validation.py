"""The validation part that a search scores on, and the tasks that workers run on it."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from recsys.compute.arrays import Array
from recsys.data.storable import storable
from recsys.errors import TrainingError
from recsys.evaluation.experiment import Experiment, stopped_at_best
from recsys.models.model import Model
from recsys.models.training import ValidationScorer
from recsys.recommending.counts import CountScorer
from recsys.recommending.metrics import Evaluator
from recsys.recommending.scorer import Scorer

# Choosing between models needs a larger sample than drawing a curve does.
_SAMPLE_SCALE = 3
_ENOUGH_HITS, _MOST_CELLS = 200, 1_000_000_000


@storable("Trial")
@dataclass(frozen=True)
class Trial:
    """A model and its validation score: RMSE for a rating model, else NDCG@10. NaN if it failed."""

    model: Model
    score: float

    @property
    def objective(self) -> float:
        """The score, signed so that higher is better."""
        return -np.inf if np.isnan(self.score) else -self.score if self.model.predicts_ratings else self.score


class ValidationExperiment(Experiment):
    """An experiment whose held-out part is for validation."""

    def validation_scorer(self, by_rating: bool) -> ValidationScorer:
        return self._scorers[by_rating]

    @property
    def half_lives(self) -> tuple[float, ...]:
        """Those worth a first try. None are, unless the test lies after all that is trained on."""
        if self.rule.method == "date":
            days = self.rule.days or 28
            return 1.0 * days, 4.0 * days
        return (3.0,) if self.rule.method == "last" and not self.ratings.has_times else ()

    def cost(self, model: Model) -> float:
        """About how many seconds a trial takes on one core."""
        lists = 0 if model.predicts_ratings else len(self.validation_scorer(False).evaluator.users)
        return 0.02 + model.estimated_seconds(self.train) + 3e-9 * (lists * len(self.train.items))

    def run_trial(self, model: Model) -> Trial:
        assert self.parts
        # Rating error is cheap enough to measure after every epoch; lists are not.
        watched = model.predicts_ratings and model.stops_early
        try:
            fitted = model.fit(self.train, self.parts[1] if watched else None, repeats=self.repeats)
        except TrainingError:
            return Trial(model, np.nan)
        settled = stopped_at_best(model, fitted.history).with_settings(patience=0)
        return Trial(settled, self.validation_scorer(model.predicts_ratings)(fitted.scorer, fitted.ratings))

    def fit_scorer(self, model: Model) -> Scorer:
        return model.fit(self.train).scorer

    def fit_and_predict(self, model: Model) -> Array:
        return self.validation_scorer(True).evaluator.predicted_ratings(self.fit_scorer(model))

    @cached_property
    def _scorers(self) -> dict[bool, ValidationScorer]:
        assert self.parts
        by_list, by_rating = (
            ValidationScorer.of(*self.parts, each, self.repeats, _SAMPLE_SCALE) for each in (False, True)
        )
        return {False: replace(by_list, evaluator=_with_enough_users(by_list.evaluator)), True: by_rating}


def _with_enough_users(evaluator: Evaluator) -> Evaluator:
    """Where hits are rare, a small sample of users can't tell a good model from a poor one."""
    if not evaluator.is_sampled:
        return evaluator
    lists = evaluator.lists(CountScorer(evaluator.train.item_counts))
    hits = np.nansum(evaluator.list_quality(lists)["hit_rate"])
    wanted = min(len(lists) * _ENOUGH_HITS / max(hits, 1), _MOST_CELLS / len(evaluator.train.items))
    return replace(evaluator, most_users=int(wanted)) if wanted > len(lists) else evaluator
