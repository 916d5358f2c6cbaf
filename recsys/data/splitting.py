"""Hold some events back, to test a model on what it has not seen. Each part is merged after the cut."""

import datetime
from dataclasses import dataclass, replace
from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd

from recsys.compute.arrays import Array
from recsys.data import holdout
from recsys.data.events import DAY
from recsys.data.horizon import FEWEST_RETURNING, choose_horizon, last_days, window_start
from recsys.data.ratings import Ratings, require_ratings
from recsys.data.settings import Settings, setting
from recsys.data.storable import storable
from recsys.data.wording import counted
from recsys.errors import InputError

Method: TypeAlias = Literal["auto", "forward", "date", "latest", "last", "random"]
Parts: TypeAlias = tuple[Ratings, Ratings]


@storable("Split")
@dataclass(frozen=True, kw_only=True)
class Split(Settings):
    """A rule for choosing held-out events. It never looks at how an item was rated."""

    title = "The split"

    method: Method = setting(
        "auto",
        "What is held out: the last days, everything after a date, each user's latest share or last order, "
        "or a random share. Only the first two keep all of the future from the model.",
        choices=("auto", "forward", "date", "latest", "last", "random"),
    )
    test_size: float = setting(0.2, "The share that is held out; for the last days, the most.", 0.001, 0.9)
    seed: int = setting(0, "Fixes the random choices, so that the split can be repeated.", 0, 2**31)
    date: str = ""
    days: int = setting(0, "How many days the test covers. 0 leaves that to the data.", 0, 36_500)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.date:
            _moment(self.date)
        if self.days and not self.date and self.method not in ("auto", "forward"):
            raise InputError(
                f"days needs a date, or the method forward, and not {self.method}. Leave one out."
            )

    def resolved(self, ratings: Ratings) -> "Split":
        """The same split with nothing left to choose. A forward one becomes a date and a number of days."""
        require_ratings(ratings)
        log = ratings.log
        if not ratings.has_times and (self.date or self.days or self.method in ("forward", "date", "latest")):
            raise InputError(
                "This split needs a time for each row, and the data has none. Use a random split."
            )
        if self.date:
            return replace(self, method="date")
        if self.method not in ("auto", "forward"):
            return self
        days = self.days
        if ratings.has_times and not days:
            horizon, returning = choose_horizon(log, self.test_size)
            days = horizon if self.method == "forward" or returning >= FEWEST_RETURNING else 0
        if days:
            return replace(self, method="date", date=_text(window_start(log, days)), days=days)
        if (ratings.has_times or log.orders) and holdout.last(log).any():
            return replace(self, method="latest" if ratings.has_times else "last")
        return replace(self, method="random")

    def in_words(self, ratings: Ratings) -> str:
        rule, share = self.resolved(ratings), f"{self.test_size:.0%}"
        if rule.date:
            return (
                f"the {counted(rule.days, 'day')} from {rule.date}"
                if rule.days
                else f"everything from {rule.date} on"
            )
        has_orders = ratings.log.orders is not None
        words = {
            "date": f"the latest {share} of all rows",
            "latest": f"each user's latest {share}{' of orders' * has_orders}",
            "last": f"each user's last {'order' if has_orders else 'item'}",
            "random": f"a random {share} of the rows",
        }[rule.method]
        fell_back = self.method == "auto" and ratings.has_times
        return words + ", because too few users return to test forward in time" * fell_back

    def sides(self, ratings: Ratings) -> tuple[Array, Array]:
        """Masks of the training and the test events. Those after the test's last day are in neither."""
        rule, log = self.resolved(ratings), ratings.log
        if rule.date:
            # A row without a time counts as the oldest, so it trains.
            start, moments = _moment(rule.date), log.moments
            before = moments < start
            return before, ~before & (moments < start + rule.days * DAY if rule.days else True)
        if rule.method == "date":
            test = (moments := log.moments) > np.quantile(moments, 1 - self.test_size, method="lower")
        elif rule.method == "latest":
            test = holdout.latest(log, self.test_size, np.random.default_rng(self.seed))
        elif rule.method == "last":
            test = holdout.last(log)
        else:
            draws = np.random.RandomState(self.seed).rand(len(ratings))
            test = holdout.whole_pairs(log, draws) >= 1 - self.test_size
        return ~test, test

    def parts(self, ratings: Ratings) -> Parts:
        """The training and the test part, either of which may be empty."""
        rule = self.resolved(ratings)
        # Ids are numbered afresh at a date, so that later rows can't even move a seeded model's start.
        train, test = (
            ratings.take_events(side, recode=rule.method == "date") for side in rule.sides(ratings)
        )
        return train, test

    def apply(self, ratings: Ratings) -> Parts:
        """`parts`, or an error if one is empty."""
        train, test = self.parts(ratings)
        if not (len(train) and len(test)):
            remedy = "Choose a date within the data." if self.date else "Use more data, or another split."
            part = "test on" if len(train) else "train on"
            raise InputError(f"Holding out {self.in_words(ratings)} leaves nothing to {part}. {remedy}")
        return train, test

    def for_validation(self, train: Ratings) -> "Split":
        """The same kind of cut within the training part, which is all that it depends on."""
        inner = replace(self, date="", days=0, test_size=min(self.test_size, 0.2), seed=self.seed ^ 1)
        if not (self.date or self.days):
            return inner
        inner = replace(inner, method="auto")
        if not train.has_times:
            return inner
        if self.days:
            share, returning = last_days(train.log, (self.days,))[self.days]
            if share <= 0.5 and returning >= FEWEST_RETURNING:
                return replace(inner, days=self.days)
        return inner if inner.resolved(train).date else replace(inner, method="date")

    def earlier(self, ratings: Ratings, windows: int) -> "Split":
        """A dated split, moved back by some windows as long as its test."""
        assert self.date and ratings.log.end is not None
        start = _moment(self.date)
        days = self.days or max(1, (ratings.log.end - start) // DAY + 1)
        return replace(self, date=_text(start - windows * days * DAY), days=days)


def split(
    ratings: Ratings,
    test_size: float = 0.2,
    seed: int = 0,
    *,
    method: Method = "auto",
    date: Any = None,
    days: int = 0,
) -> Parts:
    """The training and test parts. With times, the test is the last days, and else a random share.

    `days` sets how many. `date` holds out everything from that moment on, or the `days` from it.
    docs/evaluation.md has each `method`.
    """
    text = "" if date is None else str(date)
    return Split(method=method, test_size=test_size, seed=seed, date=text, days=days).apply(ratings)


def date_for_share(ratings: Ratings, share: float) -> datetime.date:
    """The day from which about `share` of the events come."""
    return pd.Series(ratings.log.times).quantile(1 - share).date()


def _moment(date: str) -> int:
    try:
        moment = pd.to_datetime(datetime.datetime.fromisoformat(date), utc=True)
    except ValueError:
        raise InputError(f"{date!r} is not a date. Write it as year-month-day, like 2024-06-30.") from None
    return int(moment.tz_localize(None).to_datetime64().astype("datetime64[ms]").astype(np.int64))


def _text(moment: int) -> str:
    return str(np.datetime_as_string(np.datetime64(moment, "ms"), unit="auto"))
