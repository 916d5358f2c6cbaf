"""The two-stage model that a search can afford."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from recsys.models import BuyAgain, Content, NextItem, Popularity, Trending
from recsys.models.model import Model
from recsys.models.two_stage.model import TwoStage
from recsys.search.validation import Trial, ValidationExperiment

_FEWEST_MEMBERS, _ENOUGH_MEMBERS, _MOST_MEMBERS = 3, 4, 9
_WEAKEST_SHARE = 0.4
_WINDOWS = (6, 4, 2)


def plan_second_stage(
    validation: ValidationExperiment, ranked: list[Trial], budget: float, memory: float | None, seed: int
) -> TwoStage | None:
    """As many of the `ranked` trials' models as the budget allows, on as many windows as leave room."""
    rule = validation.rule
    split = replace(rule, method="forward", date="") if rule.date else rule
    useful = list(_members(ranked, not rule.date, validation.ratings.has_times))
    for windows in _WINDOWS:
        members: list[Model] = []
        for model in useful:
            larger = TwoStage(members=(*members, model), windows=windows)
            fits = larger.estimated_bytes(validation.ratings) <= (memory or np.inf)
            if fits and larger.estimated_seconds(validation.train) <= budget and len(members) < _MOST_MEMBERS:
                members.append(model)
        if len(members) >= _ENOUGH_MEMBERS:
            break
    if not members or len(members) < min(_FEWEST_MEMBERS, len(useful)):
        return None
    return TwoStage(members=tuple(members), split=split, windows=windows, seed=seed)


def _members(ranked: list[Trial], is_sequence: bool, has_times: bool) -> Iterator[Model]:
    """The models worth proposing candidates, the most useful first."""
    # Weak alone or not, these propose what no other model does.
    distinct = (Trending, BuyAgain, Content)
    for trial in sorted(ranked, key=lambda trial: not isinstance(trial.model, distinct)):
        model = trial.model
        is_strong = trial.score >= _WEAKEST_SHARE * ranked[0].score and not isinstance(model, Popularity)
        if is_strong or isinstance(model, distinct):
            yield model
        # In a sequence, the very last item and the whole history each tell something of their own.
        if is_sequence and is_strong and isinstance(model, NextItem):
            yield replace(model, reach=model.reach / 3, memory=0.3, backwards=0.1)
            yield replace(model, reach=10.0, memory=20.0, backwards=1.0)
        if is_sequence and isinstance(model, Content) and not has_times:
            yield replace(model, half_life=0.3)
