"""A weighted mix of other models, as Auto builds them."""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from recsys.compute.arrays import Array, entry_rows
from recsys.data.ratings import Ratings
from recsys.data.storable import storable
from recsys.errors import InputError
from recsys.models.model import Model, Solved
from recsys.models.training import Trainer
from recsys.recommending.scorer import Biases, People, Scorer


@storable("Blend")
@dataclass(frozen=True, kw_only=True)
class Blend(Model):
    """Rating models are averaged. Ranking models' scores are first brought to one size for each user."""

    title = "Blend"
    summary = "A weighted mix of several models, whose mistakes partly cancel out."
    equation = r"s_{ui} = \sum_m \omega_m \, s^{(m)}_{ui} / \|s^{(m)}_u\|"

    members: tuple[Model, ...]
    weights: tuple[float, ...]

    def __post_init__(self) -> None:
        object.__setattr__(self, "members", tuple(self.members))
        object.__setattr__(self, "weights", tuple(map(float, self.weights)))
        if (
            len(self.members) != len(self.weights)
            or not self.weights
            or not all(0 < w < 1e6 for w in self.weights)
        ):
            raise InputError("A blend needs at least one member, and a weight above 0 for each.")
        if len({member.rates for member in self.members}) > 1:
            raise InputError("A blend takes either rating models or ranking models, not both.")

    @property
    def rates(self) -> bool:
        return self.members[0].rates

    def fingerprint(self) -> str:
        return repr([super().fingerprint(), *(member.fingerprint() for member in self.members)])

    @property
    def has_factors(self) -> bool:
        return any(member.has_factors for member in self.members)

    @property
    def family(self) -> str:
        return " + ".join(dict.fromkeys(member.title for member in self.members)) + " blend"

    def label(self) -> str:
        return self.family

    def describe(self) -> str:
        shares = zip(self.weights, self.members, strict=True)
        return " + ".join(f"{weight / sum(self.weights):.0%} {member.title}" for weight, member in shares)

    def code(self) -> str:
        members = "".join(f"        {member.code()},\n" for member in self.members)
        return f"recsys.Blend(\n    members=[\n{members}    ],\n    weights={list(self.weights)},\n)"

    def memory(self, train: Ratings) -> float:
        return sum(member.memory(train) for member in self.members)

    def work(self, train: Ratings) -> float:
        return sum(member.work(train) for member in self.members)

    def start(self, train: Ratings) -> Trainer:
        scorers = tuple(member.fit(train).scorer for member in self.members)
        return Solved(BlendScorer(scorers, np.array(self.weights) / sum(self.weights), self.rates))


def equalisers(scores: Array) -> Array:
    """What brings each user's scores to length 1."""
    return 1 / np.maximum(np.sqrt(np.einsum("ij,ij->i", scores, scores)), np.float32(1e-12))


@storable("BlendScorer")
@dataclass(frozen=True, eq=False)
class BlendScorer(Scorer):
    members: tuple[Scorer, ...]
    weights: Array
    rates: bool

    def check(self, shape: tuple[int, int]) -> None:
        for member in self.members:
            member.check(shape)

    def scores(self, people: People) -> Array:
        total = None
        for weight, member in self._weighted():
            scores = member.scores(people)
            scores *= weight if self.rates else weight * equalisers(scores)[:, None]
            total = scores if total is None else np.add(total, scores, out=total)
        assert total is not None
        return total

    def rating_biases(self) -> Biases | None:
        if not self.rates:
            return None
        each = [(weight, member.rating_biases()) for weight, member in self._weighted()]
        means: list[Any] = [sum(w * getattr(biases, f.name) for w, biases in each) for f in fields(Biases)]
        return Biases(*means)

    def ranks_by_rating(self) -> bool:
        return self.rates

    def predict(self, people: People, who: Array, items: Array) -> Array:
        return np.sum(
            [weight * member.predict(people, who, items) for weight, member in self._weighted()], axis=0
        )

    def uncertainty(self, users: Array, items: Array) -> Array | None:
        spreads = (member.uncertainty(users, items) for member in self.members)
        return next((spread for spread in spreads if spread is not None), None)

    def contributions(self, people: People, items: Array) -> Array | None:
        shares, owners = [], entry_rows(people.history)
        for weight, member in self._weighted():
            if (own := member.contributions(people, items)) is None:
                return None
            shares.append(own * weight * equalisers(member.scores(people))[owners, None])
        return np.sum(shares, axis=0)

    def factors(self) -> tuple[Array, Array] | None:
        heaviest_first = sorted(self._weighted(), key=lambda pair: -pair[0])
        return next(filter(None, (member.factors() for _, member in heaviest_first)), None)

    def _weighted(self) -> Iterator[tuple[float, Scorer]]:
        return zip(self.weights.tolist(), self.members, strict=True)
