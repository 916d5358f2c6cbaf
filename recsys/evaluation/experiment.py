"""A run: stop early on validation data, score once on the test part, then refit on everything."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import TypeAlias

import pandas as pd

from recsys.data.ratings import Ratings, require_ratings
from recsys.data.splitting import Parts, Split
from recsys.data.storable import storable
from recsys.data.synthetic import synthetic
from recsys.errors import InputError
from recsys.models.model import Model
from recsys.models.training import Epoch, best_epoch
from recsys.recommending.metrics import Evaluator, Predictions
from recsys.recommending.recommender import Recommender

# Raise this when a change outside the models, such as to splitting or scoring, gives other results.
VERSION = 2
_MOST_SCORED_CELLS = 1_000_000_000
_FEWEST_SCORED_USERS = 5000

# The stage in words, the share of the run that is done, and the newest point of the curve if there is one.
OnProgress: TypeAlias = Callable[[str, float, Epoch | None], object]


@storable("Outcome", predictions="answers")
@dataclass(frozen=True, eq=False)
class Outcome:
    """A model's test result. `stopped` has the epochs that validation chose; `seconds` is its time to fit.

    `predictions` is None where the data is too small to hold any of it out.
    """

    model: Model
    stopped: Model
    history: pd.DataFrame
    predictions: Predictions | None
    seconds: float

    @property
    def best_epoch(self) -> int | None:
        return best_epoch(self.history, lower_is_better=self.model.predicts_ratings)

    @property
    def stopping(self) -> str:
        """How training ended, in words."""
        most, kept = self.model.epochs, min(self.stopped.epochs, len(self.history))
        if most == 1:
            return "It has no epochs to choose among."
        if self.stopped.epochs < most:
            return f"It stopped early: validation chose {kept:,} of {most:,} epochs."
        return (
            f"It ran all {most:,} epochs."
            if kept == most
            else f"It ended by itself after {kept:,} of {most:,} epochs."
        )


@dataclass(frozen=True, eq=False)
class Run:
    outcome: Outcome
    fitted: Recommender


def try_split(ratings: Ratings, split: Split) -> Parts | None:
    """Like `Split.apply`, but None where one part would be empty or only one would have ratings."""
    train, test = split.parts(ratings)
    lacks_ratings = len(ratings.rated_values) and not len(train.rated_values)
    return (train, test) if len(train) and len(test) and not lacks_ratings else None


def stopped_at_best(model: Model, history: pd.DataFrame) -> Model:
    """The model with as many epochs as did best on validation, unless its patience is 0."""
    best = best_epoch(history, lower_is_better=model.predicts_ratings)
    if best is None or not model.stops_early:
        return model
    return model.with_settings(epochs=best)


@dataclass(frozen=True, eq=False)
class Experiment:
    """Data, a split, and whether repeats count as hits. Runs are comparable only within one experiment."""

    ratings: Ratings
    split: Split = field(default_factory=Split)
    repeats: bool = False

    def __post_init__(self) -> None:
        require_ratings(self.ratings)
        if not isinstance(self.split, Split):
            raise InputError(f"split is {self.split!r}. Give one such as recsys.Split(method='random').")

    def __reduce__(self) -> tuple[type, tuple[Ratings, Split, bool]]:
        """Only the fields travel to a worker, which makes the cut for itself."""
        return type(self), (replace(self.ratings, notes=()), self.split, self.repeats)

    @cached_property
    def rule(self) -> Split:
        """The split, with its method and its days as they were chosen for this data."""
        return self.split.resolved(self.ratings)

    @cached_property
    def held_out(self) -> str:
        """The test part in words."""
        return self.split.in_words(self.ratings)

    @cached_property
    def parts(self) -> Parts | None:
        """The training and the test part."""
        return try_split(self.ratings, self.rule)

    @property
    def train(self) -> Ratings:
        return self.parts[0] if self.parts else self.ratings

    @cached_property
    def evaluator(self) -> Evaluator | None:
        most_users = max(_FEWEST_SCORED_USERS, _MOST_SCORED_CELLS // len(self.train.items))
        return Evaluator(*self.parts, most_users=most_users, repeats=self.repeats) if self.parts else None

    def evaluator_for(self, liked_above: float | None) -> Evaluator:
        if not self.evaluator:
            raise InputError(
                f"Holding out {self.held_out} leaves too little to train and test on, so "
                "models can't be compared. Use another split, or more data."
            )
        return self.evaluator if liked_above is None else replace(self.evaluator, liked_above=liked_above)

    def can_use(self, model: Model) -> bool:
        """Whether the model is worth trying on this data, for this split and this kind of list."""
        lacks_order = model.needs_order and self.rule.method == "random"
        return (
            model.is_relevant(self.ratings) and not lacks_order and (self.repeats or not model.needs_repeats)
        )

    def key(self, fingerprint: str, with_catalog: bool = False) -> str:
        """A name for the result of some work on this data and split."""
        ratings = self.ratings
        catalog = (ratings.catalog.digest, ratings.has_item_file) if with_catalog else None
        described = repr((VERSION, ratings.digest, catalog, self.split, self.repeats, fingerprint))
        return hashlib.sha256(described.encode()).hexdigest()[:24]

    def assess(self, model: Model, on_progress: OnProgress | None = None) -> Outcome:
        """Fit on the training part, and predict the test part."""
        model.check(self.train)
        for each in model.components:
            _compile(type(each)())
        stopped, history = model, None
        if model.epochs > 1 and not model.validates_itself and (inner := self._validation_parts):
            history = model.fit(
                *inner, repeats=self.repeats, on_epoch=_reporter(on_progress, 0, model, curve=True)
            ).history
            stopped = stopped_at_best(model, history)
        fitted = stopped.fit(
            self.train,
            repeats=self.repeats,
            on_epoch=_reporter(on_progress, 1, stopped, curve=history is None),
        )
        predictions = self.evaluator.predict(fitted) if self.evaluator else None
        seconds = float(fitted.history["seconds"].iloc[-1])
        return Outcome(model, stopped, fitted.history if history is None else history, predictions, seconds)

    def run(self, model: Model, on_progress: OnProgress | None = None) -> Run:
        """`assess`, then refit on all the ratings: lists and maps come from that."""
        outcome = self.assess(model, on_progress)
        report = _reporter(on_progress, 2, outcome.stopped, curve=False)
        return Run(outcome, outcome.stopped.fit(self.ratings, repeats=self.repeats, on_epoch=report))

    @property
    def _validation_parts(self) -> Parts | None:
        return try_split(self.train, self.rule.for_validation(self.train))


@cache
def _compile(model: Model) -> None:
    """Fit once on a few rows, so that compiling is not counted as training time."""
    for shape in ((80, 120), (120, 80)):
        model.fit(synthetic(200, *shape))


_STAGES = ("Learning", "Refitting for the test", "Refitting on all the data")


def _reporter(
    on_progress: OnProgress | None, stage: int, model: Model, curve: bool
) -> Callable[[Epoch], object] | None:
    if on_progress is None:
        return None
    name = _STAGES[0 if curve else stage]
    on_progress(name, stage / len(_STAGES), None)
    return lambda row: on_progress(
        name, (stage + row.epoch / model.epochs) / len(_STAGES), row if curve else None
    )
