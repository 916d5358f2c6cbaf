"""How a search spends its budget: an equal start for every kind of model, then the rest on the leaders."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from recsys.compute.workers import Mapper
from recsys.data.ratings import Ratings
from recsys.errors import RecsysError
from recsys.models import ALS
from recsys.models.model import Model
from recsys.search.blending import best_blend
from recsys.search.study import Study
from recsys.search.validation import Trial, Tryout

OnTrial: TypeAlias = Callable[[Trial, float], object]

# One unit of effort: this many seconds or, on large data, this many fits of ALS; and trials for a leader.
_UNIT_SECONDS, _UNIT_ALS_FITS, _UNIT_TRIALS = 6.5, 8, 10
_RATING_SHARE = 0.25
_EXPLORING_SHARE = 0.35
# A costly model still gets one trial if that takes at most this share; its winner must be fitted again.
_DEAREST_SHARE = 0.5
# A blend is slower and harder to explain, so it must win by this share of the score.
_BLEND_MARGIN = 0.001


def budget(train: Ratings, effort: int) -> float:
    """About how many seconds of one core a search may use."""
    return effort * max(_UNIT_SECONDS, _UNIT_ALS_FITS * ALS().work(train))


class Contest:
    def __init__(
        self, tryout: Tryout, effort: int, seed: int, memory: float | None, on_trial: OnTrial | None
    ) -> None:
        self.tryout, self.effort, self.seed, self.memory, self.on_trial = (
            tryout,
            effort,
            seed,
            memory,
            on_trial,
        )
        self.trials: list[Trial] = []
        self.budget, self.spent = budget(tryout.train, effort), 0.0

    def winner(self, rates: bool) -> Model | None:
        rivals = [each for each in self.trials if each.model.rates == rates and each.merit > -np.inf]
        return max(rivals, key=lambda each: each.merit).model if rivals else None

    def hold(self, bases: list[Model], mapper: Mapper) -> None:
        if not self.tryout.parts:
            return
        values = self.tryout.train.rated_values
        studies = [
            Study(base, self.seed, not len(values) or np.ptp(values) == 0, self._cost) for base in bases
        ]
        # Rankers and rating predictors are two fields, each with its own purse.
        fields = [
            field for rates in (False, True) if (field := [s for s in studies if s.base.rates == rates])
        ]
        purses = self.budget * np.array([1 - _RATING_SHARE, _RATING_SHARE] if len(fields) == 2 else [1])
        for field, purse in zip(fields, purses, strict=True):
            for study in field:
                first = study.first_cost(_DEAREST_SHARE * purse if len(studies) > 1 else np.inf)
                study.allowance = max(_EXPLORING_SHARE * purse / len(field), first)
        self._rounds(studies, mapper, width=1, most=max(4, _UNIT_TRIALS * self.effort // 5))
        leaders = []
        for field, purse in zip(fields, purses, strict=True):
            best = _ranked(field)[:2]
            spent = sum(self.tryout.cost(trial.model) for study in field for trial in study.trials)
            # What is left is shared by what a trial costs, after keeping enough to fit the winners again.
            costs = np.array([self.tryout.cost(trial.model) for _, trial in best])
            for (study, _), cost in zip(best, costs, strict=True):
                study.allowance = (purse - spent - costs.sum()) * cost / costs.sum()
                leaders.append(study)
        self._rounds(leaders, mapper, width=max(2, self.effort // 4), most=_UNIT_TRIALS * self.effort)
        for field, purse in zip(fields, purses, strict=True):
            if len(studies) > 1 and (ranked := _ranked(field)):
                self._blend(ranked, purse)

    def _cost(self, model: Model) -> float:
        try:
            model.check(self.tryout.ratings, self.memory)
        except RecsysError:
            return np.inf
        return self.tryout.cost(model)

    def _rounds(self, studies: list[Study], mapper: Mapper, width: int, most: int) -> None:
        """Trials go out in batches that do not depend on the workers, and come back in order."""
        for _ in range(0, most, width):
            batch = [(study, model) for study in studies for _ in range(width) if (model := study.ask())]
            results = mapper(Tryout.attempt, [model for _, model in batch])
            for (study, model), trial in zip(batch, results, strict=True):
                study.tell(model, trial)
                self.spent += self.tryout.cost(model)
                self._record(trial)

    def _blend(self, ranked: list[tuple[Study, Trial]], purse: float) -> None:
        """Among the best of three kinds and the leading kind's runners-up, as many as can be afforded."""
        study, leader = ranked[0]
        # Late trials lie too close to the leader to add anything.
        runners_up = sorted(study.trials[:8], key=lambda each: -each.merit)[:2]
        finalists = [
            each for each in (*(trial for _, trial in ranked[:3]), *runners_up) if each.merit > -np.inf
        ]
        models = list(dict.fromkeys(each.model for each in finalists))
        while models and (
            sum(map(self.tryout.cost, models)) > _DEAREST_SHARE * purse / 2
            or sum(model.memory(self.tryout.ratings) for model in models) > (self.memory or np.inf)
        ):
            models.pop()
        blend = best_blend(self.tryout, models) if len(models) > 1 else None
        if blend and blend.merit > leader.merit + _BLEND_MARGIN * leader.score:
            self._record(blend)

    def _record(self, trial: Trial) -> None:
        self.trials.append(trial)
        if self.on_trial:
            self.on_trial(trial, min(1.0, self.spent / self.budget))


def _ranked(studies: list[Study]) -> list[tuple[Study, Trial]]:
    return sorted(((each, best) for each in studies if (best := each.best)), key=lambda pair: -pair[1].merit)
