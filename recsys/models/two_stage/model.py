"""A second stage, learned on earlier windows, over the candidates of other models."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from recsys.compute.parallel import parallel_map
from recsys.data.ratings import Ratings
from recsys.data.settings import setting
from recsys.data.splitting import Parts, Split
from recsys.data.storable import storable
from recsys.errors import InputError, TrainingError
from recsys.models.model import Model
from recsys.models.settings import shared
from recsys.models.training import Trainer
from recsys.models.two_stage.examples import MOST_HITS, MOST_MISSES, Examples
from recsys.models.two_stage.linear import LogLinear
from recsys.models.two_stage.scorer import FirstStage, TwoStageScorer
from recsys.models.two_stage.signals import item_signals
from recsys.models.two_stage.trees import Booster
from recsys.recommending.metrics import Evaluator
from recsys.recommending.scorer import Basis

_TREES_AN_EPOCH = 25
_MOST_USERS = 48_000
_MOST_CELLS = 1_000_000_000
_CURVE_EVERY = 10  # one user in this many is kept for the curve
_FEWEST_HITS = 20


class TooFewHits(TrainingError):
    """The data is too short to learn a second stage from."""


@storable("TwoStage")
@dataclass(frozen=True, kw_only=True)
class TwoStage(Model):
    """Ranks the members' candidates, by their scores and by signals of the item and the user.

    Boosted trees and a logistic regression learn from earlier windows: the members are fitted on what came
    before each, and the labels are what was then taken. `split` says how a window is cut. Then the members
    are fitted on everything.
    """

    title = "Two-stage"
    summary = "Lets several models propose items, and learns from earlier windows which of them get taken."
    equation = r"s_{ui} = f(s^{(1)}_{ui}, \dots, s^{(M)}_{ui}, x_i, x_u, x_{ui})"
    needs_order = validates_itself = True

    members: tuple[Model, ...]
    split: Split = field(default_factory=Split)
    windows: int = setting(6, "The most earlier windows to learn from.", 1, 50)
    candidates: int = setting(30, "How many items each member proposes for a user.", 1, 1000)
    epochs: int = shared("epochs", 4)
    learning_rate: float = shared("learning_rate", 0.08)
    seed: int = shared("seed", 0)

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(
            self, "members", tuple(each.with_settings(new_items=False) for each in self.members)
        )
        if not self.members or any(member.predicts_ratings for member in self.members):
            raise InputError("A two-stage model needs at least one member, and takes ranking models only.")
        if self.split.date or self.split.method == "random":
            raise InputError(
                "A two-stage model steps back from the end. Give a split with no date, and not a random one."
            )

    @property
    def components(self) -> tuple[Model, ...]:
        return tuple(each for member in self.members for each in member.components)

    def fingerprint(self) -> str:
        return repr([super().fingerprint(), *(member.fingerprint() for member in self.members)])

    def label(self, among: Iterable[Model] = ()) -> str:
        return self.title

    def describe(self) -> str:
        return f"{', '.join(member.title for member in self.members)}; {self.windows} windows"

    def code(self) -> str:
        members = "".join(f"        {member.code()},\n" for member in self.members)
        others = {name: value for name, value in self.changes().items() if name not in ("members", "split")}
        rest = "".join(f"    {name}={value!r},\n" for name, value in others.items())
        return f"recsys.TwoStage(\n    members=[\n{members}    ],\n    split={self.split.code()},\n{rest})"

    def estimated_bytes(self, train: Ratings) -> float:
        rows = min(
            MOST_MISSES + MOST_HITS, self.windows * len(train.users) * self.candidates * len(self.members)
        )
        return (
            100 * len(train.log) + 600 * rows + sum(member.estimated_bytes(train) for member in self.members)
        )

    def estimated_seconds(self, train: Ratings) -> float:
        fits = sum(member.estimated_seconds(train) for member in self.members) + 4e-7 * len(train.log)
        users = min(self.windows * len(train.users), self.most_users(train))
        rows = min(MOST_MISSES + MOST_HITS, users * self.candidates * len(self.members) / 2)
        return (
            (self.windows + 1) * fits
            + 2e-9 * users * len(train.items) * len(self.members)
            + 4e-6 * rows * self.epochs
        )

    def start(self, train: Ratings) -> Trainer:
        return self.start_for(train, repeats=False)

    def start_for(self, train: Ratings, repeats: bool) -> Trainer:
        return _Trainer(self, train, repeats)

    def first_stage(self, train: Ratings, repeats: bool) -> FirstStage:
        scorers = parallel_map(lambda member: member.fit(train).scorer, self.members)
        titles = tuple(member.title for member in self.members)
        return FirstStage(tuple(scorers), titles, item_signals(train), self.candidates, repeats)

    def earlier_windows(self, train: Ratings) -> Iterator[Parts]:
        """What came before each window, and the window itself, the latest first."""
        rule = self.split.resolved(train)
        if rule.method == "random":
            rule = replace(rule, method="last")
        for back in range(self.windows):
            # Each cut is made in what the one before it left.
            before, window = (rule.earlier(train, back) if rule.date else rule).parts(train)
            if not len(before) or before.has_times != train.has_times:
                return
            if len(window):
                yield before, window
            train = before

    def most_users(self, train: Ratings) -> int:
        """How many users' candidates are scored, over all windows. The latest windows come first."""
        return max(200, min(_MOST_USERS, _MOST_CELLS // len(train.items)))


class _Trainer(Trainer):
    def __init__(self, model: TwoStage, train: Ratings, repeats: bool) -> None:
        self.watched_users = 0
        parts = list(self._learn_from(model, train, repeats))
        hits = sum(int(part.labels.sum()) for part in parts)
        if min(hits, sum(len(part.labels) for part in parts) - hits) < _FEWEST_HITS:
            raise TooFewHits(
                "The earlier windows have too few hits to learn a second stage from. Use more data."
            )
        self.table, self.labels, _, _ = Examples.joined(parts)
        self.first, self.linear = model.first_stage(train, repeats), LogLinear.fit(self.table, self.labels)
        self.basis: Basis = "trending" if train.has_times else "popular"
        rising = np.array(
            [column < signal.rising for signal in self.first.signals for column in range(signal.width)]
        )
        self.booster = Booster(self.table, self.labels, rising, model.learning_rate, model.seed)

    def epoch(self) -> float:
        """The log loss."""
        self.forest = self.booster.grow(_TREES_AN_EPOCH)
        odds = self.scorer().log_odds(self.table)
        return float(np.logaddexp(0, np.where(self.labels, -odds, odds)).mean())

    def own_validation(self) -> float:
        return self.watched.total_ndcg(self.scorer().log_odds(self.watched.table)) / self.watched_users

    def scorer(self) -> TwoStageScorer:
        return TwoStageScorer(self.first, self.forest, self.linear, self.basis)

    def _learn_from(self, model: TwoStage, train: Ratings, repeats: bool) -> Iterator[Examples]:
        """Each window's examples. Some users of the latest are set aside, to draw the curve."""
        random, most = np.random.default_rng(model.seed), model.most_users(train)
        left = most
        for before, window in model.earlier_windows(train):
            evaluator = Evaluator(before, window, most_users=min(left, most // 2), repeats=repeats)
            if not (judged := np.count_nonzero(evaluator.possible_hits)):
                continue
            examples = Examples.of(model.first_stage(before, repeats), evaluator)
            if not self.watched_users:
                is_watched = examples.users % _CURVE_EVERY == 0
                self.watched, self.watched_users = (
                    examples.take(is_watched),
                    len(range(0, judged, _CURVE_EVERY)),
                )
                examples = examples.take(~is_watched)
            yield examples.thinned(max(1 / model.windows, len(evaluator.users) / most), random)
            if (left := left - len(evaluator.users)) < most // 10:
                return
