"""Runs on one split, side by side, with a verdict and findings in plain words."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from recsys.compute.workers import OnShare, run_all
from recsys.data.ratings import Ratings
from recsys.data.splitting import Split
from recsys.data.wording import counted, distinct
from recsys.errors import TrainingError
from recsys.evaluation.bootstrap import Leaderboard
from recsys.evaluation.definitions import METRICS
from recsys.evaluation.evidence import Evidence
from recsys.evaluation.experiment import Experiment, Outcome
from recsys.evaluation.verdict import verdict
from recsys.models import Baseline, BuyAgain, Popularity, Trending
from recsys.models.model import Model, require_models
from recsys.recommending.metrics import ANY_RATING, Evaluation, Evaluator

BASELINES = (Popularity(), Trending(), BuyAgain(), Baseline())


def baselines_for(ratings: Ratings) -> list[Model]:
    return [model for model in BASELINES if model.is_relevant(ratings)]


@dataclass(frozen=True, eq=False)
class Comparison:
    """`outcomes` are by name, and all come from `experiment`. `left_out` says why others have none."""

    experiment: Experiment
    outcomes: Mapping[str, Outcome]
    liked_above: float | None = None
    left_out: Mapping[str, str] = field(default_factory=dict)

    @cached_property
    def evaluator(self) -> Evaluator:
        return self.experiment.evaluator_for(self.liked_above)

    @cached_property
    def evaluations(self) -> dict[str, Evaluation]:
        evaluator = self.evaluator
        return {
            name: Evaluation(evaluator, each.predictions)
            for name, each in self.outcomes.items()
            if each.predictions
        }

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row for each model, the best ranker first."""
        rows = {
            name: {**each, "seconds": self.outcomes[name].seconds} for name, each in self.evaluations.items()
        }
        table = pd.DataFrame.from_dict(rows, orient="index")
        return table[[name for name in METRICS if name in table]].sort_values(
            "ndcg", ascending=False, kind="stable"
        )

    @cached_property
    def evidence(self) -> Evidence:
        experiment, evaluator = self.experiment, self.evaluator
        verb = "liked" if evaluator.threshold != ANY_RATING else "took"
        users = "users" if experiment.rule.method == "random" else "returning users"
        if verb == "liked" or (experiment.ratings.repeat_share and not experiment.repeats):
            users += f" who {verb} anything{'' if experiment.repeats else ' new'}"
        baselines = tuple(name for name, each in self.outcomes.items() if each.model in BASELINES)
        sums = Evidence.sums_of(self.evaluations)
        if not experiment.repeats:  # it would only be Trending under another name
            sums.pop(self._named(BuyAgain()) or "", None)
        return Evidence(sums, baselines, evaluator.activity, experiment.held_out, users, verb)

    @property
    def ranking(self) -> Leaderboard | None:
        return self.evidence.ranking

    @property
    def rating(self) -> Leaderboard | None:
        return self.evidence.rating

    @property
    def choice(self) -> str | None:
        """The model that the verdict names, or None where there is too little data to tell."""
        return self.evidence.choice

    @cached_property
    def verdict(self) -> list[str]:
        return verdict(self.evidence)

    @property
    def method(self) -> str:
        """What was held out, what counts as a hit, and who was judged."""
        evaluator, counts = self.evaluator, next(iter(self.evaluations.values()))
        liked = "" if evaluator.threshold == ANY_RATING else f" rated above {evaluator.threshold:.3g}"
        sampled = " (from a random sample of users)" if evaluator.is_sampled else ""
        repeats = ", also one that the user had before" if evaluator.repeats else " that is new to the user"
        fallback = self._named(BuyAgain()) and not evaluator.repeats
        return (
            f"Held out: {self.experiment.held_out} ({len(evaluator.test.log):,} rows). "
            f"A hit is a held-out item{liked}{repeats}. "
            f"Lists are judged for {counted(int(counts['users']), 'user')}{sampled}. "
            f"Cold, with nothing in the training part: {counted(int(counts['cold_users']), 'user')}, not "
            f"judged, and {counted(int(counts['cold_items']), 'item')}, counted as missed."
            + (" With repeats left out, BuyAgain lists what is trending." if fallback else "")
        )

    @property
    def findings(self) -> list[str]:
        found: dict[str, list[str]] = {}
        for name in self.evaluations:
            for finding in self._findings_for(name):
                found.setdefault(finding, []).append(name)
        failures = [f"{name} is left out. {why}" for name, why in self.left_out.items()]
        return failures + [f"{', '.join(names)}: {finding}" for finding, names in found.items()]

    def by_history(self) -> pd.DataFrame:
        """NDCG for up to five groups of users, by their training rows: history, users, model, ndcg."""
        if not self.ranking:
            return pd.DataFrame(columns=["history", "users", "model", "ndcg"])
        scores = self.ranking.sums
        history = next(iter(self.evaluations.values())).per_user["history"][scores.index]
        groups = np.searchsorted(np.unique(history.quantile([0.2, 0.4, 0.6, 0.8])), history)
        spans = history.groupby(groups).agg(["min", "max", "size"])
        names = [f"{low}" if low == high else f"{low}–{high}" for low, high, _ in spans.to_numpy()]
        means = (
            scores.groupby(groups)
            .mean()
            .set_index([pd.Index(names, name="history"), spans["size"].rename("users")])
        )
        return means.melt(var_name="model", value_name="ndcg", ignore_index=False).reset_index()

    def _findings_for(self, name: str) -> Iterator[str]:
        outcome, ranking, rating = self.outcomes[name], self.ranking, self.rating
        popular, plain, simple = (
            self._named(Popularity()),
            self._named(Baseline()),
            self.evidence.best_baseline,
        )
        if outcome.model in BASELINES:
            return
        if ranking and popular and ranking.beats(popular, name):
            yield "loses to popularity. Offering everyone the same bestsellers does better."
        elif ranking and simple and ranking.beats(simple, name):
            yield f"loses to {simple}, a simple list that needs no training."
        if rating and plain and name in rating.sums:
            if rating.beats(plain, name):
                yield "predicts worse than the baseline, which knows nothing of taste."
            trails = ranking and ranking.beats(ranking.best, name)
            far = self.table["ndcg"][name] < 0.85 * self.table["ndcg"].max()
            if outcome.model.predicts_ratings and trails and far and rating.beats(name, plain):
                yield "predicts well but ranks badly. Take ratings from here, and lists from a ranking model."
        if _overfits(outcome):
            cured = outcome.stopped.epochs == outcome.best_epoch
            remedy = "Training was stopped there." if cured else "Stop there, or raise regularization."
            yield f"overfits after epoch {outcome.best_epoch}, getting worse on unseen data. {remedy}"
        if (differ := self.table["personalization"])[name] < max(
            0.2, min(0.6, differ.get(popular, 0) + 0.05)
        ):
            yield "everyone gets much the same list."

    def _named(self, model: Model) -> str | None:
        return next((name for name, each in self.outcomes.items() if each.model == model), None)


def _overfits(outcome: Outcome) -> bool:
    # A curve from a few held-out users wobbles too much to show it.
    if outcome.best_epoch is None or outcome.model.validates_itself:
        return False
    best, last = outcome.history.iloc[outcome.best_epoch - 1], outcome.history.iloc[-1]
    # Lists that hardly ever hit move by more than 5% with a single hit.
    least = (
        0.01 * best["validation"] if outcome.model.predicts_ratings else max(0.05 * best["validation"], 0.001)
    )
    return bool(abs(last["validation"] - best["validation"]) > least and last["training"] < best["training"])


def by_label(models: Iterable[Model]) -> dict[str, Model]:
    models = require_models(models)
    return dict(zip(distinct(model.label(models) for model in models), models, strict=True))


def with_baselines(models: Iterable[Model], ratings: Ratings) -> dict[str, Model]:
    return by_label(dict.fromkeys([*baselines_for(ratings), *require_models(models)]))


def compare(
    models: Iterable[Model],
    ratings: Ratings,
    split: Split | None = None,
    *,
    repeats: bool = False,
    liked_above: float | None = None,
    executor: Any = None,
    on_progress: OnShare | None = None,
) -> Comparison:
    """Assess the models on one split, beside the baselines that suit the data.

    With `repeats`, items that a user already had are listed too, and count as hits. A model that diverges
    or lacks memory is left out, and named in the findings.
    """
    experiment, named = Experiment(ratings, split or Split(), repeats), with_baselines(models, ratings)
    experiment.evaluator_for(liked_above)
    for model in named.values():
        model.check(experiment.train, math.inf)
    results = dict(
        zip(named, run_all(executor, experiment, _try, list(named.values()), on_progress), strict=True)
    )
    outcomes = {name: each for name, each in results.items() if isinstance(each, Outcome)}
    left_out = {name: each for name, each in results.items() if isinstance(each, str)}
    if not outcomes:
        raise TrainingError(next(iter(left_out.values())))
    return Comparison(experiment, outcomes, liked_above, left_out)


def _try(experiment: Experiment, model: Model) -> Outcome | str:
    """The outcome, or why there is none."""
    try:
        return experiment.assess(model)
    except TrainingError as error:
        return str(error)
    except MemoryError:
        return "The memory ran out."
