"""The two-stage model that a search can afford."""

from dataclasses import replace

import numpy as np

from recsys.models import BuyAgain, Popularity, Trending
from recsys.models.model import Model
from recsys.models.two_stage.model import TwoStage
from recsys.search.validation import ValidationExperiment

_FEWEST_MEMBERS, _ENOUGH_MEMBERS, _MOST_MEMBERS = 3, 4, 8
_WINDOWS = (6, 4, 2)


def plan_second_stage(
    validation: ValidationExperiment, models: list[Model], budget: float, memory: float | None, seed: int
) -> TwoStage | None:
    """As many of `models` as the budget allows, in order, on as many windows as leave room for enough."""
    rule = validation.rule
    split = replace(rule, method="forward", date="") if rule.date else rule
    useful = [model for model in dict.fromkeys(models) if not isinstance(model, Popularity)]
    # These cost next to nothing, and propose what no other model does.
    useful.sort(key=lambda model: not isinstance(model, Trending | BuyAgain))
    for windows in _WINDOWS:
        members: list[Model] = []
        for model in useful:
            larger = TwoStage(members=(*members, model), windows=windows)
            fits = larger.estimated_bytes(validation.ratings) <= (memory or np.inf)
            if fits and larger.estimated_seconds(validation.train) <= budget and len(members) < _MOST_MEMBERS:
                members.append(model)
        if len(members) >= _ENOUGH_MEMBERS:
            break
    if len(members) < _FEWEST_MEMBERS:
        return None
    return TwoStage(members=tuple(members), split=split, windows=windows, seed=seed)
