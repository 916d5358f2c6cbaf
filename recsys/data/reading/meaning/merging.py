"""From entries to `Ratings`: one row for each pair of user and item."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from recsys.compute.arrays import Array
from recsys.data.ratings import Ratings
from recsys.data.reading.meaning.entries import Entries
from recsys.data.reading.meaning.options import Options
from recsys.errors import InputError

_NEVER = np.iinfo(np.int64).min


def to_ratings(entries: Entries, options: Options) -> Ratings:
    _merge_repeats(entries)
    _require_minimums(entries, options)
    live = entries.live
    if not live.any():
        reasons = "".join(f" {note}." for note in entries.notes if note.action == "left out")
        raise InputError(f"No ratings are left to use.{reasons} Check the columns and the settings.")
    options.limits.check_rows(int(np.count_nonzero(live)))
    users, items, values = entries.users, entries.items, entries.values
    times = None if entries.times is None else entries.times.values
    if entries.unit == "cell" or not live.all():
        users, items, values = users.take(live).compact(), items.take(live).compact(), values[live]
        times = None if times is None else times[live]
    if np.isnan(values).all():
        raise InputError("Every value is missing. Choose another value column, or read it as interactions.")
    notes = tuple(entries.notes)
    return Ratings(users.codes, items.codes, values, times, users.labels, items.labels, entries.kind, notes)


def _merge_repeats(entries: Entries) -> None:
    """The first entry of a pair keeps its place, and takes the merged value and time."""
    rows, pairs = _repeats(entries)
    firsts = rows[np.diff(np.maximum.accumulate(pairs), prepend=-1) > 0]
    values, times = entries.values[rows], entries.times
    moments = None if times is None else times.values[rows]
    later = np.zeros(len(entries.live), dtype=bool)
    later[rows] = True
    later[firsts] = False
    if entries.kind == "ratings":
        latest = _latest(pairs, ~np.isnan(values), moments)
        if times and times.swapped is not None:
            other = _latest(pairs, ~np.isnan(values), times.swapped[rows])
            _require_same(entries, rows[latest], rows[other])
        entries.values[firsts] = values[latest]
        order = "latest" if times else "last"
        entries.note(
            "merged", f"Merged {{}} with the same user and item as another: the {order} rating wins", later
        )
    else:
        latest = _latest(pairs, values > 0, moments)
        totals = np.bincount(pairs, values)
        # Fractions that cancel leave a rounding error.
        totals[abs(totals) < 1e-9 * np.bincount(pairs, abs(values))] = 0
        entries.values[rows] = totals[pairs]
        entries.leave_out(
            entries.values <= 0, "adding up to nothing or less, such as a purchase and its return"
        )
        entries.note("merged", "Merged {} with the same user and item as another: they add up", later)
    if times and len(rows):
        times.values[firsts] = times.values[rows[latest]]


def _repeats(entries: Entries) -> tuple[Array, Array]:
    """The live entries that share their pair with another, and a number for each one's pair."""
    keys = entries.users.codes.astype(np.int64)
    keys *= len(entries.items.labels)
    keys += entries.items.codes
    ordered = keys[entries.live]
    ordered.sort()
    repeated = ordered[1:][ordered[1:] == ordered[:-1]]
    del ordered
    if not len(repeated):
        return repeated, repeated
    rows = np.flatnonzero(pc.is_in(keys, pa.array(repeated)).to_numpy(zero_copy_only=False) & entries.live)
    return rows, pd.factorize(keys[rows])[0]


def _latest(pairs: Array, preferred: Array, times: Array | None) -> Array:
    """For each pair, the position of its best entry: a preferred one, then the latest, then the last."""
    count = pairs.max(initial=-1) + 1
    contending = np.arange(len(pairs))
    for rank in (preferred, *([] if times is None else [times.view(np.int64)]), contending):
        ranks, groups = rank[contending].astype(np.int64), pairs[contending]
        top = np.full(count, _NEVER)
        np.maximum.at(top, groups, ranks)
        contending = contending[ranks == top[groups]]
    return top


def _require_same(entries: Entries, winners: Array, others: Array) -> None:
    differing = winners[
        (entries.values[winners] != entries.values[others]) & ~np.isnan(entries.values[winners])
    ]
    if len(differing):
        line, text = entries.locate(int(differing[0]))
        raise InputError(
            "The dates could be day first or month first, which decides which of two ratings is the later "
            f"(line {line}: “{text}”). Set the date order, or write the dates like 2024-01-31."
        )


def _require_minimums(entries: Entries, options: Options) -> None:
    """Dropping an item can take a user below the minimum, so repeat until nothing changes."""
    sides = ((entries.users, options.min_user_ratings), (entries.items, options.min_item_ratings))
    enough, before = entries.live.copy(), -1
    while before != (before := int(np.count_nonzero(enough))):
        for ids, minimum in sides:
            if minimum > 1:
                enough &= (np.bincount(ids.codes[enough], minlength=len(ids.labels)) >= minimum)[ids.codes]
    entries.leave_out(
        ~enough, f"to reach the minimum of {sides[0][1]:,} for each user and {sides[1][1]:,} for each item"
    )
