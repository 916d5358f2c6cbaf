"""The stored results of one data set and split, and their keys."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass

import pandas as pd

from recsys.data.lookup import Lookup
from recsys.data.ratings import Ratings
from recsys.data.splitting import Split
from recsys.errors import InputError
from recsys.evaluation.backtest import Backtest
from recsys.evaluation.experiment import Experiment, Outcome
from recsys.models.model import Model
from recsys.recommending.recommender import Recommender
from recsys.recommending.similarity import Side
from recsys.search.auto import SearchResult, search_fingerprint
from recsys.service.app_state import AppState, ratings_bytes
from recsys.service.cache import Value
from recsys.service.requests import AutoRequest, Request, SearchRequest, TrainRequest
from recsys.service.samples import SAMPLES, name_of
from recsys.storage.dataset import Dataset
from recsys.storage.results import ResultKey


class DamagedResult(InputError):
    """A stored result can't be read."""

    def __init__(self, key: ResultKey) -> None:
        super().__init__("A stored result was damaged or missing, so it is being computed again.")
        self.key = key


@dataclass(frozen=True)
class FoldsRequest:
    """A backtest of some models, by label, or their cross-validation where the split is random."""

    models: Mapping[str, Model]
    folds: int
    liked_above: float | None


@dataclass(frozen=True)
class RunStore:
    """Reads results through the memory cache. It holds no data itself, so a waiting job can keep one."""

    state: AppState
    dataset: Dataset
    split: Split
    repeats: bool = False

    @property
    def is_sample(self) -> bool:
        return self.dataset.id in SAMPLES

    @property
    def name(self) -> str:
        return name_of(self.dataset)

    @property
    def ratings(self) -> Ratings:
        if self.is_sample:
            return SAMPLES[self.dataset.id].load()
        return self.state.reading(self.dataset).ratings

    @property
    def experiment(self) -> Experiment:
        return self.cached(
            "experiment",
            lambda: Experiment(self.ratings, self.split, self.repeats),
            lambda made: ratings_bytes(made.ratings),
        )

    @property
    def backtests(self) -> bool:
        return self.experiment.rule.method != "random"

    def lookup(self, ratings: Ratings, side: Side) -> Lookup:
        """The search among the users or items of `ratings`, which may be a view with new items."""
        if side == "users":
            return self.cached(
                ("lookup", side), lambda: Lookup(ratings.users, ratings.users, ratings.user_counts)
            )
        name = "lookup", side, len(ratings.items)
        return self.cached(name, lambda: Lookup(ratings.items, ratings.item_names, ratings.item_counts))

    def cached(
        self, name: Hashable, make: Callable[[], Value], size: Callable[[Value], float] | None = None
    ) -> Value:
        """`make()`, cached in memory for this reading of the data and this split."""
        key = self.dataset.metadata.reading, self.split, self.repeats, name
        return self.state.cache.cached(
            self.dataset.id, key, make, size or (lambda _: 50 * sum(self.ratings.shape))
        )

    def key(self, request: Request) -> ResultKey:
        """The key of the result that a request writes last."""
        if isinstance(request, TrainRequest):
            return self._model_key(request.model, "outcome")
        reads_catalog = isinstance(request, AutoRequest) or request.model.reads_catalog
        return self._key(f"{request.text(complete=True)} {search_fingerprint()}", "search", reads_catalog)

    def fitted_key(self, model: Model) -> ResultKey:
        return self._model_key(model, "model")

    def folds_key(self, request: FoldsRequest) -> ResultKey:
        fingerprints = ((label, model.fingerprint()) for label, model in request.models.items())
        return self._key(
            repr([request.folds, request.liked_above, *fingerprints]),
            "backtest" if self.backtests else "folds",
            any(model.reads_catalog for model in request.models.values()),
        )

    def has(self, key: ResultKey) -> bool:
        return self.dataset.results.has(key)

    def outcome(self, model: Model) -> Outcome:
        return self._load(self.key(TrainRequest(model)), Outcome)

    def fitted(self, model: Model) -> Recommender:
        return self._load(self.fitted_key(model), Recommender)

    def search(self, request: SearchRequest) -> SearchResult:
        return self._load(self.key(request), SearchResult)

    def folds(self, request: FoldsRequest) -> pd.DataFrame | Backtest | None:
        if not self.has(key := self.folds_key(request)):
            return None
        return self._load(key, Backtest) if self.backtests else self._load(key, pd.DataFrame)

    def save(self, key: ResultKey, content: object) -> None:
        self.dataset.results.write(key, content, self.ratings)

    def discard(self, key: ResultKey) -> None:
        """Delete a result, with the others that were computed with it."""
        self.dataset.results.remove(key.digest)

    def _model_key(self, model: Model, part: str) -> ResultKey:
        return self._key(model.fingerprint(), part, model.reads_catalog)

    def _key(self, fingerprint: str, part: str, reads_catalog: bool) -> ResultKey:
        return ResultKey(self.experiment.key(fingerprint, reads_catalog), part)

    def _load(self, key: ResultKey, expected: type[Value]) -> Value:
        results = self.dataset.results
        try:
            file = results.path(key).stat()
            return self.cached(
                (key, file.st_mtime_ns),
                lambda: results.read(key, expected, self.ratings),
                lambda _: 2 * file.st_size,
            )
        except (InputError, FileNotFoundError):
            raise DamagedResult(key) from None
