"""Auto and tuning. The budget is counted in estimated work, never by the clock, so a seed repeats."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, TypeAlias

import pandas as pd

from recsys.compute.parallel import Signal, cancellable
from recsys.compute.workers import workers
from recsys.data.ratings import Ratings, require_ratings
from recsys.data.splitting import Split
from recsys.data.storable import storable
from recsys.errors import Cancelled, InputError
from recsys.models import MODELS, Baseline, Popularity
from recsys.models.blend import Blend
from recsys.models.model import Model, require_models
from recsys.models.two_stage.model import TwoStage
from recsys.recommending.recommender import Recommender
from recsys.search.scheduler import OnTrial, SearchScheduler
from recsys.search.validation import Trial, ValidationExperiment

Effort: TypeAlias = Literal["quick", "normal", "thorough"]

# Raise this when the search itself changes.
_VERSION = 2
EFFORTS: dict[Effort, int] = {"quick": 1, "normal": 4, "thorough": 20}


@storable("Search")
@dataclass(frozen=True)
class SearchResult:
    """Every trial in order, the winners, and what was skipped. `finished` is false after cancelling."""

    trials: tuple[Trial, ...]
    ranker: Model | None
    rater: Model | None
    finished: bool
    skipped: tuple[str, ...] = ()

    @property
    def winners(self) -> list[Model]:
        return [model for model in (self.ranker, self.rater) if model]


def trial_table(trials: Sequence[Trial]) -> pd.DataFrame:
    """A row for each trial: model, settings, and its ndcg or rmse on the validation part."""
    rows = [
        {
            "model": each.model.title,
            "settings": each.model.describe(),
            "rmse" if each.model.predicts_ratings else "ndcg": each.score,
        }
        for each in trials
    ]
    return pd.DataFrame(rows, columns=["model", "settings", "ndcg", "rmse"])


@dataclass(frozen=True, eq=False)
class AutoResult:
    """The winners, fitted on all the ratings that the search was given, and what it could not try."""

    ranker: Recommender
    rater: Recommender | None
    trials: pd.DataFrame
    skipped: tuple[str, ...]


def auto(
    ratings: Ratings,
    seed: int = 0,
    *,
    effort: Effort = "normal",
    split: Split | None = None,
    repeats: bool = False,
    executor: Any = None,
    memory: float | None = None,
    on_trial: OnTrial | None = None,
    cancel: Signal | None = None,
) -> AutoResult:
    """The best ranker and, for ratings, the best rating predictor, chosen on a validation part.

    `split` says how that part is cut. With `repeats`, items that a user had before count as hits, and the
    ranker lists them. `memory` is how many bytes a model may need. `on_trial` gets each trial and the
    share of the budget used. Setting `cancel` keeps the best so far.
    """
    found = search(**locals())
    assert found.ranker
    rater = found.rater.fit(ratings) if found.rater else None
    ranker = replace(found.ranker.fit(ratings, repeats=repeats), focus=True)
    return AutoResult(ranker, rater, trial_table(found.trials), found.skipped)


def tune(
    model: Model,
    ratings: Ratings,
    seed: int = 0,
    *,
    effort: Effort = "normal",
    split: Split | None = None,
    repeats: bool = False,
    executor: Any = None,
    memory: float | None = None,
    on_trial: OnTrial | None = None,
    cancel: Signal | None = None,
) -> Recommender:
    """The best settings for one kind of model, starting from its own. The keywords are those of `auto`."""
    found = search(**locals())
    return (found.ranker or found.rater or model).fit(ratings, repeats=repeats)


def search(
    ratings: Ratings,
    *,
    model: Model | None = None,
    effort: Effort = "normal",
    seed: int = 0,
    split: Split | None = None,
    repeats: bool = False,
    executor: Any = None,
    memory: float | None = None,
    on_trial: OnTrial | None = None,
    cancel: Signal | None = None,
) -> SearchResult:
    """The search behind `auto` or, given a `model`, behind `tune`. It fits no winner."""
    require_ratings(ratings)
    require_models([model] if model else [])
    if effort not in EFFORTS:
        raise InputError(f"effort is {effort!r}. Use one of: {', '.join(EFFORTS)}.")
    if model:
        model.check(ratings, memory)
    validation = ValidationExperiment(ratings, (split or Split(seed=seed)).for_validation(ratings), repeats)
    bases = [model] if model else list(_candidates(validation, seed))
    scheduler = SearchScheduler(validation, EFFORTS[effort], seed, memory, on_trial)
    finished = True
    try:
        with cancellable(cancel), workers(executor, validation) as mapper:
            scheduler.run(bases, mapper)
    except Cancelled:
        if not scheduler.trials:
            raise
        finished = False
    # Where the data is too small to judge anything, the plainest model stands.
    fallbacks = [model] if model else [Popularity(), Baseline()]
    plain = {each.predicts_ratings: each for each in fallbacks if each.suits(ratings)}
    ranker, rater = (
        scheduler.winner(predicts_ratings) or plain.get(predicts_ratings)
        for predicts_ratings in (False, True)
    )
    return SearchResult(tuple(scheduler.trials), ranker, rater, finished, tuple(scheduler.skipped))


def _candidates(validation: ValidationExperiment, seed: int) -> Iterator[Model]:
    for model in (kind() for kind in MODELS.values()):
        if validation.can_use(model):
            # Items that nobody has can't be judged on the past.
            yield model.with_settings(seed=seed, new_items=False)


def search_fingerprint() -> str:
    """Text that changes whenever a search could give another result for the same request."""
    kinds: list[type[Model]] = [*MODELS.values(), Blend, TwoStage]
    return repr([_VERSION, *((kind.title, kind.version) for kind in kinds)])
