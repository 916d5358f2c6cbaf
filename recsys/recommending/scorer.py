"""The small interface between a trained model and the `Recommender`. It knows codes, never ids."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from recsys.compute.arrays import Array, with_values
from recsys.data.preference import Preference
from recsys.data.storable import storable


@dataclass(frozen=True, eq=False)
class UserBatch:
    """Some rows of a matrix of raw values: users who were trained on, or newcomers if not `known`."""

    matrix: csr_array
    rows: Array
    known: bool = True

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def history(self) -> csr_array:
        return self.matrix[self.rows]

    def weights(self, preference: Preference) -> csr_array:
        return with_values(self.history, preference.weights(self.history.data))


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


class Scorer(ABC):
    @abstractmethod
    def scores(self, batch: UserBatch) -> Array:
        """Users × items, higher is better, in a new C-contiguous float32 array."""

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

    def factors(self) -> tuple[Array, Array] | None:
        """The users' and the items' rows, if the model learns any."""
        return None
