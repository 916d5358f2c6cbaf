"""Hold part of the data back, to judge a model on what it has not seen."""

import datetime
from dataclasses import dataclass, replace
from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd

from recsys.compute.arrays import Array
from recsys.data.ratings import Ratings
from recsys.data.settings import Settings, setting
from recsys.data.storable import storable
from recsys.errors import InputError

Method: TypeAlias = Literal["auto", "random", "latest", "date"]


@storable("Split")
@dataclass(frozen=True, kw_only=True)
class Split(Settings):
    """A rule for choosing held-out rows. It looks at ids and times, never at values."""

    title = "The split"

    method: Method = setting(
        "auto",
        "Which rows are held out: each user's latest, a random share, or everything after a date.",
        choices=("auto", "latest", "random", "date"),
    )
    test_size: float = setting(0.2, "The share of the rows that is held out for testing.", 0.001, 0.9)
    seed: int = setting(0, "Fixes the random choices, so that the split can be repeated.", 0, 2**31)
    date: str = ""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.date:
            _moment(self.date)

    def method_for(self, ratings: Ratings) -> Method:
        if self.date:
            return "date"
        if self.method != "auto":
            return self.method
        return "latest" if ratings.times is not None and len(ratings) > len(ratings.users) else "random"

    def in_words(self, ratings: Ratings) -> str:
        share = f"{self.test_size:.0%}"
        return {
            "random": f"a random {share} of the rows",
            "latest": f"each user's latest {share}",
            "date": f"everything from {self.date} on" if self.date else f"the latest {share} of all rows",
        }[self.method_for(ratings)]

    def held_out(self, ratings: Ratings) -> Array:
        """A mask of the test rows, which may be all or none of them on tiny data."""
        method = self.method_for(ratings)
        if method == "random":
            return np.random.RandomState(self.seed).rand(len(ratings)) >= 1 - self.test_size
        if ratings.times is None:
            raise InputError(
                "This split needs a time for each row, and the data has none. Use a random split."
            )
        # A row without a time counts as the oldest, so it trains.
        times = ratings.times.view(np.int64)
        if method == "latest":
            return _latest(ratings, times, self.test_size, np.random.default_rng(self.seed))
        if self.date:
            return ratings.times >= _moment(self.date)
        return times > np.quantile(times, 1 - self.test_size, method="lower")

    def apply(self, ratings: Ratings) -> tuple[Ratings, Ratings]:
        test = self.held_out(ratings)
        if test.all() or not test.any():
            remedy = "Choose a date within the data." if self.date else "Use more data, or a random split."
            part = "train on" if test.all() else "test on"
            raise InputError(f"Holding out {self.in_words(ratings)} leaves nothing to {part}. {remedy}")
        return ratings.take(~test), ratings.take(test)

    def for_validation(self) -> "Split":
        """The same kind of cut, to make within the training part."""
        method = "date" if self.date else self.method
        return replace(self, method=method, date="", test_size=min(self.test_size, 0.2), seed=self.seed ^ 1)


def split(
    ratings: Ratings, test_size: float = 0.2, seed: int = 0, *, method: Method = "auto", date: Any = None
) -> tuple[Ratings, Ratings]:
    """The training and test parts: each user's latest rows where there are times, else a random share.

    `method` is "random", "latest" or "date"; `date=` holds out everything from that moment on.
    """
    rule = Split(method=method, test_size=test_size, seed=seed, date="" if date is None else str(date))
    return rule.apply(ratings)


def date_for_share(ratings: Ratings, share: float) -> datetime.date:
    """The day from which about `share` of the rows come."""
    assert ratings.times is not None
    moment = pd.Series(ratings.times).quantile(1 - share)
    return datetime.date.today() if pd.isna(moment) else moment.date()


def fold_numbers(ratings: Ratings, folds: int, seed: int) -> Array:
    """For each row, which of `folds` equal random parts it is in."""
    if not 2 <= folds <= min(len(ratings), 20):
        raise InputError(f"folds is {folds}. Use 2 to 20 folds, and no more than there are rows.")
    return (np.random.default_rng(seed).permutation(len(ratings)) % folds).astype(np.int8)


def _moment(date: str) -> np.datetime64:
    try:
        return (
            pd.to_datetime(datetime.datetime.fromisoformat(date), utc=True).tz_localize(None).to_datetime64()
        )
    except ValueError:
        raise InputError(f"{date!r} is not a date. Write it as year-month-day, like 2024-06-30.") from None


def _latest(ratings: Ratings, times: Array, share: float, random: np.random.Generator) -> Array:
    counts = ratings.user_counts
    # Rounding at random keeps the share right when most users have few rows. Everyone keeps one to train on.
    kept = np.maximum(counts - (counts * share + random.random(len(counts))).astype(np.int64), 1)
    known = np.maximum(times, times.min(where=times > np.iinfo(np.int64).min, initial=times.max()) - 1)
    # One sort of one key: the user, then the time, then chance, so that the file's order breaks no tie.
    spare_bits = 62 - len(counts).bit_length()
    if int(np.ptp(known)).bit_length() > spare_bits - 4:
        known = np.unique(known, return_inverse=True)[1]
    chance_bits = spare_bits - int(np.ptp(known)).bit_length()
    key = (known - known.min()) << chance_bits
    key |= random.integers(1 << chance_bits, size=len(key))
    key |= ratings.user_codes.astype(np.int64) << spare_bits
    last_kept = np.sort(key)[np.cumsum(counts) - counts + kept - 1]
    return key > last_kept[ratings.user_codes]
