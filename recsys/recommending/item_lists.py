"""Lists for items instead of users: what is taken with them, or what is like them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd

from recsys.compute.arrays import Array
from recsys.data.ratings import Ratings
from recsys.recommending.lists import Lists
from recsys.recommending.rules import Rules
from recsys.recommending.scorer import Scorer, UserBatch

Relation: TypeAlias = Literal["together", "similar"]
BASKET = "basket"


@dataclass(frozen=True, eq=False)
class SourceScorer(Scorer):
    """Scores for a batch whose rows are item codes or, given a `basket`, for the one row that stands for it.

    `of_items` gives sources × items. No list holds its own sources.
    """

    of_items: Callable[[Array], Array]
    basket: Array | None = None

    def scores(self, batch: UserBatch) -> Array:
        if self.basket is None:
            scores = self.of_items(batch.rows)
            scores[np.arange(len(batch)), batch.rows] = -np.inf
            return scores
        each = self.of_items(self.basket)
        found = np.isfinite(each)
        each = np.where(found, each, 0)
        # Each item of the basket has the same say, so that a bestseller does not drown the others.
        each[np.arange(len(each)), self.basket] = 0
        total = (each / abs(each).max(axis=1, keepdims=True).clip(min=1e-30)).mean(axis=0)
        total[~found.any(axis=0)] = total[self.basket] = -np.inf
        return total[None]


def item_lists(
    of_items: Callable[[Array], Array], ratings: Ratings, codes: Array, basket: bool, n: int, rules: Rules
) -> Lists:
    """A list for each of `codes`, or one for them all. An unknown item, with the code -1, gets none."""
    known = codes[codes >= 0]
    scorer = SourceScorer(of_items, np.unique(known) if basket else None)
    ranker = rules.ranker(scorer, ratings, np.zeros(len(ratings.items), np.float32), ())
    found = ranker.top(UserBatch(ratings, known[:1] if basket else known), n)
    owners = [BASKET] if basket else [ratings.items[known[0]]] if len(known) == 1 else ratings.items[known]
    listed = Lists.of(owners, ratings.items, *found)
    if len(listed.items) < n * len(owners):
        short = int((listed.lengths() < n).sum())
        lists = "The list has" if len(owners) == 1 else f"{short:,} of the lists have"
        listed.attrs["note"] = f"{lists} fewer than {n} items: no others are related and pass the rules."
    return listed


def filled(
    listed: Lists,
    common: Scorer,
    ratings: Ratings,
    ids: pd.Index,
    codes: Array,
    basket: bool,
    n: int,
    rules: Rules,
) -> Lists:
    """The lists, with the `common` scorer's items for each of `ids` that is unknown or has an empty one."""
    attrs: dict[str, Any] = {"unknown_items": ids[codes < 0].unique().tolist()} if (codes < 0).any() else {}
    owners = pd.Index([BASKET]) if basket else ids
    has_list = np.zeros(len(owners), dtype=bool)
    has_list[slice(None) if basket else codes >= 0] = listed.lengths() > 0
    if has_list.all():
        return replace(listed, attrs=listed.attrs | attrs)
    offsets = np.zeros(len(ratings.items), np.float32)
    offsets[codes[(codes >= 0) & (basket | ~has_list)]] = -np.inf
    top = rules.ranker(common, ratings, offsets, ()).top(UserBatch(ratings, np.zeros(1, np.int32)), n)
    items, scores = (each.repeat((~has_list).sum(), axis=0) for each in top)
    others = Lists.of(owners[~has_list], ratings.items, items, scores)
    own = replace(listed, rows=np.unique(listed.rows, return_inverse=True)[1])
    return replace(
        own.with_others(owners, has_list, others), attrs=attrs | {"trending": owners[~has_list].tolist()}
    )
