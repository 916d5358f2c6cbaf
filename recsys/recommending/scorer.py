"""The small interface between a trained model and the `Recommender`. It knows codes, never ids."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Literal, TypeAlias, get_args

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from recsys.compute.arrays import Array, is_stored, rows_of
from recsys.compute.products import block_size
from recsys.compute.top_n import best_columns, mask_seen
from recsys.data.preference import Preference
from recsys.data.ratings import Ratings
from recsys.data.storable import storable
from recsys.data.timeline import Timeline

Basis: TypeAlias = Literal[
    "contribution", "similarity", "follows", "content", "new", "popular", "trending", "bought before"
]
LARGEST_SCALE = 1e3
BASES = pd.Index(get_args(Basis))


def inverse_norms(scores: Array) -> Array:
    """The factor that brings each user's scores to length 1."""
    return 1 / np.maximum(np.sqrt(np.einsum("ij,ij->i", scores, scores)), np.float32(1e-12))


def relative_scales(scores: Array) -> Array:
    """Like `inverse_norms`, but scores that are all next to nothing stay so."""
    return inverse_norms(scores).clip(max=LARGEST_SCALE)


def bases_of(basis: Basis, items: Array) -> Array:
    """That basis' position in `BASES`, for each of `items`."""
    return np.full(items.shape, BASES.get_loc(basis), dtype=np.int8)


@dataclass(frozen=True, eq=False)
class Newcomer:
    """The history of someone who was not trained on, in the two forms that `Ratings` offers."""

    matrix: csr_array
    timeline: Timeline


@dataclass(frozen=True, eq=False)
class UserBatch:
    """Some users of the training data, or a newcomer."""

    source: Ratings | Newcomer
    rows: Array

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, part: slice) -> "UserBatch":
        rows = self.rows[part]
        return self if len(rows) == len(self) else UserBatch(self.source, rows)

    @property
    def known(self) -> bool:
        return isinstance(self.source, Ratings)

    @cached_property
    def history(self) -> csr_array:
        """Their merged values, with a row for each user."""
        matrix = self.source.matrix
        return matrix if matrix.shape[0] == len(self) == 1 else rows_of(matrix, self.rows)

    @cached_property
    def timeline(self) -> Timeline:
        """Their events in order, with their ages."""
        return self.source.timeline.take(self.rows)

    @cached_property
    def memo(self) -> dict[object, Any]:
        """Where a scorer keeps what both a list and its reasons need. A batch lasts for one call."""
        return {}

    def has(self, items: Array) -> Array:
        """Which of `items` (users × places) are in their user's history."""
        return is_stored(self.history, np.arange(len(self))[:, None], items)

    def weights(self, preference: Preference) -> csr_array:
        return preference.history_weights(self.history, lambda: self.timeline)


@storable("Biases")
@dataclass(frozen=True, eq=False)
class Biases:
    """The part of a predicted rating that needs no taste, and the typical error that remains."""

    mean: float
    users: Array
    items: Array
    noise: float
    new_user: float = 0.0
    new_item: float = 0.0

    def estimate(self, users: Array, items: Array) -> Array:
        """A code of -1 stands for an id that training never saw."""
        user = np.where(users < 0, self.new_user, self.users[users])
        return self.mean + user + np.where(items < 0, self.new_item, self.items[items])


@dataclass(frozen=True, eq=False)
class Exclusions:
    """What may not be listed: the cells of `seen`, whose rows are users, and items with an offset of -inf."""

    offsets: Array
    seen: tuple[csr_array, ...]


class Scorer(ABC):
    # What the weights of `contributions` are called.
    contribution_basis: ClassVar[Basis] = "contribution"
    # Whether an item is only ever listed for the history's sake, and never for being popular.
    is_all_personal: ClassVar[bool] = False

    @abstractmethod
    def scores(self, batch: UserBatch) -> Array:
        """Users × items, higher is better, in a new C-contiguous float32 array."""

    def scores_for_lists(self, batch: UserBatch, exclusions: Exclusions, n: int) -> Array:
        """`scores`, from a scorer that may rule out all but n or more of the items that are not excluded."""
        return self.scores(batch)

    def best(self, batch: UserBatch, exclusions: Exclusions, n: int) -> tuple[Array, Array]:
        """Each user's n best items that are not excluded, and their scores with the offsets."""
        scores = self.scores_for_lists(batch, exclusions, n)
        for seen in exclusions.seen:
            mask_seen(scores, batch.rows, seen)
        return best_columns(scores, exclusions.offsets, n)

    def block_size(self, items: int) -> int:
        """How many users to give `best` at a time."""
        return block_size(items)

    def relative_scores(self, batch: UserBatch, items: Array | None = None) -> Array:
        """Scores that can be compared between users, for their `items` (users × places) or for all."""
        scores = self.scores(batch)
        scales = relative_scales(scores)[:, None]
        return scales * (scores if items is None else np.take_along_axis(scores, items, axis=1))

    def causes(self, batch: UserBatch, items: Array) -> "tuple[Sequence[Scorer], Array] | None":
        """For a scorer made of others: those, and which one put each of `items` on its list."""
        return None

    def favours_own(self) -> bool:
        """Whether having an item raises its score, in a way that `contributions` does not show."""
        return False

    def common_basis(self) -> Basis:
        """Why it lists an item that the user's history does not lift."""
        return "popular"

    def signal_shares(self) -> pd.Series | None:
        """How much each signal counts, in a model that weighs several."""
        return None

    def check(self, shape: tuple[int, int]) -> None:  # noqa: B027
        """Raise if it was not made for this many users and items."""

    def rating_biases(self) -> Biases | None:
        """None for a model that only ranks."""
        return None

    def ranks_by_rating(self) -> bool:
        """Whether `scores` are predicted ratings."""
        return False

    def predict(self, batch: UserBatch, who: Array, items: Array) -> Array:
        """The unclipped rating of each pair; `who` holds positions in `batch`."""
        raise NotImplementedError

    def uncertainty(self, users: Array, items: Array) -> Array | None:
        """One standard deviation of each pair's rating, where the model knows it."""
        return None

    def contributions(self, batch: UserBatch, items: Array) -> Array | None:
        """How each cell of `batch.history` adds to the score of each of that user's `items`.

        None if the score is not a sum over the history.
        """
        return None

    def plain_bases(self, batch: UserBatch, items: Array) -> Array | None:
        """The basis of each of `items`, from a scorer whose reasons are never the user's other items."""
        return None

    def item_features(self) -> csr_array | None:
        """Items × words, if the model tells items apart by those."""
        return None

    def factors(self) -> tuple[Array, Array] | None:
        """The users' and the items' rows, if the model learns any."""
        return None
