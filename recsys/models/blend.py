"""A weighted mix of other models, as Auto builds them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from recsys.compute.arrays import Array, entry_rows
from recsys.data.ratings import Ratings
from recsys.data.storable import require_shapes, storable
from recsys.errors import InputError
from recsys.models.model import ClosedForm, Model
from recsys.models.training import Trainer
from recsys.recommending.scorer import Basis, Biases, Scorer, UserBatch, inverse_norms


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
        if len({member.predicts_ratings for member in self.members}) > 1:
            raise InputError("A blend takes either rating models or ranking models, not both.")

    @property
    def predicts_ratings(self) -> bool:
        return self.members[0].predicts_ratings

    def fingerprint(self) -> str:
        return repr([super().fingerprint(), *(member.fingerprint() for member in self.members)])

    @property
    def components(self) -> tuple[Model, ...]:
        return tuple(each for member in self.members for each in member.components)

    @property
    def family(self) -> str:
        return " + ".join(dict.fromkeys(member.title for member in self.members)) + " blend"

    def label(self, among: Iterable[Model] = ()) -> str:
        return self.family

    def describe(self) -> str:
        shares = zip(self.weights, self.members, strict=True)
        return " + ".join(f"{weight / sum(self.weights):.0%} {member.title}" for weight, member in shares)

    def code(self) -> str:
        members = "".join(f"        {member.code()},\n" for member in self.members)
        return f"recsys.Blend(\n    members=[\n{members}    ],\n    weights={list(self.weights)},\n)"

    def estimated_bytes(self, train: Ratings) -> float:
        return sum(member.estimated_bytes(train) for member in self.members)

    def estimated_seconds(self, train: Ratings) -> float:
        return sum(member.estimated_seconds(train) for member in self.members)

    def start(self, train: Ratings) -> Trainer:
        scorers = tuple(member.with_settings(new_items=False).fit(train).scorer for member in self.members)
        return ClosedForm(
            BlendScorer(scorers, np.array(self.weights) / sum(self.weights), self.predicts_ratings)
        )


@storable("BlendScorer", predicts_ratings="rates")
@dataclass(frozen=True, eq=False)
class BlendScorer(Scorer):
    members: tuple[Scorer, ...]
    weights: Array
    predicts_ratings: bool

    def check(self, shape: tuple[int, int]) -> None:
        require_shapes((np.asarray(self.weights), (len(self.members),)))
        for member in self.members:
            member.check(shape)

    def scores(self, batch: UserBatch) -> Array:
        total = None
        for weight, member in self._weighted():
            scores = member.scores(batch)
            scores *= weight if self.predicts_ratings else weight * inverse_norms(scores)[:, None]
            total = scores if total is None else np.add(total, scores, out=total)
        assert total is not None
        return total

    def relative_scores(self, batch: UserBatch, items: Array | None = None) -> Array:
        return np.sum(
            [weight * member.relative_scores(batch, items) for weight, member in self._weighted()], axis=0
        )

    def rating_biases(self) -> Biases | None:
        if not self.predicts_ratings:
            return None
        each = [(weight, member.rating_biases()) for weight, member in self._weighted()]
        means: list[Any] = [sum(w * getattr(biases, f.name) for w, biases in each) for f in fields(Biases)]
        return Biases(*means)

    def ranks_by_rating(self) -> bool:
        return self.predicts_ratings

    def predict(self, batch: UserBatch, who: Array, items: Array) -> Array:
        return np.sum(
            [weight * member.predict(batch, who, items) for weight, member in self._weighted()], axis=0
        )

    def uncertainty(self, users: Array, items: Array) -> Array | None:
        spreads = (member.uncertainty(users, items) for member in self.members)
        return next((spread for spread in spreads if spread is not None), None)

    def contributions(self, batch: UserBatch, items: Array) -> Array | None:
        shares, owners = [np.zeros((batch.history.nnz, items.shape[1]))], entry_rows(batch.history)
        for weight, member in self._weighted():
            if member.plain_bases(batch, items) is not None:  # no other item of the history plays a part
                continue
            if (own := member.contributions(batch, items)) is None:
                return None
            shares.append(own * weight * inverse_norms(member.scores(batch))[owners, None])
        return np.sum(shares, axis=0)

    def favours_own(self) -> bool:
        return any(member.favours_own() for member in self.members)

    def common_basis(self) -> Basis:
        return (
            "trending" if any(member.common_basis() == "trending" for member in self.members) else "popular"
        )

    def factors(self) -> tuple[Array, Array] | None:
        heaviest_first = sorted(self._weighted(), key=lambda pair: -pair[0])
        return next(filter(None, (member.factors() for _, member in heaviest_first)), None)

    def _weighted(self) -> Iterator[tuple[float, Scorer]]:
        return zip(self.weights.tolist(), self.members, strict=True)
