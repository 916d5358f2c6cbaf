"""What the data looks like, in tables small enough to chart at any size."""

import numpy as np
import pandas as pd

from recsys.data.ratings import Ratings

_MOST_BARS = 24
_CURVE_POINTS = 300
_PERIODS = (
    ("hour", "h", 5),
    ("day", "D", 120),
    ("week", "W", 900),
    ("month", "M", 9000),
    ("year", "Y", np.inf),
)


def value_counts(ratings: Ratings) -> pd.Series:
    """Rows for each value or, where there are many values, for each range of them."""
    values = ratings.rated_values
    distinct = pd.Series(values).value_counts().sort_index()
    if len(distinct) <= _MOST_BARS:
        return distinct.set_axis([f"{value:g}" for value in distinct.index])
    low, high = values.min(), values.max()
    edges = np.linspace(*ratings.scale, 21)
    if ratings.kind == "interactions" and low > 0:  # counts have a long tail
        edges = 2.0 ** np.arange(np.floor(np.log2(low)), np.log2(high) + 1.001)
    counts, _ = np.histogram(distinct.index, edges, weights=distinct.to_numpy())
    return pd.Series(counts, [f"{edge:,.0f}+" if abs(edge) >= 100 else f"{edge:.3g}+" for edge in edges[:-1]])


def scale_steps(ratings: Ratings, most: int) -> list[float]:
    """Values across the scale from end to end: whole numbers where it is wide enough."""
    low, high = ratings.scale
    steps = (
        np.linspace(np.ceil(low), np.floor(high), most).round()
        if high - low >= 3
        else np.linspace(low, high, 3)
    )
    return np.unique(steps).tolist()


def long_tail(ratings: Ratings) -> pd.Series:
    """How many users an item has, by its rank in popularity."""
    counts = np.sort(ratings.item_counts)[::-1]
    spread = (space(1, len(counts), _CURVE_POINTS // 2) for space in (np.geomspace, np.linspace))
    ranks = np.unique(np.concatenate(list(spread)).round().astype(int))
    return pd.Series(counts[ranks - 1], ranks)


def head_share(ratings: Ratings, share: float = 0.1) -> float:
    """The share of all rows that the most popular `share` of the items have."""
    counts = np.sort(ratings.item_counts)[::-1]
    return float(counts[: max(1, round(share * len(counts)))].sum() / len(ratings))


def activity(ratings: Ratings) -> pd.Series | None:
    """Events in each period, which is the series' name. None where the data has no times."""
    log = ratings.log
    if log.times is None or not len(times := log.times[log.positive & ~np.isnat(log.times)]):
        return None
    days = np.ptp(times) / np.timedelta64(1, "D")
    name, unit = next((name, unit) for name, unit, most in _PERIODS if days <= most)
    periods = times.astype(f"datetime64[{unit}]")
    counts = np.bincount((periods - periods.min()).astype(np.int64))
    return pd.Series(counts, (periods.min() + np.arange(len(counts))).astype("datetime64[s]"), name=name)


def typical_user(ratings: Ratings) -> str:
    """The first with a history of at least the mean length, and something left to recommend."""
    counts = ratings.user_counts
    return str(ratings.users[np.argmax(2 * (counts < len(ratings.items)) + (counts >= counts.mean()))])


def history_of(ratings: Ratings, user_code: int) -> pd.DataFrame:
    """One user's rows, the highest values first and then the latest: item, value (and time)."""
    rows = ratings.take(np.flatnonzero(ratings.user_codes == user_code)).to_frame().drop(columns="user")
    return rows.sort_values(
        [name for name in ("value", "time") if name in rows], ascending=False, ignore_index=True
    )
