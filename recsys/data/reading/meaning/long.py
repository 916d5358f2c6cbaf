"""A long table, with a row for each rating or event, as entries."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pyarrow.compute as pc

from recsys.compute.arrays import Array
from recsys.compute.parallel import parallel_map
from recsys.data.reading.formats.table import Table, as_text, listing
from recsys.data.reading.meaning import shops
from recsys.data.reading.meaning.entries import Entries, overfull_rows
from recsys.data.reading.meaning.event_types import apply_weights
from recsys.data.reading.meaning.ids import read_ids
from recsys.data.reading.meaning.numbers import read_numbers
from recsys.data.reading.meaning.options import Options
from recsys.data.reading.meaning.roles import Roles
from recsys.data.reading.meaning.times import read_times
from recsys.data.wording import in_words, shorten


def long_entries(table: Table, roles: Roles, options: Options, is_own_frame: bool) -> Entries:
    """In a frame from `Ratings`, the values are final."""
    columns, value = _read_columns(table, roles, options), roles.get("value")
    users, items, values = columns["user"], columns["item"], columns["value"]
    live = np.ones(len(table), dtype=bool)
    without_ids = np.flatnonzero(users.absent & items.absent)
    live[without_ids] = ~table.blank(without_ids)
    entries = Entries(users, items, values, table.locate, "row", live)
    entries.orders, entries.types, entries.sessions = map(columns.get, ("order_id", "event", "session"))
    statuses = [roles["status"]] if "status" in roles else []
    if statuses and options.status is None:
        statuses = shops.status_columns(table.columns)
    if guessed := [
        f"“{shorten(column.name)}” as the {in_words(options.after_swap(role))}"
        for role, column in roles.items()
        if getattr(options, role) is None and table.layout == "long"
    ]:
        entries.guessed(f"Read {', '.join(guessed)}")
    used = (*roles.values(), *statuses)
    if unused := [
        column for column in table.columns[table.saved_index :] if column not in used and column.filled
    ]:
        entries.guessed(f"Did not use {listing(unused)}")

    repeated = [
        columns[role].labels.get_indexer([roles[role].heading or None])[0] for role in ("user", "item")
    ]
    if min(repeated) >= 0:
        entries.leave_out(
            (users.codes == repeated[0]) & (items.codes == repeated[1]), "with the header again"
        )
    if not is_own_frame:
        entries.users = shops.without_placeholder(entries, table, roles["user"], options.guest)
    if options.swap:
        entries.users, entries.items = entries.items, entries.users
    entries.check_ids(overfull_rows(table))
    entries.leave_out_unreadable(
        np.isinf(values),
        "whose value is not a number",
        "Write the values as numbers, or choose another column.",
    )
    marked = entries.interpret(options, value.heading if value else "")
    if not is_own_frame:
        meaning = "as seen but not rated" if entries.kind == "ratings" else "as one interaction each"
        entries.note("guessed", f"Read {{}} with no value {meaning}", np.isnan(values))
        if entries.missing is not None:
            entries.note("guessed", f"Read {{}} with the value {entries.missing:g} {meaning}", marked)
            values[marked] = np.nan
        if entries.kind == "interactions":
            values[np.isnan(values)] = 1
    if "time" in roles:
        entries.add_times(roles["time"], columns["time"], options)
    if table.starts:
        shops.leave_out_overlap(entries, list(table.starts.values()))
    if entries.kind == "interactions":
        for status in statuses:
            shops.leave_out_undone(entries, status, options)
        if entries.types and options.weights is not False and not (is_own_frame and not options.weights):
            apply_weights(entries, options.weights or {})
    return entries


def _read_columns(table: Table, roles: Roles, options: Options) -> dict[str, Any]:
    def read_values() -> Array:
        value = roles.get("value")
        return read_numbers(value.cells, options.decimal, table.separator) if value else np.ones(len(table))

    readers: dict[str, Callable[[], Any]] = {
        role: partial(read_ids, roles[role].cells)
        for role in ("order_id", "session", "user", "item", "event")
        if role in roles
    }
    readers["value"] = read_values
    if "time" in roles:
        readers["time"] = partial(read_times, roles["time"], options.day_first)
    columns = dict(zip(readers, parallel_map(lambda read: read(), list(readers.values())), strict=True))
    if "name" in roles and (unnumbered := columns["item"].absent).any():  # such as products without a SKU
        ids, names = (as_text(roles[role].cells) for role in ("item", "name"))
        columns["item"] = read_ids(pc.if_else(unnumbered, names, ids))
    return columns
