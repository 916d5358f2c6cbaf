"""What the numbers mean: ratings or interactions, and which number stands for "no rating"."""

import numpy as np
import pandas as pd

from recsys.compute.arrays import Array
from recsys.data.events import Kind
from recsys.data.reading.formats import words

_FAR_MARKERS = (99, 999, 9999, -9, -99, -999, -9999)


def tally(values: Array) -> pd.Series:
    """How often each number occurs, by rising number."""
    counts = pd.Series(values, copy=False).value_counts(sort=False).sort_index()
    return counts[np.isfinite(counts.index)]


def missing_marker(counts: pd.Series, given: float | None, gapless_matrix: bool = False) -> float | None:
    """The number that stands for "no rating". A matrix with no empty cell has to mark its gaps somehow."""
    if given is not None:
        return None if given is False else float(given)
    for marker in (*_FAR_MARKERS, -1, 0):
        if marker not in counts.index or len(counts) < 2:
            continue
        rest = counts.drop(marker)
        low, high = rest.index[0], rest.index[-1]
        if marker == 0:
            commonest = counts[0] >= max(2 * rest.max(), counts.sum() / 4, 4)
            found = (gapless_matrix and (low > 0 or commonest)) or (commonest and low > 0 and len(rest) > 1)
        elif marker == -1:
            found = low >= 0 and (2 if low else 4) < high <= 100
        else:
            found = max(high, -low) <= abs(marker) / 4 or (marker < 0 <= low and high <= 10)
        if found:
            return float(marker)
    return None


def guess_kind(counts: pd.Series, heading: str = "") -> Kind:
    """By the heading if it says, and else by the numbers: a scale is bounded, and counts have a long tail."""
    if len(counts) < 2 and (
        counts.sum() > 2 or list(counts.index) in ([], [1])
    ):  # one rating for all says only who had what
        return "interactions"
    if words.match(heading, words.COUNT) and not words.match(heading, words.RATING):
        return "interactions"
    named_rating = words.match(heading, words.RATING) or words.mentions_rating(heading)
    if not named_rating:
        counts = counts[abs(counts.index) <= top_of_scale(counts)]
    numbers, share = counts.index.to_numpy(), counts.to_numpy().cumsum() / counts.sum()
    median, high = numbers[np.searchsorted(share, 0.5)], numbers[-1]
    if named_rating:
        return "interactions" if counts[numbers > 100].sum() > 1 and high > 10 * median > 0 else "ratings"
    if high > 100:
        return "interactions"
    if high > 10:
        return "ratings" if median > high / 3 or -numbers[0] > high / 2 else "interactions"
    mostly_ones = numbers[0] == 1 and share[0] > 0.5 and counts.is_monotonic_decreasing
    return "interactions" if mostly_ones and not (numbers % 1).any() else "ratings"


def top_of_scale(counts: pd.Series) -> float:
    """Where a scale of up to 10 ends, if a very few numbers lie far past it, as a 55 typed for a 5."""
    sizes = abs(counts.index.to_numpy())
    usual, beyond = sizes[sizes <= 10], sizes[sizes > 10]
    few = counts[sizes > 10].sum() <= max(counts.sum() / 200, counts.sum() >= 20)
    return (
        float(usual.max())
        if few and len(beyond) and len(usual) and beyond.min() > 2 * usual.max()
        else np.inf
    )
