"""A trained model's lists, predictions and explanations, in the data's own ids."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from numbers import Integral, Number
from typing import IO, Any, Literal, TypeAlias

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from recsys.compute.arrays import Array, rows_of
from recsys.compute.top_n import NOTHING
from recsys.data.ids import as_ids, codes_of
from recsys.data.preference import disliked
from recsys.data.ratings import Ratings, require_ratings
from recsys.data.settings import Settings
from recsys.data.storable import require_shapes, storable
from recsys.errors import InputError, names_its_keywords
from recsys.recommending.counts import CountScorer, trending
from recsys.recommending.focus import FocusedScorer
from recsys.recommending.item_lists import Relation, filled, item_lists
from recsys.recommending.lists import Lists, quick_frame, texts_at
from recsys.recommending.newcomer import Tastes, newcomer_batch, read_tastes
from recsys.recommending.ranking import item_offsets, predict_known
from recsys.recommending.reasons import Explainer, reason_items
from recsys.recommending.rules import Order, Rules
from recsys.recommending.scorer import BASES, Biases, Scorer, UserBatch
from recsys.recommending.similarity import EmbeddingSpace
from recsys.recommending.together import Baskets
from recsys.storage import archive

Unknown: TypeAlias = Literal["error", "trending"]
NEWCOMER = "new"
_MOST_REASONS = 1000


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
        require_shapes((self.held_out, self.ratings.shape))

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

    @cached_property
    def baskets(self) -> Baskets:
        return Baskets(self.ratings)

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

    @names_its_keywords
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
        unknown: Unknown = "error",
    ) -> pd.DataFrame:
        """The top n for each user, or for everyone: user, rank, item, score. See `Rules` for the rest.

        `reasons=3` adds `because` (up to three of the user's own items) and `basis`. Where a list is
        short, `.attrs["note"]` says why. With `unknown="trending"`, a user who is not in the data gets
        trending items, and is named in `.attrs["unknown_users"]`.
        """
        return self.lists(users, n, reasons, Rules.among(locals()), unknown).to_frame("user")

    def lists(self, users: Any, n: int, reasons: int, rules: Rules, unknown: Unknown = "error") -> Lists:
        """`recommend`, with its rules in one object, and before it is a table."""
        ratings = self.ratings
        if users is None:
            codes = np.arange(len(ratings.users), dtype=np.int32)
        else:
            users = list(users) if isinstance(users, Iterator) else users
            codes = codes_of(users, ratings.users, "user", _falls_back(unknown))
        if not (known := codes >= 0).all():
            ids, strangers = as_ids(users), np.zeros((~known).sum(), dtype=np.int32)
            nobody = UserBatch(newcomer_batch(ratings, codes[:0], np.empty(0, np.float32)).source, strangers)
            others = self._top_n(
                self._trending, nobody, ids[~known], n, reasons, replace(rules, order="default")
            )
            found = self.lists(ids[known], n, reasons, rules).with_others(ids, known, others)
            return replace(
                found, attrs=others.attrs | found.attrs | {"unknown_users": ids[~known].unique().tolist()}
            )
        owners = [ratings.users[codes[0]]] if len(codes) == 1 else ratings.users[codes]
        seen = (ratings.matrix,) if self.held_out is None else (ratings.matrix, self.held_out)
        return self._top_n(
            self.explainer, UserBatch(ratings, codes), owners, n, reasons, rules, seen, ratings.refused
        )

    @names_its_keywords
    def recommend_for(
        self,
        tastes: Tastes,
        n: int = 10,
        *,
        reasons: int = 0,
        focus: bool | None = None,
        user: Any = None,
        categories: Collection[str] | None = None,
        allow: Collection[Any] | None = None,
        block: Collection[Any] | None = None,
        repeats: bool | None = None,
        niche: float = 0.0,
        order: Order = "default",
        unknown: Unknown = "error",
    ) -> pd.DataFrame:
        """A list for someone new, from {item: value} or from items alone, which count as liked.

        Give the items in the order in which they came. With `user`, they come on top of that user's history.
        With `focus`, the model chooses only among items that are close to them, however popular others are.
        With nothing to go on the list holds popular items, and `.attrs["popular"]` is true.
        `unknown="trending"` makes those trending ones, and skips unknown ids, which `.attrs` then names.
        """
        return self.list_for(tastes, user, n, reasons, focus, Rules.among(locals()), unknown).to_frame("user")

    def list_for(
        self,
        tastes: Tastes,
        user: Any,
        n: int,
        reasons: int,
        focus: bool | None,
        rules: Rules,
        unknown: Unknown,
    ) -> Lists:
        """`recommend_for`, with its rules in one object, and before it is a table."""
        ratings, falls_back = self.ratings, _falls_back(unknown)
        codes, values, skipped = read_tastes(ratings, tastes, falls_back)
        found = codes[:0] if user is None else codes_of([user], ratings.users, "user", falls_back)
        attrs: dict[str, Any] = {"unknown_items": skipped} if skipped else {}
        if not (is_known := bool(len(found) and found[0] >= 0)) and user is not None:
            attrs["unknown_users"] = as_ids([user]).tolist()
        if is_known and not len(codes):
            listed = self.lists([user], n, reasons, rules)
            return replace(listed, attrs=listed.attrs | attrs | {"popular": False})
        batch = newcomer_batch(ratings, codes, values, found[0] if is_known else None)
        values, (low, high) = batch.history.data, ratings.scale
        only_dislikes = ratings.kind == "ratings" and bool((values < (low + high) / 2).all())
        explainer = self.explainer
        if popular := not len(values) or (only_dislikes and not self.scorer.ranks_by_rating()):
            explainer = self._trending if falls_back else self._counting(CountScorer(ratings.item_counts))
            rules = replace(rules, order="default")
        elif (self.focus and not is_known if focus is None else focus) and not only_dislikes:
            explainer = self._focused
        owner = ratings.users[found[0]] if is_known else NEWCOMER
        refused = tuple(rows_of(cells, found) for cells in ratings.refused if is_known)
        listed = self._top_n(explainer, batch, [owner], n, reasons, rules, (batch.history,), refused)
        listed.attrs.update(attrs, popular=popular)
        return listed

    def predict_for(self, tastes: Tastes, items: Any) -> Array:
        """Someone new's predicted ratings of `items`."""
        self._biases()
        codes, batch = (
            codes_of(items, self.ratings.items, "item"),
            newcomer_batch(self.ratings, *read_tastes(self.ratings, tastes)[:2]),
        )
        return self.scorer.predict(batch, np.zeros_like(codes), codes).astype(float).clip(*self.ratings.scale)

    @names_its_keywords
    def together(
        self,
        items: Any = None,
        n: int = 10,
        *,
        basket: bool = False,
        categories: Collection[str] | None = None,
        allow: Collection[Any] | None = None,
        block: Collection[Any] | None = None,
        niche: float = 0.0,
        unknown: Unknown = "error",
    ) -> pd.DataFrame:
        """What is bought together with one item, with each of many, or with all: source, rank, item, score.

        With `basket`, the items get one list between them, of add-ons. With `unknown="trending"`, unknown
        items are skipped, and a list that would be empty holds trending items.
        """
        return self.item_lists("together", items, n, basket, Rules.among(locals()), unknown).to_frame(
            "source"
        )

    @names_its_keywords
    def similar(
        self,
        item: Any = None,
        n: int = 10,
        *,
        basket: bool = False,
        categories: Collection[str] | None = None,
        allow: Collection[Any] | None = None,
        block: Collection[Any] | None = None,
        niche: float = 0.0,
        unknown: Unknown = "error",
    ) -> pd.DataFrame:
        """The nearest items to one: item, similarity and, from a model that lists items nobody has yet, new.

        For a list of items, or for all, the table is that of `together`, and so are the keywords.
        """
        is_one = isinstance(item, str | Number)
        listed = self.item_lists(
            "similar", [item] if is_one else item, n, basket, Rules.among(locals()), unknown
        )
        if not is_one:
            return listed.to_frame("source")
        columns = {"item": texts_at(self.ratings.items, listed.items), "similarity": listed.scores}
        if self.ratings.new_items is not None:
            columns["new"] = self.ratings.item_counts[listed.items] == 0
        return quick_frame(columns, listed.attrs)

    def item_lists(
        self, relation: Relation, items: Any, n: int, basket: bool, rules: Rules, unknown: Unknown = "error"
    ) -> Lists:
        """`together` or `similar`, with the rules in one object, and before they are a table."""
        ratings, falls_back = self.ratings, _falls_back(unknown)
        if relation not in ("together", "similar"):
            raise InputError(f"relation is {relation!r}. Use 'together' or 'similar'.")
        if items is None and basket:
            raise InputError("A basket needs its items. Name them, or leave out basket.")
        if items is None:
            codes = np.arange(len(ratings.items), dtype=np.int32)
        else:
            codes = codes_of(items, ratings.items, "item", falls_back)
        of_items = (
            self.baskets.scores if relation == "together" else partial(self.space.similarities, "items")
        )
        listed = item_lists(of_items, ratings, codes, basket, checked_length(n), rules)
        if falls_back and not (len(codes) and listed.lengths().all() and (codes >= 0).all()):
            ids = ratings.items if items is None else as_ids(items)
            return filled(listed, self._trending.space.scorer, ratings, ids, codes, basket, n, rules)
        return listed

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

    def refit(self, ratings: Ratings) -> "Recommender":
        """The same model and settings, trained afresh on other ratings. The items' names carry over."""
        model: Any = self.model  # models are built on this module, so it can't name their type
        return replace(model.fit(self.with_its_catalog(ratings), repeats=self.repeats), focus=self.focus)

    def with_its_catalog(self, ratings: Ratings) -> Ratings:
        """Other ratings with this model's item file, or else its names, unless they have their own."""
        require_ratings(ratings)
        if self.ratings.has_item_file and not ratings.has_item_file:
            return ratings.with_catalog(self.ratings.catalog)
        return replace(ratings, catalog=self.ratings.catalog) if ratings.catalog.items.empty else ratings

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

    def _counting(self, counts: CountScorer) -> Explainer:
        return Explainer(EmbeddingSpace(counts, self.ratings))

    @cached_property
    def _trending(self) -> Explainer:
        return self._counting(trending(self.ratings))

    @cached_property
    def _offsets(self) -> dict[bool, Array]:
        """By whether popularity only breaks ties."""
        return {plain: item_offsets(self.scorer, self.ratings, by_rating=plain) for plain in (False, True)}

    def _top_n(
        self,
        explainer: Explainer,
        batch: UserBatch,
        owners: Any,
        n: int,
        reasons: int,
        rules: Rules,
        seen: tuple[csr_array, ...] = (),
        refused: tuple[csr_array, ...] = (),
    ) -> Lists:
        scorer, repeats = explainer.space.scorer, self.repeats if rules.repeats is None else rules.repeats
        if rules.order == "rating" and not scorer.ranks_by_rating():
            raise InputError(
                f"{self.model.title} can't order by predicted rating. Use a model such as SVDpp."
            )
        if not isinstance(reasons, Integral) or not 0 <= reasons <= _MOST_REASONS:
            raise InputError(f"reasons is {reasons!r}. Ask for a whole number from 0 to {_MOST_REASONS:,}.")
        offsets = self._offsets[rules.order == "rating" or not scorer.ranks_by_rating()]
        ranker = rules.ranker(scorer, self.ratings, offsets, refused if repeats else seen + refused)
        items, scores = ranker.top(batch, checked_length(n))
        cited = reason_items(explainer, batch, items, reasons) if reasons else None
        listed = Lists.of(owners, self.ratings.items, items, scores, cited)
        if len(listed.items) < n * len(batch):
            listed.attrs["note"] = replace(rules, repeats=repeats or not seen).shortfall(
                self.ratings, n, listed.lengths()
            )
        return listed


def _falls_back(unknown: Unknown) -> bool:
    if unknown not in ("error", "trending"):
        raise InputError(f"unknown is {unknown!r}. Use 'error' or 'trending'.")
    return unknown == "trending"


def checked_length(n: int) -> int:
    if not isinstance(n, Integral) or n < 1:
        raise InputError(f"n is {n!r}. Ask for a whole number of items, 1 or more.")
    return int(n)


def load(path: archive.PathLike) -> Recommender:
    """Open a file that `Recommender.save` wrote."""
    return archive.read(path, Recommender)
