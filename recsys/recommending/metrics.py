"""Rating error and ranking quality on held-out data."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from recsys.compute.arrays import Array, is_stored
from recsys.compute.top_n import NOTHING
from recsys.data.ratings import Ratings, require_ratings
from recsys.data.storable import storable
from recsys.errors import InputError
from recsys.recommending.ranking import TopNRanker, item_offsets, predict_known
from recsys.recommending.recommender import Recommender, checked_length
from recsys.recommending.scorer import Scorer, UserBatch

ANY_RATING = -np.inf


@storable("Answers", ratings="predicted")
@dataclass(frozen=True, eq=False)
class Predictions:
    """A model's output: a list for each of `Evaluator.users`, and a rating for each held-out row."""

    lists: Array
    ratings: Array | None


@dataclass(frozen=True, eq=False)
class Evaluator:
    """Scores any number of models that were fitted on `train` against `test`.

    A hit is a held-out item rated above `liked_above`: by default the training mean. Without
    `repeats` it must be new to the user: not in `train`, nor among the `validated` cells. Lists are judged
    for users with training rows and something to hit; with `most_users`, for a fixed sample of them.
    """

    train: Ratings
    test: Ratings
    liked_above: float | None = None
    n: int = 10
    most_users: int | None = None
    repeats: bool = False
    validated: csr_array | None = None

    @cached_property
    def codes(self) -> tuple[Array, Array]:
        return self.test.codes_in(self.train)

    @cached_property
    def cells(self) -> csr_array:
        """The held-out pairs whose user and item were both trained on."""
        users, items = self.codes
        warm = (users >= 0) & (items >= 0)
        return csr_array((np.ones(warm.sum(), dtype=bool), (users[warm], items[warm])), self.train.shape)

    @cached_property
    def users(self) -> Array:
        """Training codes of those who get a list."""
        users = self.codes[0]
        present = np.flatnonzero(np.bincount(users[users >= 0], minlength=1))
        if self.most_users and len(present) > self.most_users:
            return np.sort(np.random.default_rng(0).choice(present, self.most_users, replace=False))
        return present

    @property
    def is_sampled(self) -> bool:
        return len(self.users) == self.most_users

    @property
    def threshold(self) -> float:
        if self.train.kind == "interactions":
            return ANY_RATING
        if self.liked_above is not None:
            return self.liked_above
        return self.train.mean if (self.train.rated_values > self.train.mean).any() else ANY_RATING

    @property
    def seen(self) -> tuple[csr_array, ...]:
        """The cells that are neither listed nor hits."""
        had = () if self.repeats else (self.train.matrix, self.validated)
        return tuple(each for each in (*had, *self.train.refused) if each is not None)

    @cached_property
    def activity(self) -> tuple[int, int, int]:
        """The held-out events, less returns and guests': all, those of new users, and those of new items."""
        log = self.test.log
        users, items = (
            (known.get_indexer(ids.labels) < 0)[ids.codes[log.positive & ~log.users.absent]]
            for ids, known in ((log.users, self.train.users), (log.items, self.train.log.pairs.items.labels))
        )
        return len(users), int(users.sum()), int(items.sum())

    def lists(self, scorer: Scorer, fitted_on: Ratings | None = None) -> Array:
        """`fitted_on` is the view of the training data that the scorer has, if that adds new items."""
        train = fitted_on or self.train
        return TopNRanker(scorer, item_offsets(scorer, train), self.seen).top(
            UserBatch(train, self.users), self.n
        )[0]

    def predicted_ratings(self, scorer: Scorer) -> Array:
        return predict_known(scorer, self.train, *self.codes)

    def predict(self, fitted: Recommender) -> Predictions:
        predicted = (
            self.predicted_ratings(fitted.scorer).astype(np.float32) if fitted.predicts_ratings else None
        )
        return Predictions(self.lists(fitted.scorer, fitted.ratings), predicted)

    def rmse(self, predicted: Array) -> float:
        return _mean(np.square(predicted - self.test.values)) ** 0.5

    def ndcg(self, lists: Array) -> float:
        return _mean(self.list_quality(lists)["ndcg"])

    def list_quality(self, lists: Array) -> dict[str, Array]:
        """The list metrics for each of `users`: NaN for those with nothing to hit."""
        relevant, hits = self.possible_hits, self.is_hit(self.users[:, None], lists)
        discounts = 1 / np.log2(np.arange(self.n) + 2)
        judged = np.where(relevant > 0, 1.0, np.nan)
        ideal = np.cumsum(discounts)[np.clip(relevant, 1, self.n) - 1]
        return {
            "precision": judged * hits.sum(axis=1) / self.n,
            "recall": judged * hits.sum(axis=1) / np.maximum(relevant, 1),
            "hit_rate": judged * hits.any(axis=1),
            "ndcg": judged * (hits @ discounts[: lists.shape[1]]) / ideal,
        }

    def is_hit(self, users: Array, items: Array) -> Array:
        return is_stored(self._hits[1], users, items)

    @property
    def possible_hits(self) -> Array:
        """How many items each of `users` could hit, cold ones included."""
        return self._hits[0][self.users]

    @cached_property
    def _hits(self) -> tuple[Array, csr_array]:
        """Each user's number of hits, and the cells of those that some model could list."""
        listable = self.train.with_new_items
        users, items = self.test.codes_in(listable)
        liked = users >= 0
        if self.threshold != ANY_RATING:
            liked &= self.test.values > self.threshold
        for seen in self.seen:
            liked &= ~is_stored(seen, users, np.where(items < seen.shape[1], items, -1))
        counts, known = np.bincount(users[liked], minlength=len(self.train.users)), liked & (items >= 0)
        return counts, csr_array(
            (np.ones(known.sum(), dtype=bool), (users[known], items[known])), listable.shape
        )


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation(Mapping[str, float]):
    """Metrics by name. `rmse` and `mae` are there for models that predict ratings."""

    evaluator: Evaluator
    predictions: Predictions

    def __getitem__(self, name: str) -> float:
        return self._metrics[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._metrics)

    def __len__(self) -> int:
        return len(self._metrics)

    def __repr__(self) -> str:
        return repr({name: round(value, 4) for name, value in self.items()})

    @cached_property
    def per_user(self) -> pd.DataFrame:
        """For each test user: training rows, list quality, and sums of rating errors."""
        train, test = self.evaluator.train, self.evaluator.test
        in_train = train.users.get_indexer(test.users)
        frame = pd.DataFrame(
            self.evaluator.list_quality(self.predictions.lists), self.evaluator.users
        ).reindex(in_train)
        frame = frame.set_axis(test.users).assign(history=np.append(train.user_counts, 0)[in_train])
        if self.predictions.ratings is not None:
            errors = self.predictions.ratings - test.values
            sums = {"rated": ~np.isnan(errors), "squared_error": errors**2, "absolute_error": abs(errors)}
            for name, terms in sums.items():
                frame[name] = np.bincount(test.user_codes, np.nan_to_num(terms), len(frame))
        return frame

    @cached_property
    def _metrics(self) -> dict[str, float]:
        evaluator, lists = self.evaluator, self.predictions.lists
        metrics = {}
        if (predicted := self.predictions.ratings) is not None:
            metrics = {
                "rmse": evaluator.rmse(predicted),
                "mae": _mean(abs(predicted - evaluator.test.values)),
            }
        metrics |= {name: _mean(values) for name, values in evaluator.list_quality(lists).items()}
        listed, counts = lists[lists != NOTHING], evaluator.train.with_new_items.item_counts
        times_listed = np.bincount(listed, minlength=len(counts)).astype(float)
        # Two lists share an item once for each pair of lists that hold it.
        in_common, possible = float(times_listed @ (times_listed - 1)), (len(lists) - 1) * len(listed)
        users, items = evaluator.codes
        return metrics | {
            "coverage": float((times_listed > 0)[counts > 0].mean()),
            "popularity": _mean(np.log1p(counts[listed])),
            "personalization": 1 - in_common / possible if possible else np.nan,
            "users": int(self.per_user["ndcg"].notna().sum()),
            "cold_users": len(np.unique(evaluator.test.user_codes[users < 0])),
            "cold_items": len(np.unique(evaluator.test.item_codes[(items < 0) | (counts[items] == 0)])),
        }


def evaluate(
    fitted: Recommender,
    test: Ratings,
    n: int = 10,
    liked_above: float | None = None,
    most_users: int | None = None,
    *,
    repeats: bool = False,
) -> Evaluation:
    """Score a model on held-out rows, ranking the whole catalogue. docs/evaluation.md defines the metrics.

    With `repeats`, items that a user already had are listed too, and count as hits.
    """
    if not isinstance(fitted, Recommender):
        raise InputError("evaluate takes a fitted model. Pass it the result of model.fit(train).")
    require_ratings(test)
    evaluator = Evaluator(fitted.ratings, test, liked_above, checked_length(n), most_users, repeats)
    # Validation items count as had, unless they are what is being asked about.
    if fitted.held_out is not None and (evaluator.cells > fitted.held_out).nnz:
        evaluator = replace(evaluator, validated=fitted.held_out)
    return Evaluation(evaluator, evaluator.predict(fitted))


def _mean(values: Array) -> float:
    known = values[~np.isnan(values)]
    return float(known.mean()) if len(known) else np.nan
