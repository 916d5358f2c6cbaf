"""One kind of model under tuning: Optuna proposes settings, and a budget says which can be tried."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import count
from typing import Any

import numpy as np

from recsys.data.settings import Setting
from recsys.models.model import Model
from recsys.search.validation import Trial

_RANDOM_TRIALS = 6
# Few trials go furthest near the best one: within this share of each range. Every fourth may go anywhere.
_NEAR = 0.15
_WIDE_EVERY = 4
_MOST_REFUSALS = 12


class Study:
    """Tries `base`, the `half_lives` and the model's `starting_points`, then mostly near the best so far.

    Settings that are not searched stay as in `base`.
    """

    def __init__(
        self,
        base: Model,
        seed: int,
        all_equal: bool,
        half_lives: Sequence[float],
        cost: Callable[[Model], float],
    ) -> None:
        import optuna

        optuna.logging.set_verbosity(optuna.logging.WARNING)
        self.base, self.cost, self.allowance = base, cost, 0.0
        self.trials: list[Trial] = []
        self._space = {name: each for name, each in base.settings().items() if each.search}
        if all_equal:
            self._space.pop("weighted", None)
        # A model whose recency is optional has it off by default.
        optional = "half_life" in self._space and not base.settings()["half_life"].default
        aged = [base.with_settings(half_life=days) for days in half_lives if optional]
        if optional and not aged:
            del self._space["half_life"]
        points = [(aged or [base])[-1].with_settings(**point) for point in base.starting_points]
        self._starts = [base, *aged, *points]
        self.essential_cost = sum(each for each in map(cost, [base, *aged[:1]]) if each < np.inf)
        sampler = optuna.samplers.TPESampler(seed=seed, n_startup_trials=_RANDOM_TRIALS, multivariate=False)
        self._study = optuna.create_study(direction="maximize", sampler=sampler)
        self._turns = count(1)
        self._asked: dict[Model, Any] = {}

    @property
    def best(self) -> Trial | None:
        return max(
            (each for each in self.trials if each.objective > -np.inf),
            key=lambda t: t.objective,
            default=None,
        )

    def first_cost(self, most: float) -> float:
        """The cost of the first start that takes at most `most`, or 0 if none does."""
        return next((cost for cost in map(self.cost, self._starts) if cost <= most and cost < np.inf), 0.0)

    def ask(self) -> Model | None:
        """Settings that have not been tried and that the allowance covers, which is charged for them."""
        for _ in range(_MOST_REFUSALS):
            if self.allowance <= 0 or not (self._starts or self._space):
                break
            model, optuna_trial = self._proposal()
            if model not in self._asked and (cost := self.cost(model)) <= self.allowance:
                self.allowance -= cost
                self._asked[model] = optuna_trial
                return model
            if optuna_trial:
                self._study.tell(optuna_trial, -np.inf)  # so that Optuna learns to stay away
        self.allowance = 0
        return None

    def tell(self, asked: Model, trial: Trial) -> None:
        self.trials.append(trial)
        if optuna_trial := self._asked[asked]:
            self._study.tell(optuna_trial, trial.objective)

    def _proposal(self) -> tuple[Model, Any]:
        if not self._starts:
            best = self.best if next(self._turns) % _WIDE_EVERY else None
            optuna_trial = self._study.ask(self._distributions(best.model if best else None))
            return replace(
                self.base, **{name: _rounded(value) for name, value in optuna_trial.params.items()}
            ), optuna_trial
        model = self._starts.pop(0)
        values, settings = {name: getattr(model, name) for name in self._space}, model.settings()
        if not all(min(span := settings[name].search or ()) <= values[name] <= max(span) for name in values):
            return model, None
        self._study.enqueue_trial(values)
        return model, self._study.ask(self._distributions(None))

    def _distributions(self, near: Model | None) -> dict[str, Any]:
        return {name: _distribution(each, getattr(near, name, None)) for name, each in self._space.items()}


def _distribution(setting: Setting, near: float | None) -> Any:
    from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution

    assert setting.search
    if isinstance(setting.default, bool):
        return CategoricalDistribution(setting.search)
    low, high = setting.search
    log = low > 0
    if near is not None and low <= near <= high:
        stretch, step = (high / low) ** _NEAR if log else 1, 0 if log else (high - low) * _NEAR
        low, high = max(low, near / stretch - step), min(high, near * stretch + step)
    if isinstance(setting.default, int):
        return IntDistribution(round(low), round(high), log=log)
    return FloatDistribution(low, high, log=log)


def _rounded(value: Any) -> Any:
    """Two figures are as good as sixteen, and can be typed."""
    return round(float(f"{value:.2g}"), 5) if isinstance(value, float) else value
