"""How a search spends its budget: an equal start for every kind of model, then the rest on the leaders."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from recsys.compute.workers import Mapper
from recsys.data.ratings import Ratings
from recsys.errors import RecsysError
from recsys.models import ALS, Baseline, BuyAgain, NextItem, Popularity, SVDpp, Trending
from recsys.models.model import Model
from recsys.search.blending import best_blend
from recsys.search.second_stage import plan_second_stage
from recsys.search.study import Study
from recsys.search.validation import Trial, ValidationExperiment

OnTrial: TypeAlias = Callable[[Trial, float], object]

# One unit of effort: this many seconds or, on large data, this many fits of ALS; and trials for a leader.
_UNIT_SECONDS, _UNIT_ALS_FITS, _UNIT_TRIALS = 6.5, 8, 10
_RATING_SHARE = 0.25
_EXPLORING_SHARE = 0.35
# A costly model still gets one trial if that takes at most this share; its winner must be fitted again.
_COSTLIEST_SHARE = 0.5
# A blend is slower and harder to explain, so it must win by this share of the score.
_BLEND_MARGIN = 0.001
# These are tried at their defaults whatever the budget, so that no obvious choice beats Auto.
_ESSENTIAL = (Popularity, Trending, BuyAgain, Baseline, ALS, NextItem, SVDpp)
_ROUNDING = 1e-9
# A second stage has a budget of its own, this many times that of the single models.
_SECOND_STAGE_SHARE = 1.5


def search_budget(train: Ratings, effort: int) -> float:
    """About how many seconds of one core a search may use."""
    return effort * max(_UNIT_SECONDS, _UNIT_ALS_FITS * ALS().estimated_seconds(train))


class SearchScheduler:
    """Runs the trials of one search, and keeps them in order."""

    def __init__(
        self,
        validation: ValidationExperiment,
        effort: int,
        seed: int,
        memory: float | None,
        on_trial: OnTrial | None,
    ) -> None:
        self.validation, self.effort, self.seed = validation, effort, seed
        self.memory, self.on_trial = memory, on_trial
        self.trials: list[Trial] = []
        self.skipped: list[str] = []
        self.budget, self.spent = search_budget(validation.train, effort), 0.0
        self.expected = self.budget

    def winner(self, predicts_ratings: bool) -> Model | None:
        trials = [
            each
            for each in self.trials
            if each.model.predicts_ratings == predicts_ratings and each.objective > -np.inf
        ]
        return max(trials, key=lambda each: each.objective).model if trials else None

    def run(self, bases: list[Model], mapper: Mapper) -> None:
        if not self.validation.parts:
            return
        values = self.validation.train.rated_values
        studies = [
            Study(
                base,
                self.seed,
                not len(values) or np.ptp(values) == 0,
                self.validation.half_lives,
                self._cost,
            )
            for base in bases
        ]
        # Rankers and rating predictors compete apart, each with a budget of their own.
        rankers = [study for study in studies if not study.base.predicts_ratings]
        raters = [study for study in studies if study.base.predicts_ratings]
        groups = [candidates for candidates in (rankers, raters) if candidates]
        in_two_stages = len(studies) > 1 and self.validation.rule.method != "random"
        self.expected += in_two_stages * _SECOND_STAGE_SHARE * self.budget
        budgets = self.budget * np.array([1 - _RATING_SHARE, _RATING_SHARE] if len(groups) == 2 else [1])
        for candidates, budget in zip(groups, budgets, strict=True):
            for study in candidates:
                first = study.first_cost(_COSTLIEST_SHARE * budget if len(studies) > 1 else np.inf)
                study.allowance = max(_EXPLORING_SHARE * budget / len(candidates), first)
                if isinstance(study.base, _ESSENTIAL):
                    study.allowance = max(study.allowance, _ROUNDING + study.essential_cost)
        self._rounds(studies, mapper, width=1, most=max(4, _UNIT_TRIALS * self.effort // 5))
        self.skipped += [self._why_skipped(study.base) for study in studies if not study.trials]
        leaders = []
        for candidates, budget in zip(groups, budgets, strict=True):
            best = _ranked(candidates)[:2]
            spent = sum(self.validation.cost(trial.model) for study in candidates for trial in study.trials)
            # What is left is shared by what a trial costs, after keeping enough to fit the winners again.
            costs = np.array([self.validation.cost(trial.model) for _, trial in best])
            for (study, _), cost in zip(best, costs, strict=True):
                study.allowance = (budget - spent - costs.sum()) * cost / costs.sum()
                leaders.append(study)
        self._rounds(leaders, mapper, width=max(2, self.effort // 4), most=_UNIT_TRIALS * self.effort)
        for candidates, budget in zip(groups, budgets, strict=True):
            if len(studies) == 1 or not (ranked := _ranked(candidates)):
                continue
            # A blend's weights fit the one validation window, so it would beat a second stage unfairly.
            if not (in_two_stages and candidates is rankers and self._second_stage(ranked, mapper)):
                self._blend(ranked, budget)

    def _why_skipped(self, model: Model) -> str:
        if self._cost(model) == np.inf:
            needed = model.estimated_bytes(self.validation.ratings)
            return f"{model.title} would need about {needed / 1e6:,.0f} MB of memory."
        return f"{model.title} would take too long at this effort."

    def _second_stage(self, ranked: list[tuple[Study, Trial]], mapper: Mapper) -> bool:
        """Try a two-stage model, and return whether that was possible."""
        trials, budget = [trial for _, trial in ranked], _SECOND_STAGE_SHARE * self.budget
        planned = plan_second_stage(self.validation, trials, budget, self.memory, self.seed)
        if not planned:
            self.skipped.append("The second stage would need too much time or memory at this effort.")
            return False
        (trial,) = mapper(ValidationExperiment.run_trial, [planned])
        self.spent = self.expected
        if trial.objective > -np.inf:
            self._record(trial)
        else:
            self.skipped.append("The second stage found too few hits in earlier windows to learn from.")
        return trial.objective > -np.inf

    def _cost(self, model: Model) -> float:
        try:
            model.check(self.validation.ratings, self.memory)
        except RecsysError:
            return np.inf
        return self.validation.cost(model)

    def _rounds(self, studies: list[Study], mapper: Mapper, width: int, most: int) -> None:
        """Trials go out in batches that do not depend on the workers, and come back in order."""
        for _ in range(0, most, width):
            batch = [(study, model) for study in studies for _ in range(width) if (model := study.ask())]
            results = mapper(ValidationExperiment.run_trial, [model for _, model in batch])
            for (study, model), trial in zip(batch, results, strict=True):
                study.tell(model, trial)
                self.spent += self.validation.cost(model)
                self._record(trial)

    def _blend(self, ranked: list[tuple[Study, Trial]], budget: float) -> None:
        """Try a blend of the best of three kinds and the leading kind's runners-up, as the budget allows."""
        study, leader = ranked[0]
        # Late trials lie too close to the leader to add anything.
        runners_up = sorted(study.trials[:8], key=lambda each: -each.objective)[:2]
        finalists = [
            each for each in (*(trial for _, trial in ranked[:3]), *runners_up) if each.objective > -np.inf
        ]
        models = list(dict.fromkeys(each.model for each in finalists))
        while models and (
            sum(map(self.validation.cost, models)) > _COSTLIEST_SHARE * budget / 2
            or sum(model.estimated_bytes(self.validation.ratings) for model in models)
            > (self.memory or np.inf)
        ):
            models.pop()
        blend = best_blend(self.validation, models) if len(models) > 1 else None
        if blend and blend.objective > leader.objective + _BLEND_MARGIN * leader.score:
            self._record(blend)

    def _record(self, trial: Trial) -> None:
        self.trials.append(trial)
        if self.on_trial:
            self.on_trial(trial, min(1.0, self.spent / self.expected))


def _ranked(studies: list[Study]) -> list[tuple[Study, Trial]]:
    return sorted(
        ((each, best) for each in studies if (best := each.best)), key=lambda pair: -pair[1].objective
    )
