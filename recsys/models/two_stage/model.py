"""A second stage, learned on earlier windows, over the candidates of other models."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from recsys.compute.arrays import Array
from recsys.compute.parallel import parallel_map, spans
from recsys.compute.products import block_size
from recsys.data.ratings import Ratings
from recsys.data.settings import setting
from recsys.data.splitting import Parts, Split
from recsys.data.storable import storable
from recsys.errors import InputError, TrainingError
from recsys.models.model import Model
from recsys.models.settings import shared
from recsys.models.training import Trainer
from recsys.models.two_stage.scorer import FirstStage, TwoStageScorer
from recsys.models.two_stage.signals import item_signals
from recsys.models.two_stage.trees import Booster
from recsys.recommending.metrics import Evaluator
from recsys.recommending.scorer import UserBatch

_TREES_AN_EPOCH = 25
_MOST_USERS = 36_000  # over all windows
_MOST_CELLS = 1_000_000_000
_MOST_MISSES, _MOST_HITS = 80_000, 40_000
_CURVE_EVERY = 10  # one user in this many is kept for the curve
_FEWEST_HITS = 20


@storable("TwoStage")
@dataclass(frozen=True, kw_only=True)
class TwoStage(Model):
    """Boosted trees rank the members' candidates, by their scores and by signals of the item and the user.

    The trees learn from earlier windows: the members are fitted on what came before each, and the labels are
    what was then taken. `split` says how a window is cut. Then the members are fitted on everything.
    """

    title = "Two-stage"
    summary = "Lets several models propose items, and learns from earlier windows which of them get taken."
    equation = r"s_{ui} = \sigma \sum_t \mathrm{tree}_t(s^{(1)}_{ui}, \dots, s^{(M)}_{ui}, x_i, x_u, x_{ui})"
    needs_order = validates_itself = True

    members: tuple[Model, ...]
    split: Split = field(default_factory=Split)
    windows: int = setting(6, "How many earlier windows the trees learn from.", 1, 50)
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

    def label(self) -> str:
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
            _MOST_MISSES + _MOST_HITS, self.windows * len(train.users) * self.candidates * len(self.members)
        )
        return (
            100 * len(train.log) + 600 * rows + sum(member.estimated_bytes(train) for member in self.members)
        )

    def estimated_seconds(self, train: Ratings) -> float:
        fits = sum(member.estimated_seconds(train) for member in self.members) + 4e-7 * len(train.log)
        users = min(self.windows * len(train.users), self.windows * self.users_a_window(train))
        rows = min(_MOST_MISSES + _MOST_HITS, users * self.candidates * len(self.members) / 2)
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
            if not len(before):
                return
            if len(window):
                yield before, window
            train = before

    def users_a_window(self, train: Ratings) -> int:
        return max(100, min(_MOST_USERS, _MOST_CELLS // len(train.items)) // self.windows)


class _Examples(NamedTuple):
    """Candidates, user by user. `possible` is how many hits that row's user could have had."""

    table: Array
    labels: Array
    users: Array
    possible: Array

    def take(self, rows: Array) -> "_Examples":
        return _Examples(*(column[rows] for column in self))


def _joined(parts: list[_Examples]) -> _Examples:
    return _Examples(*map(np.concatenate, zip(*parts, strict=True)))


class _Trainer(Trainer):
    def __init__(self, model: TwoStage, train: Ratings, repeats: bool) -> None:
        random, learning = np.random.default_rng(model.seed), []
        watched: list[_Examples] = []
        for before, window in model.earlier_windows(train):
            evaluator = Evaluator(before, window, most_users=model.users_a_window(train), repeats=repeats)
            if not (examples := _examples(model.first_stage(before, repeats), evaluator)):
                continue
            if not watched:
                is_watched = examples.users % _CURVE_EVERY == 0
                watched.append(examples.take(is_watched))
                examples = examples.take(~is_watched)
            learning.append(_thinned(examples, 1 / model.windows, random))
        if sum(each.labels.sum() for each in learning) < _FEWEST_HITS:
            raise TrainingError(
                "The earlier windows have too few hits to learn a second stage from. Use more data."
            )
        self.examples, (self.watched,) = _joined(learning), watched
        self.first, self.is_timed = model.first_stage(train, repeats), train.has_times
        rising = np.array(
            [column < signal.rising for signal in self.first.signals for column in range(signal.width)]
        )
        self.booster = Booster(
            self.examples.table, self.examples.labels, rising, model.learning_rate, model.seed
        )
        self.odds = np.zeros(len(self.examples.labels), dtype=np.float32)

    def epoch(self) -> float:
        """The log loss."""
        grown = self.booster.trees
        self.forest = self.booster.grow(_TREES_AN_EPOCH)
        self.odds += self.forest.log_odds(self.examples.table, first_tree=grown)
        return float(np.logaddexp(0, np.where(self.examples.labels, -self.odds, self.odds)).mean())

    def own_validation(self) -> float:
        table, labels, users, possible = self.watched
        if not len(users):
            return np.nan
        order = np.lexsort((-self.forest.log_odds(table), users))
        places = np.arange(len(users)) - np.searchsorted(users, users)
        discounts = np.append(1 / np.log2(np.arange(10) + 2), 0)
        gains = (
            labels[order] * discounts[places.clip(max=10)] / np.cumsum(discounts)[possible.clip(max=10) - 1]
        )
        return float(gains.sum() / np.count_nonzero(places == 0))

    def scorer(self) -> TwoStageScorer:
        return TwoStageScorer(self.first, self.forest, "trending" if self.is_timed else "popular")


def _examples(first: FirstStage, evaluator: Evaluator) -> _Examples | None:
    """The candidates of the users who had something to hit."""
    judged, possible = (
        each[evaluator.possible_hits > 0] for each in (evaluator.users, evaluator.possible_hits)
    )

    def block(span: slice) -> _Examples:
        scores = first.scores(batch := UserBatch(evaluator.train, judged[span]))
        users, items = first.candidates(batch, scores)
        labels = evaluator.is_hit(batch.rows[users], items)
        return _Examples(
            first.table(batch, scores, users, items), labels, span.start + users, possible[span][users]
        )

    blocks = parallel_map(block, spans(len(judged), block_size(len(evaluator.train.items))))
    return _joined(blocks) if blocks else None


def _thinned(examples: _Examples, share: float, random: np.random.Generator) -> _Examples:
    """A sample within this `share` of the limits. Users with no hit among their candidates teach no order."""
    hits = examples.labels
    misses = ~hits & np.isin(examples.users, examples.users[hits])
    chances = np.where(hits, _MOST_HITS / max(1, hits.sum()), misses * _MOST_MISSES / max(1, misses.sum()))
    return examples.take(random.random(len(hits)) < share * chances)
