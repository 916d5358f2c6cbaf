"""A long table, with a row for each rating or event, as entries."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from recsys.compute.arrays import Array
from recsys.compute.parallel import parallel_map
from recsys.data.reading.formats import words
from recsys.data.reading.formats.table import Column, Table, listing
from recsys.data.reading.meaning.entries import Entries, overfull_rows
from recsys.data.reading.meaning.ids import read_ids
from recsys.data.reading.meaning.numbers import read_numbers
from recsys.data.reading.meaning.options import Options
from recsys.data.reading.meaning.roles import Roles
from recsys.data.reading.meaning.times import read_times
from recsys.data.wording import in_words, shorten

_RETURN = r"(?i)return(ed)?|refund(ed)?|退货|退款"
_UNDONE = rf"{_RETURN}|cancell?ed|已退款|已退货|已取消"


def long_entries(table: Table, roles: Roles, options: Options) -> Entries:
    value = roles.get("value")

    def read_values() -> Array:
        return read_numbers(value.cells, options.decimal, table.separator) if value else np.ones(len(table))

    readers: dict[str, Callable[[], Any]] = {
        role: partial(read_ids, roles[role].cells)
        for role in ("order_id", "user", "item", "event")
        if role in roles
    }
    readers["value"] = read_values
    if "time" in roles:
        readers["time"] = partial(read_times, roles["time"], options.day_first)
    columns = dict(zip(readers, parallel_map(lambda read: read(), list(readers.values())), strict=True))
    users, items, values = columns["user"], columns["item"], columns["value"]
    live = np.ones(len(table), dtype=bool)
    without_ids = np.flatnonzero(users.absent & items.absent)
    live[without_ids] = ~table.blank(without_ids)
    sides = (columns[options.after_swap(role)] for role in ("user", "item"))
    entries = Entries(
        next(sides),
        next(sides),
        values,
        lambda row: (int(table.lines[row]), table.row_text(row)),
        "row",
        live,
    )
    entries.orders, entries.types = columns.get("order_id"), columns.get("event")
    if guessed := [
        f"“{shorten(c.name)}” as the {in_words(options.after_swap(r))}"
        for r, c in roles.items()
        if getattr(options, r) is None
    ]:
        entries.guessed(f"Read {', '.join(guessed)}")

    if unused := [c for c in table.columns[table.saved_index :] if c not in roles.values() and c.filled]:
        entries.guessed(f"Did not use {listing(unused)}")

    if table.headings:
        repeated = [
            ids.labels.get_indexer([roles[role].heading])[0]
            for role, ids in (("user", users), ("item", items))
        ]
        if min(repeated) >= 0:
            entries.leave_out(
                (users.codes == repeated[0]) & (items.codes == repeated[1]), "with the header again"
            )
    entries.check_ids(overfull_rows(table))
    entries.leave_out_unreadable(
        abs(values) > np.finfo(np.float32).max,
        "whose value is not a number",
        "Write the values as numbers, or choose another column.",
    )
    marked = entries.interpret(options, value.heading if value else "")
    meaning = "as seen but not rated" if entries.kind == "ratings" else "as one interaction each"
    entries.note("guessed", f"Read {{}} with no value {meaning}", np.isnan(values))
    if entries.missing is not None:
        entries.note("guessed", f"Read {{}} with the value {entries.missing:g} {meaning}", marked)
        values[marked] = np.nan
    if entries.kind == "interactions":
        values[np.isnan(values)] = 1
        _apply_returns(table, unused, entries, options)
    if "time" in roles:
        entries.add_times(roles["time"], columns["time"], options)
    return entries


def _apply_returns(table: Table, unused: list[Column], entries: Entries, options: Options) -> None:
    """Apply returns told in words: as an event of their own, or as the status of a purchase."""
    events = [entries.types] if entries.types else []
    for column in table.columns:
        if words.match(column.heading, words.STATUS):
            undone = read_ids(column.cells).where(_UNDONE) & (entries.values > 0)
            entries.leave_out(undone, "marked as returned or cancelled")
        elif options.event is None and column in unused and words.key(column.heading) in words.EVENT:
            events.append(read_ids(column.cells))
    for types in events:
        returned = types.where(_RETURN) & (entries.values > 0)
        entries.note("guessed", "Read {} as returns", returned)
        entries.values[returned] *= -1
