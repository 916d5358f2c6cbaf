"""Auto and tuning. The budget is counted in estimated work, never by the clock, so a seed repeats."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, TypeAlias

import pandas as pd

from recsys.compute.parallel import Signal, cancellable
from recsys.compute.workers import workers
from recsys.data.ratings import Ratings
from recsys.data.splitting import Split
from recsys.data.storable import storable
from recsys.errors import Cancelled, InputError
from recsys.models import MODELS, Baseline, Popularity
from recsys.models.model import Model
from recsys.recommending.recommender import Recommender
from recsys.search.scheduler import Contest, OnTrial
from recsys.search.validation import Trial, Tryout

Effort: TypeAlias = Literal["quick", "normal", "thorough"]

EFFORTS: dict[Effort, int] = {"quick": 1, "normal": 4, "thorough": 20}


@storable("Search")
@dataclass(frozen=True)
class Search:
    """Every trial in order, and the winners. `finished` is false after cancelling."""

    trials: tuple[Trial, ...]
    ranker: Model | None
    rater: Model | None
    finished: bool


def trial_table(trials: Sequence[Trial]) -> pd.DataFrame:
    """A row for each trial: model, settings, and its ndcg or rmse on the validation part."""
    rows = [
        {
            "model": each.model.title,
            "settings": each.model.describe(),
            "rmse" if each.model.rates else "ndcg": each.score,
        }
        for each in trials
    ]
    return pd.DataFrame(rows, columns=["model", "settings", "ndcg", "rmse"])


@dataclass(frozen=True, eq=False)
class Best:
    """The winners, fitted on all the ratings that the search was given."""

    ranker: Recommender
    rater: Recommender | None
    trials: pd.DataFrame


def auto(ratings: Ratings, seed: int = 0, **options: Any) -> Best:
    """The best ranker and, for ratings, the best rating predictor. The options are those of `search`."""
    found = search(ratings, seed=seed, **options)
    assert found.ranker
    rater = found.rater.fit(ratings) if found.rater else None
    return Best(found.ranker.fit(ratings), rater, trial_table(found.trials))


def tune(model: Model, ratings: Ratings, seed: int = 0, **options: Any) -> Recommender:
    """The same search within one kind of model, starting from its settings."""
    found = search(ratings, only=model, seed=seed, **options)
    return (found.ranker or found.rater or model).fit(ratings)


def search(
    ratings: Ratings,
    *,
    only: Model | None = None,
    effort: Effort = "normal",
    seed: int = 0,
    split: Split | None = None,
    executor: Any = None,
    memory: float | None = None,
    on_trial: OnTrial | None = None,
    cancel: Signal | None = None,
) -> Search:
    """Try models on a validation part that is cut from `ratings` the way that `split` cuts.

    `on_trial` gets each trial and the share of the budget used. Setting `cancel` keeps the best so far.
    """
    if not isinstance(ratings, Ratings):
        raise InputError("Auto takes Ratings. Pass your file or DataFrame to recsys.read_ratings first.")
    if effort not in EFFORTS:
        raise InputError(f"effort is {effort!r}. Use one of: {', '.join(EFFORTS)}.")
    if only:
        only.check(ratings, memory)
    tryout = Tryout(ratings, (split or Split(seed=seed)).for_validation())
    bases = [only] if only else [_seeded(kind(), seed) for kind in MODELS.values() if kind().suits(ratings)]
    contest = Contest(tryout, EFFORTS[effort], seed, memory, on_trial)
    finished = True
    try:
        with cancellable(cancel), workers(executor, tryout) as mapper:
            contest.hold(bases, mapper)
    except Cancelled:
        if not contest.trials:
            raise
        finished = False
    # Where the data is too small to judge anything, the plainest model stands.
    fallbacks = [only] if only else [Popularity(), Baseline()]
    plain = {model.rates: model for model in fallbacks if model.suits(ratings)}
    ranker, rater = (contest.winner(rates) or plain.get(rates) for rates in (False, True))
    return Search(tuple(contest.trials), ranker, rater, finished)


def _seeded(model: Model, seed: int) -> Model:
    return replace(model, **{"seed": seed}) if "seed" in model.settings() else model
