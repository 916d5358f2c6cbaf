"""What each type of event counts for, such as a view beside a purchase."""

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd

from recsys.compute.arrays import Array, stable_order
from recsys.data.reading.formats import words
from recsys.data.reading.formats.table import Column
from recsys.data.reading.meaning.entries import Entries
from recsys.data.wording import listed, shorten
from recsys.errors import InputError

_FULL, _SLIGHT, _DISLIKE = 1.0, 0.1, -1.0
# The first that matches counts.
_WEIGHTS = {
    r"dislike|thumbs? ?down|down ?vote|not interested|\b(hide|hidden|block|blocked)\b|不喜欢": _DISLIKE,
    r"impression|\b(skip|skipped|shown)\b|曝光": 0.0,
    r"(?<!re)view|click|\b(pv|detail|visit|open|browse|search)\b|浏览|点击": _SLIGHT,
    r"cart|basket|\bbag\b|begin checkout|checkout start|加购": 0.3,
    r"\b(like|star|fav|share|comment|follow|review|bookmark|save|collect|upvote|thumbs? ?up)|wish|收藏": 0.5,
    r"purchas|\b(buy|bought|order|transaction|sale|paid|checkout|conver|book|subscri|download|install|appl|"
    r"complete|finish|play|listen|watch|read|borrow)|购买|下单": _FULL,
}
_TAKES_BACK = re.compile(
    r"remov|delet|refund|return|cancel|^un ?(?=like|star|fav|follow|save|subscri|install)|退"
)
_MOST_TYPES = 50


def usual_weight(label: str) -> float | None:
    """None for a type that is not known. One that takes back has the weight of what it undoes, negated."""
    rest, undoes = _TAKES_BACK.subn(" ", " ".join(words.tokens(label)))
    weight = next((weight for pattern, weight in _WEIGHTS.items() if re.search(pattern, rest)), None)
    return -abs(weight or _FULL) if undoes else weight


def holds_event_types(column: Column) -> bool:
    """By its content. A column of only “like” and “dislike” is a rating."""
    if any(words.match(column.heading, others) for others in (words.STATUS, words.CATEGORY, words.NAME)):
        return False
    is_known = (
        column.mostly(lambda text: len(text) < 25 and usual_weight(text) is not None)
        if len(column.filled) <= 12
        else False
    )
    return is_known and len(column.numbers) < column.filled.total()


def apply_weights(entries: Entries, given: Mapping[str, float]) -> None:
    """Multiply each value by its type's weight. A dislike becomes NaN."""
    assert entries.types
    codes, labels = entries.types.codes, entries.types.labels.tolist()
    if unknown := [f"“{shorten(str(label))}”" for label in given if str(label) not in labels]:
        if len(unknown) == len(given):
            known = listed([f"“{shorten(label)}”" for label in labels[:12]])
            raise InputError(f"No event has the type {unknown[0]}. The types are {known}.")
        entries.guessed(f"No event has the type {' or '.join(unknown)}")
    usual = np.array([usual_weight(label) for label in labels], dtype=float)
    takes_back = np.array([bool(_TAKES_BACK.search(" ".join(words.tokens(label)))) for label in labels])
    # The strongest type counts as 1, and an unknown one as much as the weakest.
    positive = usual[usual > 0] if (usual > 0).any() else np.ones(1)
    scaled = np.where(np.isnan(usual), positive.min(), usual) / np.where(
        takes_back | ~(usual < 0), positive.max(), 1
    )
    chosen = {str(label): weight for label, weight in given.items()}
    weights = np.array(
        [chosen.get(label, weight) for label, weight in zip(labels, scaled.round(2), strict=True)]
    )
    entries.values *= np.where((weights < 0) & ~takes_back, np.nan, abs(weights))[codes]
    undoing = ((weights < 0) & takes_back)[codes]
    entries.values[undoing] = -abs(entries.values[undoing])
    for weight in set(usual[takes_back & (weights < 0)]) - {-_FULL}:
        _take_back_no_more(entries, np.flatnonzero((abs(usual) == -weight)[codes] & entries.live))

    effects = np.select(
        [weights == 0, weights > 0, takes_back], ["ignored", "counts", "takes back"], "dislike"
    )
    rows = np.bincount(codes, entries.live, len(labels)).astype(int)
    table = pd.DataFrame({"event": entries.types.labels, "rows": rows, "weight": weights, "effect": effects})
    entries.event_types = table = table[rows > 0].nlargest(_MOST_TYPES, "rows").reset_index(drop=True)
    if (weights != 1).any():
        shown = (f"“{shorten(row.event)}” {row.weight:g}" for row in table.head(12).itertuples())
        entries.guessed(f"Weighted the event types: {', '.join(shown)}")


def _take_back_no_more(entries: Entries, rows: Array) -> None:
    """Cut removals to what was put in before them, so that emptying a cart can't undo a purchase."""
    if entries.times:
        rows = rows[stable_order(entries.times.values[rows].view(np.int64))]
    pairs = entries.users.codes[rows].astype(np.int64) * len(entries.items.labels) + entries.items.codes[rows]
    total = pd.Series(entries.values[rows]).groupby(pairs).cumsum()
    held = total - total.groupby(pairs).cummin().clip(upper=0)
    entries.values[rows] = (held - held.groupby(pairs).shift(fill_value=0)).round(9)
