"""From entries to `Ratings`, with a note of what merging does to the rows."""

from dataclasses import replace

import numpy as np

from recsys.compute.arrays import Array, run_starts
from recsys.data.events import Events
from recsys.data.ids import among
from recsys.data.ratings import Ratings
from recsys.data.reading.meaning.entries import Entries
from recsys.data.reading.meaning.options import Options
from recsys.errors import InputError


def to_ratings(entries: Entries, options: Options) -> Ratings:
    log = _events(entries)
    if (sparse := _below_minimums(log, options)).any():
        least = f"{options.min_user_ratings:,} for each user and {options.min_item_ratings:,} for each item"
        entries.leave_out(_spread(sparse, entries.live), f"to reach the minimum of {least}", is_loss=False)
        log = _events(entries)
    _require_date_order(log, entries)
    _note_merging(log, entries)
    if not len(log.pairs):
        reasons = "".join(f" {note}." for note in entries.notes if note.action == "left out")
        raise InputError(f"No ratings are left to use.{reasons} Check the columns and the settings.")
    options.limits.check_rows(len(log.pairs))
    if np.isnan(log.values).all():
        raise InputError("Every value is missing. Choose another value column, or read it as interactions.")
    return Ratings(log, tuple(entries.notes))


def _events(entries: Entries) -> Events:
    times = entries.times.values if entries.times else None
    others = entries.orders, entries.types, entries.sessions
    log = Events(entries.users, entries.items, entries.values, entries.kind, times, *others)
    return log if entries.unit == "row" and entries.live.all() else log.take(entries.live, recode=True)


def _spread(chosen: Array, live: Array) -> Array:
    """A mask of all entries, from one of the live ones."""
    mask = np.zeros(len(live), dtype=bool)
    mask[live] = chosen
    return mask


def _note_merging(log: Events, entries: Entries) -> None:
    if log.pairs is log:
        return
    live, rows = entries.live.copy(), log.pair_rows
    entries.leave_out(entries.users.absent, "without a user, except from trends and what is bought together")
    if log.kind == "interactions":
        entries.leave_out(
            np.isnan(entries.values),
            "of dislikes, except to keep those items off that user's list",
            is_loss=False,
        )
    entries.leave_out(
        _spread(rows < 0, live), "adding up to nothing or less, such as a purchase and its return"
    )
    rule = (
        "they add up"
        if log.kind == "interactions"
        else f"the {'latest' if entries.times else 'last'} rating wins"
    )
    later = _spread(~run_starts(np.maximum.accumulate(rows)), live)
    entries.note("merged", f"Merged {{}} with the same user and item as another: {rule}", later)


def _require_date_order(log: Events, entries: Entries) -> None:
    if log.kind != "ratings" or log.pairs is log or not entries.times or entries.times.swapped is None:
        return
    ours, other = log.pairs.values, replace(log, times=entries.times.swapped[entries.live]).pairs.values
    if (differing := (ours != other) & ~np.isnan(ours)).any():
        line, text = entries.locate(int(_spread(differing[log.pair_rows], entries.live).argmax()))
        raise InputError(
            "The dates could be day first or month first, which decides which of two ratings is the later "
            f"(line {line}: “{text}”). Set the date order, or write the dates like 2024-01-31."
        )


def _below_minimums(log: Events, options: Options) -> Array:
    """A mask of the events to drop. Dropping an item can take a user below the minimum, so this repeats."""
    if max(options.min_user_ratings, options.min_item_ratings) <= 1:
        return np.zeros(len(log), dtype=bool)
    sides = ((log.pairs.users, options.min_user_ratings), (log.pairs.items, options.min_item_ratings))
    enough, before = np.ones(len(log.pairs), dtype=bool), -1
    while before != (before := int(np.count_nonzero(enough))):
        for ids, minimum in sides:
            enough &= (np.bincount(ids.codes[enough], minlength=len(ids.labels)) >= minimum)[ids.codes]
    # A purchase that was returned stays as long as its user and its item do.
    users, items = (
        among(own.labels, kept.take(enough).pruned().labels)[own.codes]
        for own, (kept, _) in zip((log.users, log.items), sides, strict=True)
    )
    return ~((users | log.users.absent) & items)
