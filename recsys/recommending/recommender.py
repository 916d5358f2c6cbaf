"""A trained model's lists, predictions and explanations, in the data's own ids."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Integral
from typing import IO, Any, Literal

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from recsys.compute.arrays import Array
from recsys.compute.top_n import NOTHING
from recsys.data.ids import as_ids, codes_of
from recsys.data.preference import disliked
from recsys.data.ratings import Ratings
from recsys.data.settings import Settings
from recsys.data.storable import storable
from recsys.data.timeline import Timeline
from recsys.errors import InputError
from recsys.recommending.counts import CountScorer
from recsys.recommending.focus import FocusedScorer
from recsys.recommending.ranking import predict_known
from recsys.recommending.reasons import Explainer, reason_ids
from recsys.recommending.rules import Order, Rules
from recsys.recommending.scorer import BASES, Biases, Newcomer, Scorer, UserBatch
from recsys.recommending.similarity import EmbeddingSpace
from recsys.storage import archive

Tastes = Mapping[Any, float | None] | Iterable[Any]
NEWCOMER = "new"


@storable("Recommender")
@dataclass(frozen=True, eq=False, repr=False)
class Recommender:
    """What `Model.fit` returns. `held_out` marks the validation items, which lists leave out too.

    `repeats` says whether it was fitted to list items that a user has, which is then its lists' default.
    `focus` is the default of `recommend_for`.
    """

    model: Settings
    ratings: Ratings
    scorer: Scorer
    history: pd.DataFrame
    held_out: csr_array | None = None
    repeats: bool = False
    focus: bool = False

    def __post_init__(self) -> None:
        self.scorer.check(self.ratings.shape)

    def __repr__(self) -> str:
        return f"<{self.model.code()} fitted on {repr(self.ratings)[1:]}"

    @property
    def predicts_ratings(self) -> bool:
        return self.scorer.rating_biases() is not None

    @cached_property
    def space(self) -> EmbeddingSpace:
        return EmbeddingSpace(self.scorer, self.ratings)

    @cached_property
    def explainer(self) -> Explainer:
        return Explainer(self.space)

    @property
    def signals(self) -> pd.Series | None:
        """For a two-stage model, each signal's share of what the trees gained."""
        return self.scorer.signal_shares()

    def predict(self, users: Any, items: Any, unknown: Literal["error", "baseline"] = "error") -> Array:
        """The rating of each (user, item) pair, in the file's units and within its scale."""
        self._biases()
        if unknown not in ("error", "baseline"):
            raise InputError(f"unknown is {unknown!r}. Use 'error' or 'baseline'.")
        return predict_known(self.scorer, self.ratings, *self._pairs(users, items, unknown == "baseline"))

    def breakdown(self, users: Any, items: Any) -> pd.DataFrame:
        """Each predicted rating as average + user + item + taste, with its ± where the model has one."""
        biases, (user, item) = self._biases(), self._pairs(users, items)
        predicted = predict_known(self.scorer, self.ratings, user, item)
        parts = {"average": biases.mean, "user": biases.users[user], "item": biases.items[item]}
        taste = predicted - biases.estimate(user, item)
        frame = pd.DataFrame({**parts, "taste": taste, "predicted": predicted})
        spread = self.scorer.uncertainty(user, item)
        return frame if spread is None else frame.assign(plus_minus=spread)

    def completed(self) -> pd.DataFrame:
        """Users × items, with the given ratings kept and the others predicted. For small data."""
        if np.prod(self.ratings.shape) > 10_000_000:
            raise InputError("The completed matrix would have over 10 million cells. Use predict instead.")
        self._biases()
        users, items = np.indices(self.ratings.shape).reshape(2, -1)
        table = predict_known(self.scorer, self.ratings, users, items).reshape(self.ratings.shape)
        given = ~np.isnan(self.ratings.values)
        table[self.ratings.user_codes[given], self.ratings.item_codes[given]] = self.ratings.values[given]
        return pd.DataFrame(table, self.ratings.users, self.ratings.items)

    def recommend(
        self,
        users: Any = None,
        n: int = 10,
        *,
        reasons: int = 0,
        categories: Collection[str] | None = None,
        allow: Collection[Any] | None = None,
        block: Collection[Any] | None = None,
        repeats: bool | None = None,
        niche: float = 0.0,
        order: Order = "default",
    ) -> pd.DataFrame:
        """The top n for each user, or for everyone: user, rank, item, score. See `Rules` for the rest.

        `reasons=3` adds `because` (up to three of the user's own items) and `basis`. Where a list is
        short, `.attrs["note"]` says why.
        """
        rules = Rules(
            categories=categories, allow=allow, block=block, repeats=repeats, niche=niche, order=order
        )
        return self.lists(users, n, reasons, rules)

    def lists(self, users: Any, n: int, reasons: int, rules: Rules) -> pd.DataFrame:
        """`recommend`, with its rules in one object."""
        everyone = np.arange(len(self.ratings.users), dtype=np.int32)
        codes = everyone if users is None else codes_of(users, self.ratings.users, "user")
        seen = (self.ratings.matrix,) if self.held_out is None else (self.ratings.matrix, self.held_out)
        batch = UserBatch(self.ratings, codes)
        return self._top_n(self.explainer, batch, self.ratings.users, seen, n, reasons, rules)

    def recommend_for(
        self,
        tastes: Tastes,
        n: int = 10,
        *,
        reasons: int = 0,
        focus: bool | None = None,
        categories: Collection[str] | None = None,
        allow: Collection[Any] | None = None,
        block: Collection[Any] | None = None,
        repeats: bool | None = None,
        niche: float = 0.0,
        order: Order = "default",
    ) -> pd.DataFrame:
        """A list for someone new, from {item: value} or from items alone, which count as liked.

        Give the items in the order in which they came. With `focus`, the model chooses only among items
        that are close to them, however popular others are. With nothing to go on the list holds popular
        items, and `.attrs["popular"]` is true.
        """
        rules = Rules(
            categories=categories, allow=allow, block=block, repeats=repeats, niche=niche, order=order
        )
        batch = self._newcomer(tastes)
        values, (low, high) = batch.history.data, self.ratings.scale
        only_dislikes = self.ratings.kind == "ratings" and bool((values < (low + high) / 2).all())
        popular = not len(values) or (only_dislikes and not self.scorer.ranks_by_rating())
        explainer = self.explainer
        if popular:
            explainer = Explainer(EmbeddingSpace(CountScorer(self.ratings.item_counts), self.ratings))
            rules = replace(rules, order="default")
        elif (self.focus if focus is None else focus) and not only_dislikes:
            explainer = self._focused
        frame = self._top_n(explainer, batch, pd.Index([NEWCOMER]), (batch.history,), n, reasons, rules)
        frame.attrs["popular"] = popular
        return frame

    def predict_for(self, tastes: Tastes, items: Any) -> Array:
        """Someone new's predicted ratings of `items`."""
        self._biases()
        codes = codes_of(items, self.ratings.items, "item")
        predicted = self.scorer.predict(self._newcomer(tastes), np.zeros_like(codes), codes)
        return predicted.astype(float).clip(*self.ratings.scale)

    def similar(self, item: Any, n: int = 10) -> pd.DataFrame:
        """The nearest items: item, similarity and, from a model that lists items nobody has yet, new."""
        (code,) = codes_of([item], self.ratings.items, "item")
        codes, similarities = self.space.nearest("items", code, checked_length(n))
        frame = pd.DataFrame({"item": self.ratings.items[codes], "similarity": similarities})
        return (
            frame
            if self.ratings.new_items is None
            else frame.assign(new=self.ratings.item_counts[codes] == 0)
        )

    def similar_users(self, user: Any, n: int = 10) -> pd.DataFrame:
        """The nearest users: user, similarity."""
        (code,) = codes_of([user], self.ratings.users, "user")
        codes, similarities = self.space.nearest("users", code, checked_length(n))
        return pd.DataFrame({"user": self.ratings.users[codes], "similarity": similarities})

    def explain(self, user: Any, item: Any, n: int | None = 5) -> pd.DataFrame:
        """The user's own items that count most towards `item`: item, value, weight, basis.

        The basis is "contribution" where weights are exact shares of the score, else "similarity".
        A disliked item is never a reason. `n=None` gives the account of the whole history instead, which
        adds up to the score, with a column that marks the disliked.
        """
        users, items = self._pairs([user], [item])
        batch = UserBatch(self.ratings, users)
        if n is None:
            found = self.explainer.account(batch, items[None])
        else:
            found = self.explainer.reasons(batch, items[None], min(checked_length(n), batch.history.nnz))
        filled = found.cells != NOTHING
        cells = found.cells[filled]
        own = {"item": self.ratings.items[batch.history.indices[cells]], "value": batch.history.data[cells]}
        frame = pd.DataFrame({**own, "weight": found.weights[filled], "basis": BASES[found.bases.item()]})
        return frame.assign(disliked=disliked(own["value"], self.ratings)) if n is None else frame

    def save(self, path: archive.PathLike | IO[bytes]) -> None:
        """One file with the model, its settings and its training data. `recsys.load` opens it."""
        archive.write(path, self)

    @cached_property
    def _focused(self) -> Explainer:
        return Explainer(EmbeddingSpace(FocusedScorer(self.explainer), self.ratings))

    def _biases(self) -> Biases:
        if (biases := self.scorer.rating_biases()) is None:
            raise InputError(
                f"This {self.model.title} model ranks items and does not predict ratings. Use recommend, or "
                "fit a rating model such as SVDpp on data with ratings."
            )
        return biases

    def _pairs(self, users: Any, items: Any, allow_unknown: bool = False) -> tuple[Array, Array]:
        user = codes_of(users, self.ratings.users, "user", allow_unknown)
        item = codes_of(items, self.ratings.items, "item", allow_unknown)
        if len(user) != len(item) and 1 not in (len(user), len(item)):
            raise InputError(f"There are {len(user):,} users and {len(item):,} items. Pass them in pairs.")
        user, item = np.broadcast_arrays(user, item)
        return user.copy(), item.copy()

    def _newcomer(self, tastes: Tastes) -> UserBatch:
        has_ratings, (low, high) = self.ratings.kind == "ratings", self.ratings.scale
        liked = high if has_ratings else 1.0
        if not isinstance(tastes, Mapping | pd.Series):
            tastes = dict.fromkeys(as_ids(tastes).drop_duplicates(keep="last"))
        codes = codes_of(list(tastes.keys()), self.ratings.items, "item")
        given = pd.Series([liked if value is None else value for _, value in tastes.items()], dtype=object)
        values = pd.to_numeric(given, errors="coerce").to_numpy(float)
        valid = (low <= values) & (values <= high) if has_ratings else (values > 0) & np.isfinite(values)
        if (wrong := ~valid & given.notna().to_numpy()).any():
            wanted = f"a rating from {low:g} to {high:g}" if has_ratings else "a count above 0"
            raise InputError(f"The value for item “{self.ratings.items[codes[wrong][0]]}” must be {wanted}.")
        values, count = values.astype(np.float32), len(self.ratings.items)
        distinct, first = np.unique(codes, return_index=True)
        matrix = csr_array((values[first], distinct, np.array([0, len(first)], dtype=np.int32)), (1, count))
        # The items are taken to have come just now, in the order given.
        steps = np.arange(len(codes), dtype=np.int32)[::-1]
        ages = np.zeros_like(values) if self.ratings.has_times else steps.astype(np.float32)
        timeline = Timeline(np.array([0, len(codes)]), codes, values, ages, steps, count)
        return UserBatch(Newcomer(matrix, timeline), np.zeros(1, np.int32))

    def _top_n(
        self,
        explainer: Explainer,
        batch: UserBatch,
        ids: pd.Index,
        seen: tuple[csr_array, ...],
        n: int,
        reasons: int,
        rules: Rules,
    ) -> pd.DataFrame:
        scorer = explainer.space.scorer
        if rules.repeats is None:
            rules = replace(rules, repeats=self.repeats)
        if rules.order == "rating" and not scorer.ranks_by_rating():
            raise InputError(
                f"{self.model.title} can't order by predicted rating. Use a model such as SVDpp."
            )
        refused = self.ratings.refused if batch.known else ()
        items, scores = rules.ranker(scorer, self.ratings, seen, refused).top(batch, checked_length(n))
        filled = items != NOTHING
        row, place = np.nonzero(filled)
        listed = {"user": ids.take(batch.rows[row]), "rank": place + 1}
        listed |= {"item": self.ratings.items.take(items[filled]), "score": scores[filled]}
        frame = pd.DataFrame(listed, copy=False)
        if reasons:
            cited, bases = reason_ids(explainer, batch, items, reasons)
            frame = frame.assign(because=cited[filled.ravel()], basis=BASES.take(bases[filled.ravel()]))
        if note := rules.shortfall(self.ratings, n, filled.sum(axis=1)):
            frame.attrs["note"] = note
        return frame


def checked_length(n: int) -> int:
    if not isinstance(n, Integral) or n < 1:
        raise InputError(f"n is {n!r}. Ask for a whole number of items, 1 or more.")
    return int(n)


def load(path: archive.PathLike) -> Recommender:
    """Open a file that `Recommender.save` wrote."""
    return archive.read(path, Recommender)
