"""How many days a forward test looks ahead, chosen from the data."""

import numpy as np

from recsys.compute.arrays import group_maxima
from recsys.data.events import DAY, Events

FEWEST_RETURNING = 30
_PLENTY_RETURNING = 1000
# Whole weeks have every weekday equally often. Less than a week is for data that spans only a few.
_WEEKS, _DAYS = (7, 14, 28, 91, 182, 364), (3, 1)


def window_start(log: Events, days: int) -> int:
    """The midnight from which the data's last `days` days run."""
    assert log.end is not None
    return (log.end // DAY + 1 - days) * DAY


def last_days(log: Events, choices: tuple[int, ...]) -> dict[int, tuple[float, int]]:
    """For each number of last days: their share of the events, and how many users return in them."""
    positive = log.positive & ~log.users.absent
    users, moments = log.users.codes[positive], log.moments[positive]
    count = len(log.users.labels)
    first, last = ~group_maxima(users, ~moments, count), group_maxima(users, moments, count)
    starts = {days: window_start(log, days) for days in choices}
    return {
        days: (float(np.mean(moments >= start)), int(np.sum((first < start) & (last >= start))))
        for days, start in starts.items()
    }


def choose_horizon(log: Events, most_share: float) -> tuple[int, int]:
    """A number of days that holds at most `most_share` of the events, and how many users return in it.

    It is the shortest in which plenty return or, failing that, the one in which the most do.
    """
    found = last_days(log, _WEEKS + _DAYS)
    fitting = [days for days in _WEEKS if found[days][0] <= most_share]
    fitting = fitting or [days for days in _DAYS if found[days][0] <= most_share]
    if not fitting:
        return 1, 0
    days = max(fitting, key=lambda days: min(found[days][1], _PLENTY_RETURNING))
    return days, found[days][1]
